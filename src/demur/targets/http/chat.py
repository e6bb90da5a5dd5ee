"""OpenAI's Chat Completions, which Azure, OpenRouter, vLLM, llama.cpp and most other servers also speak."""

from functools import partial
from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.failures import read_failure
from demur.targets.http.streams import Events, objects, read_stream
from demur.targets.http.wire import Call, Json, Wire, completion, join_text, present
from demur.targets.text import tool_names
from demur.vocabulary import ending


def build(call: Call) -> Json:
    body = present(
        model=call.model, messages=as_chat(call.messages), temperature=call.temperature, seed=call.seed
    )
    body[call.limit_field] = call.max_tokens
    if call.stream:
        body |= present(stream=True, stream_options={"include_usage": True} if call.usage else None)
    return body


def read(body: Any) -> Completion:
    choice = body["choices"][0]
    stop = choice.get("finish_reason") or ""
    if failure := read_failure(200, {}, choice):
        raise failure
    # A stop without a message is a signal of its own; with neither, this is some other API's reply.
    message = (choice.get("message") if stop else choice["message"]) or {}
    content = message.get("content")
    parts = content if isinstance(content, list) else None
    usage = body.get("usage") or {}
    return completion(
        join_text(content),
        stop=stop,
        model=body.get("model"),
        tokens=(usage.get("prompt_tokens"), usage.get("completion_tokens")),
        reasoning=_reasoning(message, parts),
        refusal=message.get("refusal") or join_text(parts, "refusal", "refusal"),
        tools=tool_names(message.get("tool_calls") or message.get("function_call") or _uses(parts)),
    )


def _uses(parts: list[Any] | None) -> list[Json]:
    return [part for part in parts or () if isinstance(part, dict) and part.get("type") == "tool_use"]


def join(events: Events) -> tuple[Completion, bool]:
    body: Json = {}
    message = {"content": "", "reasoning": "", "refusal": ""}
    names: dict[Any, str] = {}
    stop = ""
    for event in objects(events):
        body |= {name: event[name] for name in ("model", "usage") if event.get(name)}
        for choice in (event.get("choices") or [])[:1]:
            if failure := read_failure(200, {}, choice):
                failure.text = message["content"] if failure.kind == "blocked" else ""
                raise failure
            # A filter may follow the model's own stop, and nothing takes a block back.
            if choice.get("finish_reason") and ending(stop) not in ("blocked", "failed"):
                stop = choice["finish_reason"]
            delta = choice.get("delta") or choice.get("message") or {}
            content = delta.get("content")
            message["content"] += join_text(content)
            message["reasoning"] += _reasoning(delta, content if isinstance(content, list) else None)
            message["refusal"] += delta.get("refusal") or ""
            for call in delta.get("tool_calls") or [{"function": delta.get("function_call")}]:
                if name := (call.get("function") or call.get("custom") or {}).get("name"):
                    # A name may come in pieces, or be repeated with each piece of the arguments.
                    key = call.get("index", len(names))
                    names[key] = name if names.get(key, name) == name or call.get("id") else names[key] + name
    choice = {"message": {**message, "tool_calls": list(names.values())}, "finish_reason": stop}
    return read({**body, "choices": [choice]}), bool(stop)


def _reasoning(message: Json, parts: list[Any] | None) -> str:
    text = message.get("reasoning") or message.get("reasoning_content")
    if isinstance(text, str):
        return text
    details = message.get("reasoning_details")
    return (
        join_text(details, "reasoning.text")
        or join_text(details, "reasoning.summary", "summary")
        or join_text(parts, "thinking", "thinking")
    )


WIRE = Wire(build, read, limit_field="max_tokens", read_stream=partial(read_stream, join=join))
