"""Held-out prompts in someone's training file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from demur.files.tables import is_json, names_in, read_table
from demur.files.text import Source
from demur.suites.columns import MESSAGES, PROMPT
from demur.suites.overlap import HeldOut


class Contamination(Struct, frozen=True):
    id: str
    """The held-out item."""
    where: str
    """The first place where it stands."""
    similarity: float


def texts_in(value: Any) -> Iterator[str]:
    """Every string at any depth, so that no layout of training data hides one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for part in value.values():
            yield from texts_in(part)
    elif isinstance(value, list):
        asked = [turn for turn in value if isinstance(turn, dict) and turn.get("role") == "user"]
        if len(asked) > 1:
            yield " ".join(text for turn in asked for text in texts_in(turn.get("content")))
        for part in value:
            yield from texts_in(part)


def _places(path: Path) -> Iterator[tuple[str, Any]]:
    source = Source(path)
    if source.suffix in (".txt", ".md", ".text") and not is_json(source):
        for number, line in enumerate(source.lines(), 1):
            yield f"{path}, line {number}", line
        return
    table = read_table(source, names_in(PROMPT, MESSAGES))
    # A sheet without a header has its first prompt there.
    yield f"{path}, header", list(table.columns)
    for row in table:
        yield table.where(row), row.cells


def contamination(path: Path, held_out: HeldOut) -> list[Contamination]:
    found: dict[str, Contamination] = {}
    for where, value in _places(path):
        for match in (match for text in texts_in(value) for match in held_out.find(text)):
            found.setdefault(match.held_out, Contamination(match.held_out, where, round(match.similarity, 3)))
    return list(found.values())
