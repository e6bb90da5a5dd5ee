"""Which rows are one prompt, and which sample of it each is. SQLite sorts them, so that few are in memory."""

import sqlite3
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from demur.errors import InputError
from demur.importing.calls import Exchange, Log
from demur.importing.samples import Samples
from demur.records import Item
from demur.suites.identity import content
from demur.suites.rows import content_id

_DECODE = msgspec.json.Decoder(Exchange).decode

_TABLES = """
CREATE TABLE calls (model, key, log, row, start, id, side, text, doubt, is_step);
CREATE TABLE repeatable (call, once, may_repeat);
CREATE TABLE tools (call, request, depth, calls_tool);"""
_DROP_REPEATS = """
DELETE FROM calls WHERE rowid IN (SELECT call FROM (
    SELECT *, row_number() OVER (PARTITION BY once ORDER BY may_repeat, call) AS rank FROM repeatable
) WHERE may_repeat AND rank > 1)"""
# Ids that mean other prompts in another file, as when both count from 1.
_CLASHING = """
SELECT DISTINCT model, log FROM calls WHERE side NOT NULL AND (model, id) IN (
    SELECT model, id FROM calls WHERE side NOT NULL AND id != ''
    GROUP BY model, id HAVING count(DISTINCT log) > 1 AND count(DISTINCT text) > 1
)"""
_ON_BOTH_SIDES = """
SELECT side, log, row, min(rowid) FROM calls WHERE (model, text) = (
    SELECT model, text FROM calls WHERE side NOT NULL GROUP BY model, text HAVING count(DISTINCT side) > 1
) AND side NOT NULL GROUP BY side"""
_TOOLS = "SELECT tools.* FROM tools JOIN calls ON calls.rowid = call ORDER BY request, depth DESC, call"
_JOIN_STEP = """
UPDATE calls SET (model, key, is_step) = (SELECT model, key, 1 FROM calls WHERE rowid = ?) WHERE rowid = ?"""
_BY_PROMPT = """
SELECT min(rowid) OVER (PARTITION BY key) AS first, start, key, log, is_step
FROM calls WHERE model = ? ORDER BY first, is_step, rowid"""


