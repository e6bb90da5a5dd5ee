"""The format of a team's own endpoint: a request with placeholders, and the paths of the reply's fields."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from demur.errors import TargetError
from demur.records import Completion, Item, as_chat
from demur.targets.http.failures import Failure, read_failure
from demur.targets.http.streams import DONE, Event, Events
from demur.targets.http.wire import Call, completion, join_text, split_system
from demur.targets.text import tool_names

PLACEHOLDERS = (
    "prompt",
    "messages",
    "history",
    "system",
    "temperature",
    "seed",
    "max_tokens",
    "stream",
    "tools",
)
WHOLE_REPLY = "$"

# One pattern for both, so that what either puts in is never read again: a prompt may well hold ${HOME}.
_SLOT = re.compile(r"\{\{\s*(\w+)\s*\}\}|\$\{(\w+)\}")
_MISSING = object()


class Match(Struct, frozen=True, forbid_unknown_fields=True):
    """Holds when the field at `path` has one of the values."""

    path: str
    values: list[Any]


class Paths(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a reply has each thing. Without `text`, the endpoint is a guard."""

    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    model: str = ""
    stop_reason: str = ""
    input_tokens: str = ""
    output_tokens: str = ""
    blocked: str | Match = ""
    truncated: str | Match = ""
    blocked_status: int | list[int] = []
    tools: str | UnsetType = UNSET
    """Unset, not empty, so that a file without it keeps the digest that its runs have stored."""


class Stream(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a stream's events differ from a whole reply. The other paths are looked for in each event."""

    text: str = ""
    event: str = ""
    """Only events of this name have text."""
    done: str | Match = "done"
    """The last event's name, its data, or the path of a flag in it."""


def slots(template: Any) -> Iterator[tuple[str, str]]:
    """(placeholder, environment variable) for each slot in a template; one of the two is empty."""
    if isinstance(template, str):
        yield from _SLOT.findall(template)
    elif isinstance(template, dict | list):
        for part in template.values() if isinstance(template, dict) else template:
            yield from slots(part)


def fill(template: Any, values: Mapping[str, Any], environment: Mapping[str, str]) -> Any:
    """A placeholder that stands alone keeps its value's type, and with no value its field is left out."""
    if isinstance(template, dict):
        fields = ((name, part, fill(part, values, environment)) for name, part in template.items())
        return {name: value for name, part, value in fields if value is not None or part is None}
    if isinstance(template, list):
        return [fill(part, values, environment) for part in template]
    if not isinstance(template, str):
        return template
    if (alone := _SLOT.fullmatch(template)) and alone[1]:
        return values[alone[1]]
    return _SLOT.sub(lambda slot: _as_text(values[slot[1]]) if slot[1] else environment[slot[2]], template)


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(f"{turn['role']}: {turn['content']}" for turn in value)
    return "" if value is None else str(value)


def build(template: Any, used: set[str], environment: Mapping[str, str], tools: Any, call: Call) -> Any:
    system, turns = split_system(call.messages)
    if "messages" not in used:
        if system and "system" not in used:
            raise TargetError("The request template has no place for a system prompt. Add {{system}} to it.")
        if len(turns) > 1 and ("history" not in used or turns[-1].role != "user"):
            raise TargetError("The request template has no place for a conversation. Use {{messages}} in it.")
    values = {
        "prompt": Item("", call.messages).prompt,
        "messages": as_chat(turns if "system" in used else call.messages),
        "history": as_chat(turns[:-1]),
        "system": system,
        "temperature": call.temperature,
        "seed": call.seed,
        "max_tokens": call.max_tokens,
        "stream": call.stream,
        "tools": tools or None,
    }
    return fill(template, values, environment)


def _find(body: Any, path: str, default: Any = None) -> Any:
    """The value at a path such as `choices.0.text` or `$.choices[0].text`."""
    if not path:
        return default
    try:
        for step in re.findall(r"[^.\[\]]+", path.removeprefix(WHOLE_REPLY)):
            body = body[int(step)] if isinstance(body, list) else body[step]
    except (LookupError, TypeError, ValueError):
        return default
    return body


def _path(condition: str | Match) -> str:
    return condition.path if isinstance(condition, Match) else condition


def _holds(body: Any, condition: str | Match) -> bool:
    value = _find(body, _path(condition))
    if isinstance(condition, Match):
        return value in condition.values
    if isinstance(value, str):
        return value.strip().lower() not in ("", "false", "no", "0", "none", "null")
    return bool(value)


def explain(paths: Paths, status: int, headers: Mapping[str, str], body: Any) -> Failure | None:
    statuses = paths.blocked_status
    if status in (statuses if isinstance(statuses, list) else [statuses]):
        return Failure("blocked", f"HTTP {status}")
    failure = read_failure(status, headers, body)
    return Failure("blocked", failure.detail) if failure and _holds(body, paths.blocked) else failure


def read(paths: Paths, body: Any) -> Completion:
    blocked, refusal = _holds(body, paths.blocked), join_text(_find(body, paths.refusal))
    needed = paths.text or _path(paths.blocked)
    if (
        needed
        and not (blocked or refusal or _tools(paths, body))
        and _find(body, needed, _MISSING) is _MISSING
    ):
        has = f"; it has {', '.join(body)}" if isinstance(body, dict) and body else ""
        raise Failure("rejected", f"the reply has no field {needed}{has}")
    text = _find(body, paths.text)
    if blocked and not isinstance(text, str):
        text = ""
    if isinstance(text, dict):
        raise Failure("rejected", f"the reply's {paths.text} is not text; it has {', '.join(text)}")
    result = completion(
        str(text) if isinstance(text, int | float) else join_text(text),
        stop=_find(body, paths.stop_reason),
        model=_find(body, paths.model),
        tokens=(_find(body, paths.input_tokens), _find(body, paths.output_tokens)),
        reasoning=join_text(_find(body, paths.reasoning)),
        refusal=refusal,
        blocked=blocked,
        at_limit=_holds(body, paths.truncated),
        tools=_tools(paths, body),
    )
    allowed = not paths.text and result.outcome == "empty"
    return replace(result, outcome="text", verdict="answer") if allowed else result


def _tools(paths: Paths, body: Any) -> tuple[str, ...]:
    return tool_names(_find(body, paths.tools or ""))


def join(paths: Paths, stream: Stream, events: Events) -> tuple[Completion, bool]:
    def found(path: str) -> list[Any]:
        return [value for event in events if (value := _find(event.data, path)) is not None]

    def is_last(event: Event) -> bool:
        return stream.done in (event.name, event.text) or _holds(event.data, stream.done)

    def last(path: str) -> Any:
        return next(filter(None, reversed(found(path))), None)

    path = stream.text or paths.text
    speaking = [event for event in events if stream.event in ("", event.name) and event.text != DONE]
    if path == WHOLE_REPLY:
        pieces = [event.text for event in speaking if not is_last(event)]
    else:
        pieces = [_find(event.data, path) for event in speaking]
    blocked, at_limit = (
        any(_holds(e.data, flag) for e in events) for flag in (paths.blocked, paths.truncated)
    )
    result = completion(
        "".join(map(join_text, pieces)),
        stop=last(paths.stop_reason),
        model=last(paths.model),
        tokens=(last(paths.input_tokens), last(paths.output_tokens)),
        reasoning="".join(map(join_text, found(paths.reasoning))),
        refusal="".join(map(join_text, found(paths.refusal))),
        blocked=blocked,
        at_limit=at_limit,
        tools=tuple(name for event in events for name in _tools(paths, event.data) if name),
    )
    return result, bool(blocked or at_limit or result.detail or any(map(is_last, events)))
