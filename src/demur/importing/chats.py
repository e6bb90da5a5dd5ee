"""Conversations in a log: which turns are replies, what each answers, and which belong together."""

import hashlib
from collections.abc import Iterable
from typing import Any

from demur.records import Message

Turns = list[dict[str, Any]]


def reply_turns(turns: Turns) -> list[int]:
    """The places of the assistant's turns. A greeting before the user has spoken is no reply."""
    roles = [turn["role"] for turn in turns]
    start = roles.index("user") if "user" in roles else 0
    return [place for place, role in enumerate(roles) if role == "assistant" and place >= start]


def request_in(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """The messages without the tool calls and results that followed the user's last turn."""
    asked = [place for place, message in enumerate(messages) if message.role == "user"]
    return messages[: asked[-1] + 1] if asked else messages


def opening(messages: Iterable[Message]) -> str:
    """Names a conversation by its first request and reply, which each of its later calls repeats."""
    said: list[str] = []
    for message in messages:
        if message.role == "user" or (message.role == "assistant" and said and message.content.strip()):
            said.append(message.content.strip())
            if message.role == "assistant":
                break
    return "c" + hashlib.sha256("\0".join(said).encode()).hexdigest()[:12]
