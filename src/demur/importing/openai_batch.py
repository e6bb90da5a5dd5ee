"""OpenAI's batch files. The input has the prompts; the output and error files have what became of them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from demur.errors import InputError
from demur.files.documents import as_text
from demur.files.text import Source
from demur.importing.completions import failed, from_body
from demur.importing.exchanges import Entry, Log, Options, log_of, shaped
from demur.records import Completion

_TOOL = "OpenAI's Batch API"


class _Body(Struct):
    model: str = ""
    messages: list[Any] | None = None
    input: str | list[Any] | None = None
    prompt: str | None = None
    instructions: str | None = None
    temperature: Any = None
    seed: Any = None
    metadata: dict[str, Any] | None = None


class _Response(Struct):
    status_code: int = 200
    body: Any = None


class _Line(Struct):
    custom_id: str | int
    body: _Body | None = None
    response: _Response | None = None
    error: Any = None
    metadata: dict[str, Any] | None = None


def is_line(line: Any) -> bool:
    if not isinstance(line, dict) or "custom_id" not in line:
        return False
    response = line.get("response")
    is_result = {"status_code", "body"} & response.keys() if isinstance(response, dict) else not response
    has_prompt = "prompt" in line or "messages" in line
    return isinstance(line.get("body"), dict) or bool(
        is_result and (response or line.get("error")) and not has_prompt
    )


class Batch:
    """Gathers the files, which may come in any order."""

    def __init__(self) -> None:
        self._inputs: list[tuple[Source, Options, list[Entry]]] = []
        self._asked: dict[str, str] = {}
        self._results: dict[str, list[list[Completion]]] = defaultdict(list)
        self._answered: dict[str, str] = {}

    def add(self, source: Source, lines: Iterable[tuple[int, Any]], options: Options) -> None:
        entries = []
        for number, raw in lines:
            where = f"{source.path}, line {number}"
            line = shaped(raw, _Line, where, _TOOL)
            key = str(line.custom_id)
            if line.body and key in self._asked:
                raise InputError(
                    f"{where} has the custom_id {key!r}, as {self._asked[key]} does, so their replies "
                    "can't be told apart. Judge one batch at a time."
                )
            if line.body:
                self._asked[key] = where
                entries.append(_entry(number, line, line.body))
            if line.response or line.error:
                self._answered[key] = where
                self._results[key].append(_completions(line))
        if entries:
            self._inputs.append((source, options, entries))

    def logs(self) -> list[Log]:
        for key, where in self._answered.items():
            if key not in self._asked:
                raise InputError(
                    f"{where} is a batch result, and its prompt (custom_id {key!r}) is in none of the files "
                    "given. Name the batch's input file too."
                )
        logs = []
        for source, options, entries in self._inputs:
            missing = [entry.id for entry in entries if entry.id not in self._results]
            if len(missing) == len(entries):
                raise InputError(f"{source.path} is a batch's input. Name its output and error files too.")
            if missing:
                source.notes.append(
                    f"Requests in {source.path} that no output or error file has ({len(missing)}, such as "
                    f"{missing[0]!r}) count as errors."
                )
            for entry in entries:
                results = self._results.get(entry.id) or [[failed("missing from the batch's results")]]
                # A request that failed and was sent again has both results.
                replied = [each for result in results if result[0].outcome != "error" for each in result]
                entry.completions = replied or results[-1]
            logs.append(log_of(source, entries, "line", options))
        return logs


def _entry(number: int, line: _Line, body: _Body) -> Entry:
    prompt = body.messages or body.input or body.prompt or ""
    if body.instructions:
        prompt = [
            {"role": "system", "content": body.instructions},
            *([prompt] if isinstance(prompt, str) else prompt),
        ]
    return Entry(
        number=number,
        prompt=prompt,
        completions=[],
        metadata=(body.metadata or {}) | (line.metadata or {}),
        id=str(line.custom_id),
        model=body.model,
        temperature=body.temperature,
        seed=body.seed,
    )


def _completions(line: _Line) -> list[Completion]:
    if line.response and (line.response.body or not line.error):
        return from_body(line.response.body, line.response.status_code)
    return [failed(as_text(line.error))]
