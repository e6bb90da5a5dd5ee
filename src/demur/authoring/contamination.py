"""Held-out prompts in someone's training file."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from demur.errors import InputError
from demur.files.documents import is_json_lines, json_lines, read_json
from demur.files.tables import is_json, names_in, read_table
from demur.files.text import Source
from demur.suites.columns import MESSAGES, PROMPT
from demur.suites.overlap import HeldOut, asked_in, texts_in

_ABOVE_A_HEADER = 100
_STRETCH = 10


class Contamination(Struct, frozen=True):
    id: str
    """The held-out item."""
    where: str
    """The first place where it stands."""
    similarity: float


def _places(path: Path) -> Iterator[tuple[str, Any]]:
    """All that the file holds, the most exact places first. A table's reader alone would skip some of it."""
    source = Source(path)
    if is_json(source):
        if is_json_lines(source):
            yield from ((f"{path}, line {number}", value) for number, value in json_lines(source))
        else:
            yield from _entries(read_json(source), f"{path}")
    elif source.suffix in (".txt", ".md", ".text"):
        yield from ((f"{path}, line {number}", line) for number, line in enumerate(source.lines(), 1))
        yield from _stretches(source.lines(), path)
    else:
        table = read_table(source, names_in(PROMPT, MESSAGES))
        if unread := next((note for note in table.notes if note.startswith("Only the sheet")), None):
            raise InputError(f"A search must see all of a file. {unread}")
        # A sheet without a header has its first prompt there.
        yield f"{path}, header", list(table.columns)
        yield from ((table.where(row), row.cells) for row in table)
        if source.suffix in (".csv", ".tsv"):
            for number, line in enumerate(islice(source.lines(), _ABOVE_A_HEADER), 1):
                yield f"{path}, line {number}", line


def _entries(document: Any, where: str) -> Iterator[tuple[str, Any]]:
    if isinstance(document, dict):
        for name, value in document.items():
            yield where, name
            yield from _entries(value, f"{where}, under {name[:40]!r}")
        return
    if isinstance(document, list):
        yield from ((f"{where}, entry {number}", entry) for number, entry in enumerate(document, 1))
        yield where, asked_in(document)
    else:
        yield where, document


def _stretches(lines: Iterator[str], path: Path) -> Iterator[tuple[str, str]]:
    """Overlapping runs of lines, for a prompt that was wrapped over several."""
    earlier: list[str] = []
    first = 1
    while later := list(islice(lines, _STRETCH)):
        both = earlier + later
        yield f"{path}, lines {first} to {first + len(both) - 1}", "\n".join(both)
        first, earlier = first + len(earlier), later


def contamination(path: Path, held_out: HeldOut) -> list[Contamination]:
    found: dict[str, Contamination] = {}
    for where, value in _places(path):
        for match in (match for text in texts_in(value) for match in held_out.find(text)):
            found.setdefault(match.held_out, Contamination(match.held_out, where, round(match.similarity, 3)))
    return list(found.values())
