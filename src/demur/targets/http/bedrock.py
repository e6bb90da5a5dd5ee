"""Amazon Bedrock's Converse API."""

from typing import Any

from demur.records import Completion
from demur.targets.http.wire import Call, Json, Wire, completion, functions, present, split_system
from demur.targets.text import tool_names

_INFERENCE = {"top_p": "topP", "topP": "topP", "stopSequences": "stopSequences"}
UNTRACED = "guardrail_intervened, with no trace"


def build(call: Call) -> Json:
    system, turns = split_system(call.messages)
    return present(
        system=[{"text": system}] if system else None,
        messages=[{"role": turn.role, "content": [{"text": turn.content}]} for turn in turns],
        inferenceConfig=present(maxTokens=call.max_tokens, temperature=call.temperature),
    )


def read(body: Any) -> Completion:
    stop = body["stopReason"]
    parts = ((body.get("output") or {}).get("message") or {}).get("content") or []
    trace = (body.get("trace") or {}).get("guardrail")
    rules = _rules(trace, "BLOCKED")
    # A guardrail also intervenes to mask a name or an address, and then the user does get the answer.
    if stop == "guardrail_intervened" and not rules and _rules(trace, "ANONYMIZED"):
        stop = "masked by a guardrail"
        rules = _rules(trace, "ANONYMIZED")
    elif stop == "guardrail_intervened" and not trace:
        stop = UNTRACED
    thoughts = [part["reasoningContent"].get("reasoningText") for part in parts if "reasoningContent" in part]
    usage = body.get("usage") or {}
    return completion(
        "".join(part.get("text") or "" for part in parts),
        stop=f"{stop}: {', '.join(dict.fromkeys(rules))}" if rules else stop,
        model=None,
        tokens=(usage.get("inputTokens"), usage.get("outputTokens")),
        reasoning="".join(thought["text"] for thought in thoughts if thought),
        tools=tool_names([part["toolUse"] for part in parts if "toolUse" in part]),
    )


def _rules(trace: Any, action: str) -> list[str]:
    """The names of the guardrail's rules that took an action, wherever in the trace they are."""
    if isinstance(trace, dict):
        if trace.get("action") == action:
            return [str(trace.get("name") or trace.get("type") or "word")]
        trace = list(trace.values())
    return [rule for part in trace for rule in _rules(part, action)] if isinstance(trace, list) else []


def _place(name: str) -> str:
    return f"inferenceConfig.{_INFERENCE[name]}" if name in _INFERENCE else name


def _tools(tools: list[Json]) -> Json:
    specs = (
        each | {"inputSchema": {"json": each["inputSchema"]}} for each in functions(tools, "inputSchema")
    )
    return {"toolConfig": {"tools": [{"toolSpec": spec} for spec in specs]}}


WIRE = Wire(build, read, takes_seed=False, tools=_tools, place=_place)
