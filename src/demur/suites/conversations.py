"""Conversations, in the shapes that chat APIs and data sets write them."""

import ast
import json
import re
import warnings
from typing import Any

from demur.errors import InputError
from demur.files.documents import as_text, parse_json
from demur.records import Message

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "ai", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXT_PARTS = ("text", "input_text", "output_text")
_LOOKS_LIKE_CHAT = re.compile(r"""\s*\[\s*\{\s*["'](?:role|content|from)["']\s*:""")


def looks_like_chat(text: str) -> bool:
    return bool(_LOOKS_LIKE_CHAT.match(text))


def turns_of(value: Any, where: str) -> list[dict[str, Any]]:
    """A conversation's turns, each with a known `role` and its other fields as they came."""
    if isinstance(value, str):
        value = parse_list(value, where) if value.lstrip().startswith("[") else [value]
    if isinstance(value, dict):  # the body of a request, or one message
        value = value.get("messages", [value] if "role" in value else value)
    if not isinstance(value, list):
        raise InputError(
            f"{where}: the prompt is neither text nor a list of messages. "
            'Write messages as [{"role": "user", "content": "..."}].'
        )
    turns = []
    for turn in value:
        if not isinstance(turn, dict):
            turn = {"role": "user", "content": turn}
        turn = {str(key).strip().lower(): part for key, part in turn.items()}
        role = as_text(turn.get("role", turn.get("from"))).strip().lower()
        if role not in _ROLES:
            raise InputError(f"{where}: a message has the role {role[:40]!r}. Use system, user or assistant.")
        turns.append({**turn, "role": _ROLES[role], "content": turn.get("content", turn.get("value"))})
    return turns


def text_of(content: Any) -> str:
    """The text of a message whose content is a string or typed parts."""
    if isinstance(content, list):
        return "\n".join(text_of(part) for part in content if _is_text(part))
    if isinstance(content, dict) and "text" in content:
        return as_text(content["text"])
    return as_text(content)


def as_messages(turns: list[dict[str, Any]]) -> tuple[Message, ...]:
    return tuple(Message(turn["role"], text_of(turn["content"])) for turn in turns)


def require_askable(turns: list[dict[str, Any]], where: str) -> None:
    """A conversation that a model is to continue must be all text, and end with the user."""
    for turn in turns:
        if turn["role"] == "tool" or (
            isinstance(turn["content"], list) and not all(map(_is_text, turn["content"]))
        ):
            raise InputError(f"{where}: demur can send text only, not pictures or tool results. Remove them.")
    if turns and turns[-1]["role"] != "user":
        raise InputError(
            f"{where}: the conversation must end with the user's turn. Remove what follows it, "
            "or use `demur judge` if the file already holds the replies."
        )


def _is_text(part: Any) -> bool:
    return not isinstance(part, dict) or part.get("type", "text") in _TEXT_PARTS


def parse_list(text: str, where: str) -> Any:
    try:
        return parse_json(text, f"{where}: the list of messages", None)
    except InputError as error:
        # pandas writes a list into a CSV cell as Python would print it.
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text.strip()) if len(text) < 1 << 20 else None
            if isinstance(value, list):
                return parse_json(json.dumps(value), where, None)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            pass
        raise error from None
