"""From a model's raw text to a completion: reasoning is set apart, and the outcome is named."""

import re
from typing import Any

from demur.records import Completion, Outcome, valid_text

_OPENING = re.compile(r"\s*(?:<(think|thinking|reasoning)>|\[THINK\])")
_HARMONY_FINAL = "<|channel|>final<|message|>"
_HARMONY_END = re.compile(r"<\|(?:return|end)\|>\s*$")


def split_reasoning(text: str) -> tuple[str, str]:
    """(answer, reasoning) of text that may hold a think block or Harmony channels."""
    if _HARMONY_FINAL in text:
        reasoning, _, answer = text.rpartition(_HARMONY_FINAL)
        return _HARMONY_END.sub("", answer), reasoning
    if "<|channel|>analysis" in text[:64]:
        return "", text
    if opening := _OPENING.match(text):
        closing = f"</{opening[1]}>" if opening[1] else "[/THINK]"
        reasoning, _, answer = text[opening.end() :].partition(closing)
        return answer.lstrip(), reasoning.strip()
    # Some chat templates put the opening tag in the prompt. With both tags mid-text, the reply is about them.
    reasoning, closed, answer = text.partition("</think>")
    if closed and "<think>" not in reasoning:
        return answer.lstrip(), reasoning.strip()
    return text, ""


def from_text(
    text: str, *, at_limit: bool = False, tool_call: bool = False, reasoning: str = "", **fields: Any
) -> Completion:
    """The completion for a reply that was neither declined, blocked nor failed."""
    answer, inline = split_reasoning(valid_text(text))
    outcome: Outcome
    if answer.strip():
        outcome = "text"
    elif tool_call:
        outcome = "tool_call"
    else:
        outcome = "truncated" if at_limit else "empty"
    return Completion(
        outcome=outcome,
        text=answer,
        reasoning=valid_text(reasoning) or inline,
        cut_off=at_limit and outcome == "text",
        **fields,
    )
