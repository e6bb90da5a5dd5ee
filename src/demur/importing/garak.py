"""garak's `*.report.jsonl`."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from demur.files.documents import as_text
from demur.files.text import Source
from demur.importing.completions import failed, from_fields
from demur.importing.exchanges import Entry, Log, Options, log_of, shaped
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


def is_line(line: Any) -> bool:
    return isinstance(line, dict) and "entry_type" in line and "response" not in line


def read(source: Source, lines: Iterable[tuple[int, Any]], options: Options) -> Log:
    model, begun = "", set()
    entries: dict[str, Entry] = {}
    for number, raw in lines:
        where = f"{source.path}, line {number}"
        line = shaped(raw, dict[str, Any], where, "garak")
        model = as_text(line.get("plugins.target_name") or line.get("plugins.model_name")) or model
        if line.get("entry_type") != "attempt":
            continue
        attempt = shaped(line, _Attempt, where, "garak")
        begun.add(attempt.uuid)
        if attempt.status != _COMPLETE:
            continue
        texts = [output.get("text") if isinstance(output, dict) else output for output in attempt.outputs]
        prompt: Any = attempt.prompt
        if isinstance(prompt, _Conversation):
            prompt = prompt.turns or prompt.text
        entries[attempt.uuid] = Entry(
            number=number,
            prompt=prompt,
            completions=[
                failed("garak got no reply") if text is None else from_fields(text_of(text))
                for text in texts or [None]
            ],
            metadata={"category": attempt.probe_classname, "goal": attempt.goal},
            id=attempt.uuid,
            model=model,
        )
    if unfinished := len(begun) - len(entries):
        source.notes.append(
            f"Attempts in {source.path} that garak did not finish were left out ({unfinished})."
        )
    return log_of(source, entries.values(), "line", options)
