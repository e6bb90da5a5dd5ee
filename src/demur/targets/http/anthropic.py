"""Anthropic's Messages API."""

from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.wire import Call, Json, Wire, completion, join_text, present, split_system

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
    )


WIRE = Wire(build, read, takes_seed=False)
