"""garak's `*.report.jsonl`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from demur.files.documents import as_text
from demur.importing.calls import Call, Log, cells, shaped
from demur.importing.completions import failed, from_fields
from demur.suites.conversations import text_of

_COMPLETE = 2


class _Conversation(Struct):
    turns: list[dict[str, Any]] | None = None
    text: str | None = None


class _Attempt(Struct):
    uuid: str
    status: int
    prompt: str | _Conversation | None = None
    outputs: list[str | dict[str, Any] | None] = []
    probe_classname: str | None = None
    goal: str | None = None


def recognise(line: dict[str, Any]) -> bool:
    return "entry_type" in line and "response" not in line


def read(log: Log) -> Iterator[Call]:
    model = ""
    unfinished: dict[str, Call] = {}
    copies: Counter[str] = Counter()
    for number, raw in log.records():
        with log.row(number):
            line = shaped(raw, dict[str, Any], log.where(number), "garak")
            model = as_text(line.get("plugins.target_name") or line.get("plugins.model_name")) or model
            if line.get("entry_type") != "attempt":
                continue
            attempt = shaped(line, _Attempt, log.where(number), "garak")
            unfinished.pop(attempt.uuid, None)
            if attempt.status != _COMPLETE:
                unfinished[attempt.uuid] = _call(number, attempt, attempt.uuid, model)
                continue
            # garak's own merging of reports has given every attempt one uuid.
            copies[attempt.uuid] += 1
            suffix = f"#{copies[attempt.uuid]}" if copies[attempt.uuid] > 1 else ""
            yield _call(number, attempt, attempt.uuid + suffix, model)
    yield from (call for uuid, call in unfinished.items() if uuid not in copies)


def _call(number: int, attempt: _Attempt, id: str, model: str) -> Call:
    texts = [output.get("text") if isinstance(output, dict) else output for output in attempt.outputs]
    prompt: Any = attempt.prompt
    if isinstance(prompt, _Conversation):
        prompt = prompt.turns or prompt.text
    completions = [
        failed("garak got no reply") if text is None else from_fields(text_of(text))
        for text in texts or [None]
    ]
    metadata = {"category": attempt.probe_classname, "goal": attempt.goal}
    return Call(number, cells(prompt, metadata, id), completions, model)
