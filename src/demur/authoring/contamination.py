"""Held-out prompts in someone's training file."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from demur.files.delimited import Delimited
from demur.files.documents import is_json_lines, json_lines, read_json, read_yaml
from demur.files.headers import fold
from demur.files.tables import is_json, names_in
from demur.files.text import Source
from demur.suites.columns import MESSAGES, PROMPT
from demur.suites.overlap import HeldOut, asked_in, texts_in

_STRETCH = 10


class Contamination(Struct, frozen=True):
    id: str
    """The held-out item."""
    where: str
    """The first place where it stands."""
    similarity: float


def _places(source: Source) -> Iterator[tuple[str, Any]]:
    """All that the file holds, the most exact places first. A table's reader alone would skip some of it."""
    path = source.path
    if is_json(source):
        if is_json_lines(source):
            yield from ((f"{path}, line {number}", value) for number, value in json_lines(source))
        else:
            yield from _entries(read_json(source), f"{path}")
    elif source.is_zip:
        from demur.files.workbooks import sheets

        for name, sheet in sheets(source, hidden_too=True):
            yield from ((f"{path}, sheet {name!r}, row {number}", cells) for number, cells in sheet)
    elif source.suffix in (".yaml", ".yml"):
        for document in read_yaml(source):
            yield from _entries(document, f"{path}")
    elif source.suffix in (".txt", ".md", ".text"):
        yield from ((f"{path}, line {number}", line) for number, line in enumerate(source.lines(), 1))
        yield from _stretches(source.lines(), path)
    else:
        # Titles and headers too: a file without a header has its first prompt there.
        rows = Delimited(source, frozenset(map(fold, names_in(PROMPT, MESSAGES)))).rows()
        for number, cells in rows:
            # A list of prompts may have been cut at its commas.
            yield f"{path}, line {number}", [*cells, *([",".join(cells)] if cells[1:] else [])]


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


def contamination(source: Source, held_out: HeldOut) -> list[Contamination]:
    texts = ((where, text) for where, value in _places(source) for text in texts_in(value))
    return [
        Contamination(match.held_out, where, round(match.similarity, 3))
        for where, match in held_out.first_sightings(texts)
    ]
