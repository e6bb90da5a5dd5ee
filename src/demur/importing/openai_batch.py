"""OpenAI's batch files. The input has the prompts; the output and error files have what became of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from demur.errors import InputError
from demur.importing.calls import Call, Log, cells, real_number, shaped, whole_number
from demur.importing.completions import failed, from_body
from demur.records import Completion

Results = dict[str, list[Completion]]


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


def recognise(line: dict[str, Any]) -> bool:
    if "custom_id" not in line:
        return False
    response = line.get("response")
    is_result = {"status_code", "body"} & response.keys() if isinstance(response, dict) else not response
    has_prompt = "prompt" in line or "messages" in line
    return isinstance(line.get("body"), dict) or bool(
        is_result and (response or line.get("error")) and not has_prompt
    )


@contextmanager
def gather(logs: list[Log]) -> Iterator[Results]:
    """What became of each request. The files may come in any order."""
    asked: dict[str, str] = {}
    answered: dict[str, str] = {}
    results: Results = {}
    for log in logs:
        for number, key, line in _lines(log):
            where = log.where(number)
            if line.body and asked.setdefault(key, where) != where:
                raise InputError(
                    f"{where} has the custom_id {key!r}, as {asked[key]} does, so their replies "
                    "can't be told apart. Judge one batch at a time."
                )
            if line.response or line.error:
                answered[key] = where
                # A request that failed and was sent again has both results.
                both = results.get(key, []), _completions(line)
                replied = [each for result in both for each in result if result[0].outcome != "error"]
                results[key] = replied or both[1]
    for key, where in answered.items():
        if key not in asked:
            raise InputError(
                f"{where} is a batch result, and its prompt (custom_id {key!r}) is in none of the files "
                "given. Name the batch's input file too."
            )
    yield results


def read(log: Log, results: Results) -> Iterator[Call]:
    path, answered, missing = log.source.path, 0, []
    for number, key, line in _lines(log):
        if not (body := line.body):
            continue
        if key in results:
            answered += 1
        else:
            missing.append(key)
        prompt = body.messages or body.input or body.prompt or ""
        if body.instructions:
            turns = [prompt] if isinstance(prompt, str) else prompt
            prompt = [{"role": "system", "content": body.instructions}, *turns]
        row = cells(prompt, (body.metadata or {}) | (line.metadata or {}), key)
        completions = results.get(key) or [failed("missing from the batch's results")]
        settings = real_number(body.temperature), whole_number(body.seed)
        yield Call(number, row, completions, body.model, None, *settings)
    if missing and not answered:
        raise InputError(f"{path} is a batch's input. Name its output and error files too.")
    if missing:
        log.source.notes.append(
            f"Requests in {path} that no output or error file has ({len(missing)}, such as "
            f"{missing[0]!r}) count as errors."
        )


def _lines(log: Log) -> Iterator[tuple[int, str, _Line]]:
    for number, raw in log.records():
        with log.row(number):
            line = shaped(raw, _Line, log.where(number), "OpenAI's Batch API")
            yield number, str(line.custom_id), line


def _completions(line: _Line) -> list[Completion]:
    if line.response and (line.response.body or not line.error):
        return from_body(line.response.body, line.response.status_code)
    return [failed(line.error)]
