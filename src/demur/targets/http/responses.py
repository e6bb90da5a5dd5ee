"""OpenAI's Responses API."""

from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.wire import Call, Json, Wire, completion, join_text, present


def build(call: Call) -> Json:
    return present(
        model=call.model,
        input=as_chat(call.messages),
        max_output_tokens=call.max_tokens,
        temperature=call.temperature,
        store=False,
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
    )


WIRE = Wire(build, read, takes_seed=False)
