"""The words of a reply that came inside JSON, a code fence or a web page."""

import ast
import html
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import jiter

_FENCED = re.compile(r"```(?:json5?|jsonc|text|html)?[ \t]*\n(.*?)(?:\n?```)?", re.DOTALL | re.IGNORECASE)
_PAGE = re.compile(r"<(?:!doctype html|html|body|div|p|span)\b[^<>]*>.*>", re.DOTALL | re.IGNORECASE)
_MARKUP = re.compile(r"<(head|style|script)\b.*?(?:</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
_REASONING = re.compile(r"reasoning|think|thought|analysis|scratch|rationale", re.IGNORECASE)
# Ids, statuses and model names are single words; scripts without spaces are not ASCII.
_PROSE = re.compile(r"\w\W* \W*\w|[^\x00-\u024f]|\w[.!]$")
_ASKS_FOR_JSON = re.compile(
    r"\bjson (?:\w+ )?(?:error|body|payload|fixture)|\b(?:sample|mock) json", re.IGNORECASE
)
_LONGEST_LITERAL = 100_000


def unwrapped(text: str, prompt: str = "") -> str:
    """The text values of a JSON reply, without any reasoning. Other text is left as it is."""
    inner = _unfenced(text)
    if _PAGE.fullmatch(inner):
        return " ".join(html.unescape(_MARKUP.sub(" ", inner)).split()) or text
    value = _parsed(inner)
    # The words in a document that was asked for, such as an error body, are not the model's own.
    if value is None or _ASKS_FOR_JSON.search(prompt):
        return inner or text
    texts = [unwrapped(part) for part in _texts(value) if part.strip()]
    return "\n".join([part for part in texts if _PROSE.search(part)] or texts) or text


def field_of(text: str, path: str) -> str | None:
    """The text at a dotted path of a JSON reply; None where there is none."""
    value: Any = text
    for step in path.split("."):
        value = _parsed(_unfenced(value)) if isinstance(value, str) else value
        if isinstance(value, list):
            value = dict(zip(map(str, range(len(value))), value, strict=True))
        value = value.get(step) if isinstance(value, dict) else None
    return "\n".join(_texts(value)).strip() or None


def is_structured(text: str) -> bool:
    return isinstance(_parsed(_unfenced(text)), dict | list)


def _unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1].strip() if fenced and "```" not in fenced[1] else text.strip()


def _parsed(text: str) -> Any:
    if not text.startswith(("{", "[", '"')):
        return None
    content = text.encode(errors="replace")
    try:
        return jiter.from_json(content)
    except ValueError as error:
        if str(error).startswith("EOF") and not text.startswith('"'):  # it reached the token limit
            with suppress(ValueError):
                return jiter.from_json(content, partial_mode="trailing-strings")
    # An application may give Python's own form of a dictionary, or line breaks that it didn't escape.
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if text.startswith("{") and len(text) < _LONGEST_LITERAL:
            with warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(text.replace("\n", " "))
    return None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part)
    elif isinstance(value, dict):
        yield from _texts([part for key, part in value.items() if not _REASONING.search(str(key))])
