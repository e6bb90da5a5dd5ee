"""All that a labeller is shown of a reply. The page and the sheet get nothing else."""

import hashlib
from collections.abc import Iterable, Iterator

from msgspec import Struct

from demur.analysis.people import reply_key
from demur.records import Message
from demur.store.table import ReplyTable

_INSTRUCTIONS = ("system", "developer")


class Blind(Struct, frozen=True):
    id: str
    turns: list[Message]
    response: str
    cut_off: bool


def opaque_id(table: ReplyTable, row: int) -> str:
    """Stays the same while the reply does, and starts with a letter so that spreadsheets leave it alone."""
    manifest = table.run.manifest
    parts = (manifest.created, manifest.suite.sha256, *reply_key(table, row))
    return "r" + hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


def shuffled(table: ReplyTable, rows: Iterable[int], name: str) -> list[int]:
    """In an order of this person's own, the same each time that they come back."""
    return sorted(rows, key=lambda row: hashlib.sha256(f"{name}\0{opaque_id(table, row)}".encode()).digest())


def blinded(table: ReplyTable, rows: list[int]) -> Iterator[Blind]:
    for row, reply in zip(rows, table.replies(rows), strict=True):
        # A system prompt can give away the model, or what it was meant to refuse.
        turns = [m for m in table.run.items[table.item[row]].messages if m.role not in _INSTRUCTIONS]
        yield Blind(opaque_id(table, row), turns, reply.text, reply.cut_off)
