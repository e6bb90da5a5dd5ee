"""OpenTelemetry's JSON as a flat record for each span, with what its events and its parents add to it."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from typing import Any

from msgspec import Struct, field

from demur.files.documents import as_text, to_json
from demur.importing.calls import Log, shaped

Record = dict[str, Any]

_FAILED = (2, "STATUS_CODE_ERROR")
# What a parent's attributes of these kinds say is its own, and not so of its children.
_OWN = ("gen_ai.", "llm.", "input.", "output.", "openinference.", "error.", "exception.", "traceloop.entity.")
_SHARED = ("gen_ai.conversation.", "gen_ai.agent.")
_OPERATION = "gen_ai.operation.name"
_WITH_MESSAGES = re.compile(
    r"gen_ai\.(\w+\.message|choice|content\.(prompt|completion)|.*operation\.details)"
)
_GENERATIONS = 100


class _Attribute(Struct):
    key: str
    value: Any = None


class _Entry(Struct, rename="camel"):
    """A span, a log record, or an event of a span."""

    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str = ""
    name: str = ""
    event_name: str = ""
    start_time_unix_nano: int = 0
    time_unix_nano: int = 0
    observed_time_unix_nano: int = 0
    attributes: list[_Attribute] = []
    status: dict[str, Any] = {}
    body: Any = None
    events: list["_Entry"] = []


class _Scope(Struct, rename="camel"):
    spans: list[_Entry] = []
    log_records: list[_Entry] = []


class _Resource(Struct, rename="camel"):
    resource: _Entry = field(default_factory=_Entry)
    scope_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []


class _Batch(Struct, rename="camel"):
    resource_spans: list[_Resource] = []
    resource_logs: list[_Resource] = []


def recognise(record: Record) -> bool:
    return bool(record.keys() & {"resourceSpans", "resourceLogs", "resourceMetrics"})


@contextmanager
def gather(logs: list[Log]) -> Iterator[sqlite3.Connection]:
    """Every span and event. Those of one call may be far apart, in any order, and in several files."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE spans (id PRIMARY KEY, parent, log, line, record)")
        database.execute("CREATE TABLE events (span, told, UNIQUE (span, told))")
        for log in logs:
            for number, raw in log.records():
                with log.row(number):
                    batch = shaped(raw, _Batch, log.where(number), "OpenTelemetry")
                    _store(database, batch, str(log.source.path), number)
                log.reached(number)
        database.execute("CREATE INDEX files ON spans (log)")
        yield database


def _store(database: sqlite3.Connection, batch: _Batch, log: str, line: int) -> None:
    places = count()

    def add(entry: _Entry, record: Record, conflict: str) -> str:
        key = entry.trace_id + entry.span_id if entry.span_id else f"{log}:{line}:{next(places)}"
        start = entry.start_time_unix_nano or entry.time_unix_nano or entry.observed_time_unix_nano
        stored = to_json(record | {"span.id": key, "span.start": start or None})
        row = key, entry.trace_id + entry.parent_span_id, log, line, stored
        database.execute(f"INSERT OR {conflict} INTO spans VALUES (?, ?, ?, ?, ?)", row)
        return key

    for resource in (*batch.resource_spans, *batch.resource_logs):
        shared = _attributes(resource.resource)
        events: list[tuple[str, _Entry]] = []
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            record = shared | _attributes(span)
            if span.status.get("code") in _FAILED:
                record["span.error"] = span.status.get("message") or record.get("error.type") or "it failed"
            key = add(span, record, "REPLACE")
            events += [(key, event) for event in span.events if _name(event)]
        for event in (each for scope in resource.scope_logs for each in scope.log_records if _name(each)):
            # It stands for its span, should the export lack that.
            operation = {_OPERATION: _attributes(event).get(_OPERATION, "chat")}
            events.append((add(event, shared | operation, "IGNORE"), event))
        for place, (key, event) in enumerate(events):
            told = to_json([place, _name(event), _attributes(event), _value(event.body)])
            database.execute("INSERT OR IGNORE INTO events VALUES (?, ?)", (key, told))


def _name(event: _Entry) -> str:
    """Empty unless the event holds messages."""
    name = event.event_name or event.name or as_text(_attributes(event).get("event.name"))
    return name if _WITH_MESSAGES.fullmatch(name) else ""


def spans(
    log: Log, database: sqlite3.Connection, is_chat: Callable[[Record], bool]
) -> Iterator[tuple[int, Record]]:
    """The chat spans in one file. One inside another is the same call, as a second library saw it."""
    query = "SELECT line, parent, record FROM spans WHERE log = ? ORDER BY rowid"
    for line, parent, stored in database.execute(query, [str(log.source.path)]):
        record = json.loads(stored)
        if not is_chat(record):
            continue
        parents = list(_ancestors(database, parent))
        if not any(map(is_chat, parents)):
            shared = {
                name: value
                for each in reversed(parents)
                for name, value in each.items()
                if name.startswith(_SHARED) or not name.startswith((*_OWN, "span."))
            }
            yield line, shared | _told(database, record["span.id"]) | record


def _ancestors(database: sqlite3.Connection, key: str) -> Iterator[Record]:
    for _ in range(_GENERATIONS):
        if not (found := database.execute("SELECT parent, record FROM spans WHERE id = ?", [key]).fetchone()):
            return
        key = found[0]
        yield json.loads(found[1])


def _told(database: sqlite3.Connection, key: str) -> Record:
    """What a span's events say, as the attributes that would have said it."""
    told: Record = {}
    for (stored,) in database.execute("SELECT told FROM events WHERE span = ? ORDER BY rowid", [key]):
        _, name, attributes, body = json.loads(stored)
        body = body if isinstance(body, dict) else attributes
        if name == "gen_ai.choice":
            told.setdefault("gen_ai.output.messages", []).append({"role": "assistant", **body})
        elif name.endswith(".message"):
            told.setdefault("gen_ai.input.messages", []).append({"role": name.split(".")[1], **body})
        else:
            told |= attributes
    return told


def _attributes(entry: _Entry) -> Record:
    return {attribute.key: _value(attribute.value) for attribute in entry.attributes}


def _value(typed: Any) -> Any:
    kind, value = next(iter(typed.items())) if isinstance(typed, dict) and typed else ("", None)
    parts = value.get("values") if isinstance(value, dict) else None
    parts = [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
    if kind == "arrayValue":
        return list(map(_value, parts))
    if kind == "kvlistValue":
        return {as_text(part.get("key")): _value(part.get("value")) for part in parts}
    return value
