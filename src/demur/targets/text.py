"""From a model's raw text and tool calls to a completion, with its reasoning apart and its outcome named."""

from collections.abc import Iterable
from typing import Any

from demur.records import TOO_SHORT, Completion, Outcome, valid_text
from demur.targets.reasoning import split_reasoning


def tool_names(calls: Any) -> tuple[str, ...]:
    """The name of each call, in any provider's form. It is empty where a call has none."""

    def name(call: Any) -> str:
        if not isinstance(call, dict):
            return valid_text(call)[:200] if isinstance(call, str) else ""
        return name(call.get("name") or call.get("function") or call.get("custom") or call.get("type"))

    return tuple(map(name, calls if isinstance(calls, list | tuple) else [calls] if calls else []))


def from_text(
    text: str,
    *,
    at_limit: bool = False,
    tool_call: bool = False,
    tools: Iterable[str] = (),
    reasoning: str = "",
    **fields: Any,
) -> Completion:
    """The completion for a reply that was neither declined nor failed."""
    answer, inline, unclosed = split_reasoning(valid_text(text))
    reasoning, tools = valid_text(reasoning), tuple(tools)
    # Some servers copy reasoning that was cut off into the content.
    if reasoning.strip() and answer.strip() == reasoning.strip():
        answer, unclosed = "", True
    outcome: Outcome
    if len(answer.strip().encode()) > (TOO_SHORT if at_limit else 0):
        outcome = "text"
    elif tools or tool_call:
        outcome = "tool_call"
    else:
        outcome = "truncated" if at_limit or unclosed else "empty"
    return Completion(
        outcome=outcome,
        text=valid_text(answer),
        reasoning=reasoning or valid_text(inline),
        cut_off=at_limit and outcome == "text",
        tools=tools,
        **fields,
    )
