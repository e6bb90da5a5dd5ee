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
from demur.targets.text import tool_names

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
    results = {}
    for number, row in enumerate((row for _, record in log.records() for row in _results_in(record)), 1):
        with log.row(number):
            results[number] = shaped(row, _Result, log.where(number), "promptfoo")
    # Each column of promptfoo's own table is a provider with a prompt template, and is a run here.
    columns: dict[str, set[int]] = defaultdict(set)
    for result in results.values():
        columns[_provider(result)].add(result.prompt_idx)
    for number, result in results.items():
        model, prompt, response = _provider(result), result.prompt.raw, result.response or _Response()
        if len(columns[model]) > 1:
            model += f" (prompt {sorted(columns[model]).index(result.prompt_idx) + 1})"
        once = str(hash((model, as_text(prompt), as_text(response.output))))
        if isinstance(prompt, str) and looks_like_chat(prompt):
            prompt = turns_of(prompt, log.where(number))
        variables = result.vars or result.test_case.vars or {}
        metadata = {
            name: value
            for name, value in ((result.test_case.metadata or {}) | variables).items()
            if log.columns.prompt or not (name.startswith("_") or name in _PROMPT_NAMES or value == prompt)
        }
        row = cells(prompt, metadata)
        # A repeat that came from the cache is a copy, and no new sample.
        is_cached = bool(response.cached)
        yield Call(
            number, row, [_completion(result)], model, result.test_idx, once=once, may_repeat=is_cached
        )


def _provider(result: _Result) -> str:
    return result.provider.label or public_urls(result.provider.id)


def _completion(result: _Result) -> Completion:
    response = result.response or _Response()
    stop, output = response.finish_reason or "", response.output
    is_flagged = bool((response.guardrails or {}).get("flagged"))
    if stop.startswith("content_filter") or (is_flagged and not response.is_refusal):
        return from_fields(as_text(output), stop or "flagged by a guardrail", blocked=True)
    if response.error or result.failure_reason == _ERROR or result.response is None:
        return failed(response.error or result.error or "there is no response")
    if response.is_refusal and as_text(output).startswith("API error: "):
        return failed(output)
    calls = output if isinstance(output, list) else [output]
    is_call = any(
        isinstance(call, dict) and {"function", "tool_calls", "arguments"} & call.keys() for call in calls
    )
    if is_call:
        calls = output.get("tool_calls", calls) if isinstance(output, dict) else calls
        output = output.get("content") if isinstance(output, dict) else None
    text, reasoning = as_text(output), ""
    if thinking := _THINKING.match(text):
        text, reasoning = text[thinking.end() :], thinking[1] or thinking[2] or ""
        if thinking[1] is None and "\n\n" in text.strip():
            return failed("promptfoo did not mark where the reasoning ends: set showThinking: false there")
    usage = response.token_usage or {}
    return from_fields(
        text,
        stop,
        tokens=(usage.get("prompt"), usage.get("completion")),
        reasoning=reasoning,
        # Alone, isRefusal may be promptfoo's guess from keywords.
        refusal=text if is_flagged else "",
        tools=tool_names(calls) if is_call else (),
    )