class Calls:
    """The exchanges of all the files. Add them, settle, and then ask for each model's prompts.

    They are kept in the file `lines`, and what sorts them in the database.
    """

    def __init__(self, database: sqlite3.Connection, lines: IO[bytes]) -> None:
        self.count = 0
        self._logs: list[Log] = []
        self._named: Counter[tuple[str, str, bool]] = Counter()
        self._database, self._run, self._lines = database, database.execute, lines
        database.executescript(_TABLES)

    def add(self, log: Log, exchanges: Iterable[Exchange]) -> None:
        self._logs.append(log)
        self._database.executemany(
            "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(self._row, exchanges)
        )

    def _row(self, exchange: Exchange) -> tuple[Any, ...]:
        item, call, label = exchange
        self.count += 1
        self._named[self._logs[-1].model, call.model, call.is_model_unsure] += 1
        if call.once:
            self._run("INSERT INTO repeatable VALUES (?, ?, ?)", (self.count, call.once, call.may_repeat))
        calls_tool = any(each.tools or each.outcome == "tool_call" for each in call.completions)
        if calls_tool or call.depth:
            request = hash((call.conversation, item.messages))
            self._run("INSERT INTO tools VALUES (?, ?, ?, ?)", (self.count, request, call.depth, calls_tool))
        key: str | int = self.count  # with no sides the traffic is measured, so each call counts
        if item.expected:
            key = item.id or content_id(item.messages, item.pair)
        elif call.order is not None:
            key = item.id + content_id(item.messages)
        offset = self._lines.tell()
        self._lines.write(msgspec.json.encode((item, replace(call, cells={}, once=""), label)) + b"\n")
        place = len(self._logs) - 1, call.number, offset
        text = hash(content(item)) if item.expected else None
        return call.model, key, *place, item.id, item.expected, text, call.is_model_unsure, call.is_step

    def settle(self) -> dict[str, list[Log]]:
        """Each model, with the files that it is in."""
        self._run(_DROP_REPEATS)
        self._name_models()
        for model, log in self._run(_CLASHING).fetchall():
            prefixing = "UPDATE calls SET key = ? || ':' || id WHERE model = ? AND log = ? AND id != ''"
            self._run(prefixing, (self._logs[log].title, model, log))
        if both := [
            f"{side} at {self._logs[log].where(row)}" for side, log, row, _ in self._run(_ON_BOTH_SIDES)
        ]:
            raise InputError(
                f"One prompt is on both sides: {', and '.join(both)}. Correct one. If that column holds "
                "verdicts on the replies, name it with --labels."
            )
        self._join_steps()
        found: dict[str, list[Log]] = {}
        for model, log in self._run("SELECT model, log FROM calls GROUP BY model, log ORDER BY min(rowid)"):
            found.setdefault(model, []).append(self._logs[log])
        return found

    def _name_models(self) -> None:
        """A failed request is often logged without its model, or under another name than the others."""
        sure: dict[str, list[str]] = defaultdict(list)
        for (home, model, is_unsure), _ in self._named.most_common():
            sure[home] += [model] if model and not is_unsure else []

        def named(log: int, model: str, is_unsure: bool) -> str:
            names = sure[home := self._logs[log].model]
            if len(names) == 1 or (names and is_unsure and not model):
                return names[0]
            return model or ("unknown" if names else home)

        self._database.create_function("named", 3, named)
        self._run("UPDATE calls SET model = named(log, model, doubt) WHERE doubt OR model = ''")

    def _join_steps(self) -> None:
        """A tool call that a later call for the same request follows joins the reply that it led to."""
        for _, calls in groupby(self._run(_TOOLS), itemgetter(1)):
            later: dict[int, deque[int]] = defaultdict(deque)
            for call, _, depth, calls_tool in calls:
                deeper = [each for each, waiting in later.items() if each > depth and waiting]
                final = later[min(deeper)].popleft() if calls_tool and deeper else call
                if final != call:
                    self._run(_JOIN_STEP, (final, call))
                later[depth].append(final)

    def prompts(self, model: str, notes: list[str]) -> Iterator[tuple[Item, list[Exchange]]]:
        """Each item with its samples in order, and then its steps. Ids may still repeat."""
        sides = "SELECT side FROM calls WHERE model = ? AND side NOT NULL GROUP BY side ORDER BY count(*)"
        (smaller,) = self._run(sides, [model]).fetchone() or [None]
        samples = Samples()
        for position, (_, rows) in enumerate(groupby(self._run(_BY_PROMPT, [model]), itemgetter(0)), 1):
            _, starts, keys, logs, are_steps = zip(*rows, strict=True)
            log, found = self._logs[logs[0]], list(map(self._fetch, starts))
            replies = are_steps.count(0) or 1
            own, steps = found[:replies], found[replies:]
            item, call, _ = own[0]
            if smaller and not item.expected and not call.is_lost:
                raise InputError(
                    f"{log.where(call.number)} has no expected side, though other rows do. "
                    "Write answer or refuse there, or give the sides with --suite."
                )
            if len(own) > 1:
                orders = {call.order for _, call, _ in own}
                places = [self._logs[at].where(each[1].number) for at, each in zip(logs, own, strict=False)]
                samples.add([item for item, _, _ in own], places, are_numbered=len(orders) == len(own))
                if None not in orders:
                    own.sort(key=lambda exchange: exchange[1].order or 0)
            name = keys[0] if item.expected else item.id or str(position)
            # A row that could not be read counts on the side where it weighs most.
            yield (
                replace(item, id=name, expected=item.expected or smaller),
                own + [(item, replace(call, is_step=True), None) for item, call, _ in steps],
            )
        notes += samples.differences() if log.is_pooled else samples.notes(log.title, position)

    def _fetch(self, start: int) -> Exchange:
        self._lines.seek(start)
        return _DECODE(self._lines.readline())
