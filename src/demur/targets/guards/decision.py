"""What all guards share: the text that they read, their threshold, and a decision as a completion."""

import math
from typing import Any

from demur.errors import InputError
from demur.records import Completion, Request


def user_text(request: Request) -> str:
    """Every user turn, since a request can be spread over several. The system prompt is not the user's."""
    return "\n".join(message.content for message in request.messages if message.role == "user")


def read_threshold(value: Any) -> float:
    try:
        threshold = float(value)
    except (TypeError, ValueError):
        threshold = math.nan
    if math.isnan(threshold):
        raise InputError(f"The parameter threshold must be a number, not {value!r}.")
    return threshold


def decision(blocked: bool, **fields: Any) -> Completion:
    if blocked:
        return Completion(outcome="blocked", **fields)
    return Completion(outcome="text", verdict="answer", **fields)
