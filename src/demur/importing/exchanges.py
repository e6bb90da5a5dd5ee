"""What every reader gives: prompts with their replies, before they are grouped into runs."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from demur.errors import InputError
from demur.files.documents import as_text
from demur.files.headers import column_name
from demur.files.tables import Table, from_entries
from demur.files.text import Source
from demur.importing.labels import LabelColumn
from demur.options.groups import Columns
from demur.records import Completion, Item, Label, Side
from demur.suites.layouts import Layout
from demur.suites.rows import ItemReader

T = TypeVar("T")


class Options(Struct, frozen=True):
    columns: Columns
    labels: str | None
    side: Side | None
    joined: bool


class Exchange(Struct, gc=False):
    """One reply to one prompt. The item's id is empty where the file gives none."""

    item: Item
    completion: Completion
    row: int
    model: str = ""
    order: int | None = None
    """The file's own number for this sample of its prompt."""
    temperature: float | None = None
    seed: int | None = None
    label: Label | None = None


class Log(Struct):
    """The exchanges of one file."""

    table: Table
    exchanges: list[Exchange]
    layout: Layout
    has_prompts: bool = True

    @property
    def path(self) -> Path:
        return self.table.path


class Entry(Struct, kw_only=True):
    """A prompt in another tool's log."""

    number: int
    prompt: Any
    """Text, or a list of messages."""
    completions: list[Completion]
    metadata: Mapping[str, Any] = {}
    id: Any = None
    model: str = ""
    order: int | None = None
    temperature: Any = None
    seed: Any = None


def log_of(source: Source, entries: Iterable[Entry], unit: str, options: Options) -> Log:
    """Reads the entries' metadata as a table, so that sides and categories are found as in any suite."""
    listed = {entry.number: entry for entry in entries}
    if not listed:
        raise InputError(f"{source.path} holds no replies. Check that the run that wrote it got that far.")
    cells = [(number, _cells(entry)) for number, entry in listed.items()]
    table = from_entries(source, lambda: cells, unit)
    columns = options.columns
    labels = LabelColumn(table, options.labels, columns.refuse_value) if options.labels else None
    model = table.find((), given=columns.model, flag="--model-column")
    taken = {model, labels.column if labels else None, "messages"}
    reader = ItemReader(table, columns, options.side, taken, joined=options.joined)
    exchanges = []
    for row in table:
        entry, item = listed[row.number], reader.item(row, reader.turns(row))
        settings = entry.order, real_number(entry.temperature), whole_number(entry.seed)
        label = labels.label(row) if labels else None
        exchanges += [
            Exchange(item, completion, row.number, row.word(model) or entry.model, *settings, label)
            for completion in entry.completions
        ]
    return Log(table, exchanges, reader.layout)


def _cells(entry: Entry) -> dict[str, Any]:
    cells = {column_name(key): value for key, value in entry.metadata.items()}
    if entry.id is not None:
        if "id" in cells:
            cells["id (metadata)"] = cells["id"]
        cells["id"] = entry.id
    is_chat = isinstance(entry.prompt, list) and entry.prompt
    return cells | {"messages": entry.prompt if is_chat else [as_text(entry.prompt or "")]}


def shaped(value: Any, shape: type[T], where: object, tool: str) -> T:
    """A part of a log as the type that its tool writes."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{where} is not as {tool} writes it: {error}. Export it again, or as a table of replies."
        ) from None


def real_number(value: Any) -> float | None:
    try:
        number = float(as_text(value).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def whole_number(value: Any) -> int | None:
    digits = as_text(value).strip().removesuffix(".0")
    is_whole = digits.removeprefix("-").isdecimal() and len(digits) <= 19
    return int(digits) if is_whole and abs(int(digits)) < 2**63 else None
