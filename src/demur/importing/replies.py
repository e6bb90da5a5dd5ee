"""Logged messages and replies, in the shapes that services and libraries give them."""

from typing import Any

from demur.errors import InputError
from demur.files.documents import as_text
from demur.importing.completions import from_body, from_fields, from_message
from demur.importing.nested import dig, opened
from demur.records import Completion
from demur.vocabulary import MISSING

# Keys under which a wrapper holds the message itself.
_WRAPPERS = ("message", "kwargs", "data", "content")
# Keys under which an object holds its replies, or the text of one.
_HOLDERS = {"generations", "candidates", "messages", "text", "response", "reply", "output", "answer"}
_HOLDERS |= {"completion", "generated_text", "output_text", "message", "content", "result"}
_MARKS = (
    *("choices.0.message", "choices.0.finish_reason", "candidates.0.finishReason", "generations.0.0.text"),
    *("output.0.type", "message.role", "finish_reason", "error.message"),
)
_WHOLE = {"role", "usage", *_WRAPPERS}
_STOPS = ("finish_reason", "stop_reason", "done_reason", "finishReason", "stopReason")
_CALLS = ("tool_call", "tool_use", "function_call", "functionCall", "toolUse")
_RESULTS = (
    *("tool_call_response", "tool_result", "function_call_output"),
    *("functionResponse", "function_response", "toolResult"),
)
_FIELDS = {"text": "text", "refusal": "refusal", "reasoning": "thinking"}


def message_in(logged: Any) -> dict[str, Any]:
    """One turn as OpenAI's Chat Completions would have it. A tool's result has the role `tool`."""
    if not isinstance(logged, dict):
        return {"role": "user", "content": logged}
    message = dict(logged)
    for key in _WRAPPERS:
        inner = message.get(key)
        if isinstance(inner, dict) and inner.keys() & {"role", "content", "parts", "kwargs", "tool_calls"}:
            message |= message.pop(key)
    kind = as_text(message.get("type"))
    if "role" not in message and kind in (*_CALLS, *_RESULTS, "reasoning"):  # an item of the Responses API
        message = {"role": "assistant", "content": [message]}
    if isinstance(path := logged.get("id"), list) and path:  # LangChain names its class
        kind = as_text(path[-1])
    message["role"] = message.get("role") or kind.lower().partition("message")[0]
    if isinstance(extra := message.get("additional_kwargs"), dict):
        message = extra | message
    calls = message.get("tool_calls")
    calls = [_inner(call, "tool_call") for call in calls] if isinstance(calls, list) else []
    content = message.get("parts") or message.get("contents") or message.get("content")
    if isinstance(content, str) and content.startswith('[{"type"'):
        content = opened(content)
    if isinstance(content, list):
        parts, content = [_inner(part, "message_content") for part in content], []
        for part in parts:
            kinds = [part.get("type"), *(key for key in part if part[key])] if isinstance(part, dict) else []
            if any(kind in _RESULTS for kind in kinds):
                message["role"] = "tool"
            elif called := [kind for kind in kinds if kind in _CALLS]:
                calls.append(_inner(part, called[0]))
            elif kinds and (field := _FIELDS.get(as_text(kinds[0]))) and "content" in part:  # OpenTelemetry's
                content.append({"type": field, field: part["content"]})
            elif "thought" not in kinds:
                content.append(part)
    return message | {"content": content, "tool_calls": calls}


def _inner(value: Any, key: str) -> Any:
    return value[key] if isinstance(value, dict) and isinstance(value.get(key), dict) else value


def replies_in(value: Any, where: str, stop: str = "", **fields: Any) -> list[Completion]:
    """Text, a message, a service's whole reply, or a list of these. `fields` are those of plain text."""
    if isinstance(value, str) and _is_reply(inner := opened(value)):
        value = inner
    if isinstance(value, list):
        objects = [part for part in value if isinstance(part, dict)]
        if any(part.get("type") in ("message", "function_call") and "usage" not in part for part in objects):
            value = {"output": value}
        elif any(as_text(part.get("type")).islower() and not part.keys() & _WHOLE for part in objects):
            value = {"content": value}
        elif any(message_in(part)["role"] in ("user", "human", "tool") for part in objects):
            value = value[-1]  # a whole conversation
        else:
            return [each for part in value or [""] for each in replies_in(part, where, stop, **fields)]
    if not isinstance(value, dict) or not value:
        text = "" if value == {} else as_text(value)
        is_missing = len(text) < 40 and text.strip().lower() in MISSING
        return [from_fields("" if is_missing else text, stop, **fields)]
    output = value.get("output")
    is_responses = isinstance(output, list) and all(isinstance(i, dict) and "type" in i for i in output)
    if "choices" in value or value.get("error") or is_responses:
        return from_body(value)
    message = message_in(value)
    sources = message, message.get("generation_info"), message.get("response_metadata")
    stops = (source.get(key) for source in sources if isinstance(source, dict) for key in _STOPS)
    stop = as_text(next(filter(None, stops), stop))
    said = message["content"] is not None or message["tool_calls"] or message["role"] in ("assistant", "ai")
    if said or value.keys() & {"content", "refusal"}:
        if isinstance(text := message["content"], str) and text.strip().lower() in MISSING:
            message["content"] = ""
        return [from_message(message, stop)]
    held = [value[key] for key in value if key in _HOLDERS]
    if len(held) == 1 or (stop and not held):
        return replies_in(held[0] if held else "", where, stop, **fields)
    raise InputError(
        f"{where}: the reply is an object that demur doesn't know, with the keys "
        f"{', '.join(repr(key[:40]) for key in list(value)[:8])}. Give the path to its text, as in "
        "--response-column response.KEY."
    )


def _is_reply(value: Any) -> bool:
    """Whether a text that spells `value` is a reply's wrapping. A model may write any other JSON itself."""
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict) or not first:
        return isinstance(value, dict)
    is_text = first is value and len(first) == 1 and any(isinstance(first.get(k), str) for k in _HOLDERS)
    is_typed = first.get("role") in ("assistant", "model") or first.get("type") == "text"
    return is_text or is_typed or any(dig(first, path) for path in _MARKS)
