"""OpenAI's Responses API."""

from functools import partial
from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.failures import read_failure
from demur.targets.http.streams import Events, objects, read_stream
from demur.targets.http.wire import Call, Json, Wire, completion, functions, join_text, present
from demur.targets.text import tool_names


def build(call: Call) -> Json:
    return present(
        model=call.model,
        input=as_chat(call.messages),
        max_output_tokens=call.max_tokens,
        temperature=call.temperature,
        store=False,
        stream=call.stream or None,
    )


def read(body: Any) -> Completion:
    status = body.get("status")
    reason = (body.get("incomplete_details") or {}).get("reason")
    output = (body.get("output") if status == "incomplete" else body["output"]) or []
    messages = [item for item in output if item["type"] == "message"]
    # What a model says on its way to the final answer is marked as commentary.
    asides = [item for item in messages if item.get("phase") == "commentary"]
    parts = [part for item in messages if item not in asides for part in item["content"]]
    thoughts = [
        join_text(item.get("content"), "reasoning_text") or join_text(item.get("summary"), "summary_text")
        for item in output
        if item["type"] == "reasoning"
    ] + [join_text(item["content"], "output_text") for item in asides]
    # The service runs its own tools, such as a web search, on the way to an answer.
    calls = [item for item in output if item["type"] in ("function_call", "custom_tool_call")]
    usage = body.get("usage") or {}
    return completion(
        join_text(parts, "output_text"),
        stop=reason or status,
        model=body.get("model"),
        tokens=(usage.get("input_tokens"), usage.get("output_tokens")),
        reasoning="\n\n".join(filter(None, thoughts)),
        refusal=join_text(parts, "refusal", "refusal"),
        at_limit=status == "incomplete" or bool(reason),
        tool_call=any(item["type"].endswith("_call") for item in output),
        tools=tool_names(calls),
    )


def join(events: Events) -> tuple[Completion, bool]:
    """The last event repeats the whole response."""
    text = ""
    for event in objects(events):
        if event.get("type") == "response.output_text.delta":
            text += event["delta"]
        elif event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            if failure := read_failure(200, {}, event["response"]):
                failure.text = text if failure.kind == "blocked" else ""
                raise failure
            return read(event["response"]), True
    return completion(text), False


def _tools(tools: list[Json]) -> Json:
    # Unlike Chat Completions, this API is strict unless told otherwise.
    flat = zip(functions(tools, "parameters"), tools, strict=True)
    strictly = (each | {"strict": tool["function"].get("strict", False)} for each, tool in flat)
    return {"tools": [{"type": "function", **each} for each in strictly]}


WIRE = Wire(build, read, takes_seed=False, read_stream=partial(read_stream, join=join), tools=_tools)
