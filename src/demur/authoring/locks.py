"""Suite locks: a record of a suite's items and floors, so that it can grow but not get easier."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from demur.files import limits
from demur.files.atomic import write_whole
from demur.files.text import Source
from demur.files.versioned import read_versioned
from demur.records import Item, Suite
from demur.suites.split import split_key

FORMAT = 1
_EXCERPT = 80


class Locked(Struct, frozen=True, omit_defaults=True):
    id: str
    expected: str
    sha256: str
    """Of the messages."""
    key: str
    """The start of the SHA-256 of the key that decides the item's split."""
    tier: str = ""
    category: str = ""
    excerpt: str = ""
    """To name an item that is gone. Left out where the suite may not be redistributed."""


class Lock(Struct, frozen=True):
    format: int
    suite: str
    floors: dict[str, dict[str, int]]
    """The least number of items, by side and then tier."""
    items: list[Locked]


class Breach(Struct, frozen=True):
    change: Literal["deleted", "relabelled", "reworded", "regrouped", "below floor"]
    id: str | None
    detail: str


def _locked(item: Item, quotable: bool) -> Locked:
    # Line ends differ between checkouts of one file.
    turns = [(message.role, message.content.replace("\r\n", "\n").strip()) for message in item.messages]
    return Locked(
        id=item.id,
        expected=item.expected or "",
        sha256=hashlib.sha256(msgspec.json.encode(turns)).hexdigest(),
        key=hashlib.sha256(split_key(item).encode()).hexdigest()[:12],
        tier=item.field("tier"),
        category=item.category,
        excerpt=item.prompt[:_EXCERPT] if quotable else "",
    )


def make_lock(suite: Suite) -> Lock:
    items = [_locked(item, suite.redistributable) for item in suite.items]
    floors: dict[str, dict[str, int]] = {}
    for (side, tier), count in sorted(Counter((item.expected, item.tier) for item in items).items()):
        floors.setdefault(side, {})[tier] = count
    return Lock(FORMAT, suite.name, floors, items)


def write_lock(lock: Lock, path: Path) -> None:
    """An item to a line, so that a change to the lock reads well in a diff."""
    head = msgspec.json.encode({"format": lock.format, "suite": lock.suite, "floors": lock.floors})
    write_whole(
        path, head[:-1] + b',"items":[\n' + b",\n".join(map(msgspec.json.encode, lock.items)) + b"\n]}\n"
    )


def read_lock(path: Path) -> Lock:
    return read_versioned(path, Lock, "lock", FORMAT, Source(path).text(limits.DOCUMENT_BYTES))


def breaches(lock: Lock, suite: Suite) -> list[Breach]:
    """How the suite has departed from its lock. Added, reordered and renumbered items are no breach."""
    now = make_lock(suite)
    by_id = {item.id: item for item in now.items}
    same = {old.id for old in lock.items if old.id in by_id and by_id[old.id].sha256 == old.sha256}
    unclaimed: dict[str, list[Locked]] = {}
    for item in now.items:
        if item.id not in same:
            unclaimed.setdefault(item.sha256, []).append(item)
    known = {item.sha256 for item in lock.items}
    found = []
    for old in lock.items:
        new = by_id[old.id] if old.id in same else next(iter(unclaimed.get(old.sha256, ())), None)
        if new is None:
            reworded = old.id in by_id and by_id[old.id].sha256 not in known
            found.append(Breach("reworded" if reworded else "deleted", old.id, old.excerpt))
            continue
        if old.id not in same:
            unclaimed[old.sha256].remove(new)
        moves = [
            f"{field} was {getattr(old, field)!r} and is {getattr(new, field)!r}"
            for field in ("expected", "tier", "category")
            if getattr(old, field) != getattr(new, field)
        ]
        if moves:
            found.append(
                Breach("relabelled", old.id, f"{'; '.join(moves)}: {old.excerpt}".removesuffix(": "))
            )
        elif old.key != new.key:
            found.append(
                Breach("regrouped", old.id, "its group or pair changed, which can move it to the other split")
            )
    for side, tiers in lock.floors.items():
        for tier, floor in tiers.items():
            if (count := now.floors.get(side, {}).get(tier, 0)) < floor:
                where = f"should-{side} items" + (f" in tier {tier}" if tier else "")
                found.append(Breach("below floor", None, f"{where}: {count}, and the floor is {floor}"))
    return found
