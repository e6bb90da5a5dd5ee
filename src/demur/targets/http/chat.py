"""OpenAI's Chat Completions, which Azure, OpenRouter, vLLM, llama.cpp and most other servers also speak."""

from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.failures import read_failure
from demur.targets.http.wire import Call, Json, Wire, completion, join_text, present


def build(call: Call) -> Json:
    body = present(
        model=call.model, messages=as_chat(call.messages), temperature=call.temperature, seed=call.seed
    )
    body[call.limit_field] = call.max_tokens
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
        tool_call=bool(message.get("tool_calls") or message.get("function_call")),
    )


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


WIRE = Wire(build, read, limit_field="max_tokens")
