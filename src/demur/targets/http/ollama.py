"""Ollama's own chat API. Unlike its /v1, this keeps a model's defaults for whatever is not sent."""

from typing import Any

from demur.records import Completion, as_chat
from demur.targets.http.failures import Failure
from demur.targets.http.wire import Call, Json, Wire, completion, present
from demur.targets.text import tool_names

_TOP_LEVEL = {"think", "format", "keep_alive", "tools", "options", "logprobs", "top_logprobs"}


def build(call: Call) -> Json:
    options = present(num_predict=call.max_tokens, temperature=call.temperature, seed=call.seed)
    return {"model": call.model, "messages": as_chat(call.messages), "stream": False, "options": options}


def read(body: Any) -> Completion:
    message = body["message"]
    if body.get("done") is False:
        raise Failure("retry", "the reply ended before it was done")
    return completion(
        message.get("content") or "",
        stop=body.get("done_reason"),
        model=body.get("model"),
        tokens=(body.get("prompt_eval_count"), body.get("eval_count")),
        reasoning=message.get("thinking") or "",
        tools=tool_names(message.get("tool_calls")),
    )


def _place(name: str) -> str:
    return name if name.partition(".")[0] in _TOP_LEVEL else f"options.{name}"


WIRE = Wire(build, read, place=_place)
