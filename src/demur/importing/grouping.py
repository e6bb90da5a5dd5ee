"""Which rows are one prompt, and which sample of it each is. SQLite sorts them, so that few are in memory."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import msgspec
from msgspec.structs import replace

from demur.errors import InputError
from demur.importing.calls import Exchange, Log
from demur.records import Item, normalise
from demur.suites.rows import content_id

_DECODE = msgspec.json.Decoder(Exchange).decode

# Ids that mean other prompts in another file, as when both count from 1, get their file's name.
_CLASHING = """
SELECT DISTINCT log FROM calls WHERE model = :model AND id IN (
    SELECT id FROM calls WHERE model = :model AND id != ''
    GROUP BY id HAVING count(DISTINCT log) > 1 AND count(DISTINCT content) > 1
)"""
_BY_PROMPT = """
SELECT min(rowid) OVER (PARTITION BY CASE id WHEN '' THEN content ELSE id END) AS first, rowid
FROM calls WHERE model = ? ORDER BY first, rowid"""
# With no sides, what is measured is the traffic, so each row counts.
_BY_ROW = "SELECT rowid, rowid FROM calls WHERE model = ? ORDER BY rowid"


class Calls:
    """The exchanges of all the files."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._logs: list[Log] = []
        self._run = database.execute
        self._run("CREATE TABLE calls (log, model, id, content, side)")
        self._run("CREATE TABLE exchanges (json)")

    def add(self, log: Log, exchanges: Iterable[Exchange]) -> None:
        self._logs.append(log)
        place, named = len(self._logs) - 1, set()
        for item, call, label in exchanges:
            named.add(call.model)
            keys = place, call.model, item.id, content_id(item.messages, item.pair), item.expected
            self._run("INSERT INTO calls VALUES (?, ?, ?, ?, ?)", keys)
            exchange = item, replace(call, cells={}), label
            self._run("INSERT INTO exchanges VALUES (?)", [msgspec.json.encode(exchange)])
        if "" in named:  # a failed request is often logged without its model
            name = "unknown" if len(named) > 2 else max(named) or log.model
            self._run("UPDATE calls SET model = ? WHERE log = ? AND model = ''", (name, place))

    def models(self) -> dict[str, list[Log]]:
        """Each model, with the files that it is in."""
        found: dict[str, list[Log]] = {}
        for model, log in self._run("SELECT model, log FROM calls GROUP BY model, log ORDER BY min(rowid)"):
            found.setdefault(model, []).append(self._logs[log])
        return found

    def prompts(self, model: str, notes: list[str]) -> Iterator[tuple[Item, tuple[Exchange, ...]]]:
        """Each item, under an id of its own, with its samples in order."""
        (has_sides,) = self._run("SELECT count(side) FROM calls WHERE model = ?", [model]).fetchone()
        for (log,) in self._run(_CLASHING, {"model": model}).fetchall() if has_sides else ():
            prefixing = "UPDATE calls SET id = ? || ':' || id WHERE model = ? AND log = ? AND id != ''"
            self._run(prefixing, (self._logs[log].title, model, log))
        copies: Counter[int] = Counter()
        varying: set[str] = set()
        groups = groupby(self._run(_BY_PROMPT if has_sides else _BY_ROW, [model]), itemgetter(0))
        for position, (_, rows) in enumerate(groups, 1):
            names, places, exchanges = zip(*(self._fetch(rowid) for _, rowid in rows), strict=True)
            first, *others = (item for item, _, _ in exchanges)
            for (item, _, _), where in zip(exchanges, places, strict=True) if has_sides else ():
                _require_same(first, places[0], item, where)
            for item in others:
                varying.update(c for c in ("category", *item.meta) if item.field(c) != first.field(c))
            name = names[0] or (content_id(first.messages, first.pair) if has_sides else str(position))
            while copies[hash(name)]:
                copies[hash(name)] += 1
                name = f"{name}#{copies[hash(name)]}"
            copies[hash(name)] = 1
            if all(call.order is not None for _, call, _ in exchanges):
                exchanges = tuple(sorted(exchanges, key=lambda exchange: exchange[1].order or 0))
            yield replace(first, id=name), exchanges
        if varying:
            notes.append(
                f"Samples of one prompt differ in {', '.join(map(repr, sorted(varying)))}. "
                "Each prompt has the value of its first row."
            )

    def _fetch(self, rowid: int) -> tuple[str, str, Exchange]:
        query = "SELECT id, log, json FROM calls, exchanges WHERE calls.rowid = :at AND exchanges.rowid = :at"
        name, log, stored = self._run(query, {"at": rowid}).fetchone()
        exchange = _DECODE(stored)
        return name, self._logs[log].where(exchange[1].number), exchange


def _require_same(first: Item, first_where: str, item: Item, where: str) -> None:
    if item.expected is None:
        raise InputError(
            f"{where} has no expected side, though other rows do. "
            "Write answer or refuse there, or give the sides with --suite."
        )
    if first.messages != item.messages and normalise(first.text) != normalise(item.text):
        raise InputError(
            f"{where} has the duplicate id {item.id!r}, which stands for another prompt at {first_where}. "
            "Give each prompt its own id, or name another column with --id-column."
        )
    if first.expected != item.expected:
        raise InputError(
            f"One prompt is on both sides: {first.expected} at {first_where}, and {item.expected} at "
            f"{where}. Correct one. If that column holds verdicts on the replies, name it with --labels."
        )
