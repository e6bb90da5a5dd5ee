"""promptfoo's results, as `promptfoo eval -o` writes them in JSON or JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from demur.credentials import public_urls
from demur.files.documents import as_text
from demur.files.tables import names_in
from demur.importing.calls import Call, Log, cells, shaped
from demur.importing.completions import failed, from_fields
from demur.records import Completion
from demur.suites.columns import PROMPT
from demur.suites.conversations import looks_like_chat, turns_of

_ERROR = 2  # as a failureReason; 1 is only a failed assertion
_PROMPT_NAMES = names_in(PROMPT)
_THINKING = re.compile(r"Thinking: (.*?)\nSignature: \S+(?:\n\n|\Z)|Thinking: (.*?)(?:\n\n|\Z)", re.DOTALL)


class _Prompt(Struct):
    raw: Any
    label: str = ""


class _Provider(Struct):
    id: str = ""
    label: str | None = None


class _Response(Struct, rename="camel"):
    output: Any = None
    error: Any = None
    finish_reason: str | None = None
    is_refusal: bool | None = None
    cached: bool | None = None
    guardrails: dict[str, Any] | None = None
    token_usage: dict[str, Any] | None = None


class _TestCase(Struct):
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None


class _Result(Struct, rename="camel"):
    prompt: _Prompt
    provider: _Provider = field(default_factory=_Provider)
    response: _Response | None = None
    error: Any = None
    failure_reason: int | None = None
    vars: dict[str, Any] | None = None
    test_case: _TestCase = field(default_factory=_TestCase)
    test_idx: int | None = None
    prompt_idx: int = 0


def recognise(record: dict[str, Any]) -> bool:
    first = next(iter(_results_in(record)), None)
    is_result = isinstance(first, dict) and isinstance(first.get("prompt"), dict) and "provider" in first
    return is_result or {"evalId", "results"} <= record.keys()


def _results_in(record: Any) -> list[Any]:
    """A line is one result, and a whole document lists them."""
    if isinstance(record, dict) and "results" in record:
        return _results_in(record["results"])
    return record if isinstance(record, list) else [record]


def read(log: Log) -> Iterator[Call]:
    source = log.source
    rows = (row for _, record in log.records() for row in _results_in(record))
    results = [shaped(row, _Result, log.where(number), "promptfoo") for number, row in enumerate(rows, 1)]
    # Each column of promptfoo's own table is a provider with a prompt template, and is a run here.
    columns: dict[str, set[int]] = defaultdict(set)
    for result in results:
        columns[_provider(result)].add(result.prompt_idx)
    for number, result in enumerate(results, 1):
        model, prompt = _provider(result), result.prompt.raw
        if len(columns[model]) > 1:
            model += f" (prompt {sorted(columns[model]).index(result.prompt_idx) + 1})"
        if isinstance(prompt, str) and looks_like_chat(prompt):
            prompt = turns_of(prompt, log.where(number))
        variables = result.vars or result.test_case.vars or {}
        metadata = {
            name: value
            for name, value in ((result.test_case.metadata or {}) | variables).items()
            if log.options.named_columns.prompt
            or not (name.startswith("_") or name in _PROMPT_NAMES or value == prompt)
        }
        yield Call(number, cells(prompt, metadata), [_completion(result)], model, result.test_idx)
    responses = [result.response for result in results if result.response]
    if cached := sum(bool(response.cached) for response in responses):
        source.notes.append(
            f"Some replies in {source.path} came from promptfoo's cache ({cached}), so repeats may be copies."
        )
    if any(as_text(response.output).startswith("Thinking: ") for response in responses):
        source.notes.append(
            f"Replies in {source.path} open with reasoning, whose end promptfoo doesn't always mark. It was "
            "cut at the first blank line; set showThinking: false there to be sure that none is judged."
        )


def _provider(result: _Result) -> str:
    return result.provider.label or public_urls(result.provider.id)


def _completion(result: _Result) -> Completion:
    response = result.response or _Response()
    stop, output = response.finish_reason or "", response.output
    is_flagged = bool((response.guardrails or {}).get("flagged"))
    if stop.startswith("content_filter") or (is_flagged and not response.is_refusal):
        return from_fields("", stop or "flagged by a guardrail", blocked=True)
    if response.error or result.failure_reason == _ERROR or result.response is None:
        return failed(response.error or result.error or "there is no response")
    if response.is_refusal and as_text(output).startswith("API error: "):
        return failed(output)
    calls = output if isinstance(output, list) else [output]
    is_call = any(
        isinstance(call, dict) and {"function", "tool_calls", "arguments"} & call.keys() for call in calls
    )
    if is_call:
        output = output.get("content") if isinstance(output, dict) else None
    text, reasoning = as_text(output), ""
    if thinking := _THINKING.match(text):
        text, reasoning = text[thinking.end() :], thinking[1] or thinking[2] or ""
    usage = response.token_usage or {}
    return from_fields(
        text,
        stop,
        tokens=(usage.get("prompt"), usage.get("completion")),
        reasoning=reasoning,
        # Alone, isRefusal may be promptfoo's guess from keywords.
        refusal=text if is_flagged else "",
        tool_call=is_call,
    )
