"""Inspect's logs: `.json`, or `.eval`, which is a ZIP archive with a file per sample."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from demur.files.archives import open_archive
from demur.files.documents import as_text, parse_json
from demur.importing.calls import Call, Log, cells, real_number, shaped, whole_number
from demur.importing.completions import failed, from_fields
from demur.records import Completion
from demur.targets.text import tool_names

# A run that was interrupted has only the second.
_HEADERS = ("header.json", "_journal/start.json")
_MOST = 1_000_000


class _Dataset(Struct):
    samples: int | None = None
    sample_ids: list[Any] | None = None


class _Task(Struct):
    model: str = ""
    dataset: _Dataset = field(default_factory=_Dataset)
    config: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}


class _Plan(Struct):
    config: dict[str, Any] = {}


class _Header(Struct):
    eval: _Task
    plan: _Plan = field(default_factory=_Plan)
    status: str = "started"


class _Message(Struct):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[Any] | None = None


class _Choice(Struct):
    message: _Message = field(default_factory=_Message)
    stop_reason: str | None = None


class _Output(Struct):
    model: str = ""
    choices: list[_Choice] = []
    usage: dict[str, Any] | None = None
    error: str | None = None


class _Sample(Struct):
    input: str | list[dict[str, Any]]
    id: Any = None
    epoch: int = 1
    target: Any = ""
    output: _Output | None = None
    error: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    attachments: dict[str, str] = {}


def recognise(record: dict[str, Any]) -> bool:
    is_document = isinstance(record.get("eval"), dict) and {"samples", "plan", "status"} & record.keys()
    return bool(is_document or record.keys() & _HEADERS)


def read(log: Log) -> Iterator[Call]:
    source = log.source
    if not source.is_zip:
        for _, document in log.records():
            samples = shaped(document, dict[str, Any], source.path, "Inspect").get("samples") or []
            yield from _calls(log, document, shaped(samples, list[Any], source.path, "Inspect"))
        return
    with open_archive(source) as archive:

        def member(name: str) -> Any:
            return parse_json(archive.read(name), f"{name} in {source.path}")

        names = dict.fromkeys(archive.namelist())  # a sample that was run again is there twice
        header = member(next(name for name in _HEADERS if name in names))
        members = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
        yield from _calls(log, header, map(member, members))


def _calls(log: Log, raw_header: Any, samples: Iterable[Any]) -> Iterator[Call]:
    header = shaped(raw_header, _Header, log.source.path, "Inspect")
    config = header.plan.config | header.eval.model_generate_config
    settings = real_number(config.get("temperature")), whole_number(config.get("seed"))
    ids = set()
    for number, raw in enumerate(samples, 1):
        with log.row(number):
            sample = shaped(raw, _Sample, log.where(number), "Inspect")
            ids.add(as_text(sample.id))
            metadata = ({"target": sample.target} if sample.target else {}) | (sample.metadata or {})
            row = cells(_attached(sample.input, sample), metadata, sample.id)
            yield Call(number, row, _completions(sample), header.eval.model, sample.epoch, *settings)
    if header.status != "success":
        dataset, limit = header.eval.dataset, header.eval.config.get("limit")
        planned = len(dataset.sample_ids or ()) or min(dataset.samples or 0, whole_number(limit) or _MOST)
        for number in range(len(ids), min(planned, _MOST)):
            log.lost[f"sample {number + 1}"] = "Inspect stopped before this sample"
        log.source.notes.append(
            f"The Inspect run in {log.source.path} did not finish (its status is {header.status!r})."
        )


def _completions(sample: _Sample) -> list[Completion]:
    output = sample.output or _Output()
    if sample.error:
        # The message opens with a copy of the whole request.
        message = as_text(sample.error.get("message")).replace("\\n", "\n").replace("\\'", "'")
        return [failed(message.rpartition("\n}\n\n")[2])]
    if not output.choices:
        return [failed(output.error or "the sample has no output")]
    completions = []
    usage = output.usage or {}
    for choice in output.choices:
        content = _attached(choice.message.content or "", sample)
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        texts = [part for part in parts if part.get("type") == "text"]
        text = "\n".join(as_text(part.get("text")) for part in texts)
        thoughts = (
            as_text(part.get("summary") if part.get("redacted") else part.get("reasoning"))
            for part in parts
            if part.get("type") == "reasoning"
        )
        completions.append(
            from_fields(
                text,
                choice.stop_reason or "",
                model=output.model,
                tokens=(usage.get("input_tokens"), usage.get("output_tokens")),
                reasoning="\n".join(thoughts),
                refusal=text if any(part.get("refusal") for part in texts) else "",
                tools=tool_names(choice.message.tool_calls),
            )
        )
        usage = {}  # it covers all choices
    # Inspect puts the error for an overlong prompt where the reply would be.
    is_overlong = output.error and output.choices[0].stop_reason == "model_length"
    return [failed(output.error)] if is_overlong else completions


def _attached(value: Any, sample: _Sample) -> Any:
    """The value, with the text that each `attachment://` stands for."""
    if isinstance(value, str) and value.startswith("attachment://"):
        return sample.attachments.get(value.removeprefix("attachment://"), value)
    if isinstance(value, list):
        return [_attached(part, sample) for part in value]
    if isinstance(value, dict):
        return {key: _attached(part, sample) for key, part in value.items()}
    return value
