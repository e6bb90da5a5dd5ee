"""Anthropic's Messages API."""

from functools import partial
from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.streams import Events, objects, read_stream
from demur.targets.http.wire import Call, Json, Wire, completion, functions, join_text, present, split_system
from demur.targets.text import tool_names

# From version 2026-10-21 on, no model takes a temperature. Under this one, those that can still do.
VERSION = "2023-06-01"


def build(call: Call) -> Json:
    system, turns = split_system(call.messages)
    return present(
        model=call.model,
        system=system,
        messages=as_chat(turns),
        max_tokens=call.max_tokens,
        temperature=call.temperature,
        stream=call.stream or None,
    )


def read(body: Any) -> Completion:
    stop = body.get("stop_reason")
    parts = (body.get("content") if stop else body["content"]) or []
    category = (body.get("stop_details") or {}).get("category")
    usage = body.get("usage") or {}
    return completion(
        join_text(parts),
        stop=f"{stop}: {category}" if category else stop,
        model=body.get("model"),
        tokens=(usage.get("input_tokens"), usage.get("output_tokens")),
        reasoning=join_text(parts, "thinking", "thinking"),
        tools=tool_names(
            [part for part in parts if isinstance(part, dict) and part.get("type") == "tool_use"]
        ),
    )


def join(events: Events) -> tuple[Completion, bool]:
    body: Json = {}
    usage: Json = {}
    parts: list[Json] = []
    for event in objects(events):
        kind = event.get("type")
        if kind in ("message_start", "message_delta"):
            body |= present(**(event.get("message") or event["delta"]))
            usage |= present(**(event.get("usage") or body.get("usage") or {}))
        elif kind == "content_block_start":
            parts.append(event["content_block"])
        elif kind == "content_block_delta":
            parts.append({**event["delta"], "type": event["delta"]["type"].removesuffix("_delta")})
    return read({**body, "content": parts, "usage": usage}), "stop_reason" in body


WIRE = Wire(
    build,
    read,
    takes_seed=False,
    read_stream=partial(read_stream, join=join),
    tools=lambda tools: {"tools": functions(tools, "input_schema")},
)
