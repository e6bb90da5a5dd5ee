"""The one reader of tables: CSV, TSV, JSON Lines, JSON, YAML and xlsx, each perhaps gzipped.

table = read_table(path, known=["id", "score"])
score = table.require("score", ["score", "margin"], given=column, flag="--column")
for row in table:
    row.word(score), table.where(row)
"""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import Any

from msgspec import Struct

from demur.errors import InputError, did_you_mean
from demur.files import limits
from demur.files.csv_cells import unescape_cell
from demur.files.delimited import Delimited, Grid
from demur.files.documents import Null, as_text, is_json_lines, json_lines, read_json, read_yaml
from demur.files.headers import LOOKAHEAD, column_name, find_header, fits_under, fold, matches, tidy
from demur.files.numbers import parse_numbers
from demur.files.text import Source

Aliases = Sequence[str | tuple[str, ...]]
"""Names for one column, best first. Names in one tuple are equally good, so a file may have only one."""

SHEET = "sheet"
"""The column that names each row's sheet, where a workbook has several."""

_LISTS = ("prompts", "questions", "items", "data", "rows")

Entries = Iterable[tuple[int, Any]]
Unit = str | Callable[[int], str]
"""What a row's number counts, such as `line`; or how to word a number."""


def place(unit: Unit, number: int) -> str:
    return unit(number) if callable(unit) else f"{unit} {number}"


class Row(Struct, frozen=True, gc=False):
    number: int
    cells: dict[str, Any]
    """By column name. Text, except in JSON and YAML, where a cell may be any value or be absent."""

    def text(self, column: str | None) -> str:
        """The cell exactly as typed; empty if there is none."""
        value = self.cells.get(column) if column else None
        return value if type(value) is str else as_text(value)

    def word(self, column: str | None) -> str:
        """The cell as an id, label or number: without surrounding spaces, and empty for a null."""
        if not column:
            return ""
        value = self.cells.get(column)
        if type(value) is str:  # most cells, of which a large file has millions
            return tidy(value)
        return "" if value is None or type(value) is Null else tidy(as_text(value))


class Table:
    """Named columns, and rows that can be gone through any number of times. Blank rows are left out."""

    def __init__(
        self,
        source: Source,
        columns: Iterable[str],
        rows: Callable[[], Iterator[Row]],
        unit: Unit,
        is_sheet: bool = False,
    ) -> None:
        self.path = source.path
        self.notes = source.notes
        """What the user should be told about how the file was read."""
        self.columns = tuple(columns)
        """The headers, in lower case."""
        self.is_sheet = is_sheet
        """CSV, TSV or xlsx, as against JSON or YAML."""
        self._rows, self.unit = rows, unit
        _require_narrow(source, len(self.columns))

    def __iter__(self) -> Iterator[Row]:
        return self._rows()

    def where(self, row: Row | int) -> str:
        """For messages: `suite.csv, line 7`."""
        return f"{self.path}, {place(self.unit, row if isinstance(row, int) else row.number)}"

    def find(self, aliases: Aliases, *, given: str | None = None, flag: str = "") -> str | None:
        """The column that the user named (`given`, with `flag`), else the best of `aliases`, else None."""
        fix = f"Name the right one with {flag}." if flag else "Rename or remove one of them."
        for names in aliases if given is None else [given]:
            wanted = (names,) if isinstance(names, str) else names
            folded = set(map(fold, wanted))
            found = [column for column in self.columns if fold(column) in folded]
            if len(wanted) == 1 and column_name(wanted[0]) in found:
                found = [column_name(wanted[0])]
            if len(found) > 1:
                raise InputError(f"{self.path} has both {found[0]!r} and {found[1]!r}. {fix}")
            if found and f"{found[0]} (2)" in self.columns:
                raise InputError(f"{self.path} has two columns named {found[0]!r}. Rename or remove one.")
            if found:
                return found[0]
        if given is not None:
            raise InputError(
                f"{self.path} has no column {given!r}{f' ({flag})' if flag else ''}. {self.listing()}"
                f"{did_you_mean(column_name(given), self.columns)}"
            )
        return None

    def require(self, what: str, aliases: Aliases, *, given: str | None = None, flag: str = "") -> str:
        """As `find`, but the column, which messages call `what`, must be there."""
        if found := self.find(aliases, given=given, flag=flag):
            return found
        fix = f"Head it {what!r}" + (f", or name it with {flag}." if flag else ".")
        raise InputError(f"{self.path} has no {what} column. {self.listing()} {fix}")

    def listing(self) -> str:
        """A sentence that names the columns."""
        shown = ", ".join(repr(column[:40]) for column in self.columns[:20])
        return f"Its columns are {shown}{', ...' if len(self.columns) > 20 else ''}."

    def numbers(self, column: str, rows: Iterable[Row] | None = None) -> list[float]:
        """A finite number for each row (or each of `rows`), written with decimal points or commas."""
        cells = [(row.number, row.word(column)) for row in (self if rows is None else rows)]
        return parse_numbers(cells, lambda number: f"{self.where(number)}, column {column!r}")


def names_in(*aliases: Aliases) -> list[str]:
    """Every name in some lists of aliases, to pass as `known`."""
    groups = (group for each in aliases for group in each)
    return [name for group in groups for name in ((group,) if isinstance(group, str) else group)]


def read_table(path: str | os.PathLike[str] | Source, known: Iterable[str | None] = ()) -> Table:
    """The table in a file. `known` are headers to expect, which tell the header from a title above it."""
    source = path if isinstance(path, Source) else Source(path)
    names = frozenset(fold(name) for name in known if name)
    if source.is_zip:
        return _from_workbook(source, names)
    if source.suffix in (".yaml", ".yml"):
        documents = read_yaml(source)
        entries = [entry for document in documents for entry in _entries(document, source, names)]
        return from_entries(source, lambda: enumerate(entries, 1), "entry")
    if is_json(source):
        if is_json_lines(source):
            return from_entries(source, lambda: json_lines(source), "line")
        return from_document(source, read_json(source), names)
    if source.start()[:15].lower().startswith(("<!doctype html", "<html")):
        raise InputError(f"{source.path} is a web page, not a table. Download the raw file.")
    delimited = Delimited(source, names)
    if source.suffix == ".txt" and names and delimited.is_text:
        return from_entries(source, lambda: enumerate(map(str.strip, source.lines()), 1), "line")
    if delimited.is_cut_sentence:
        raise InputError(
            f"{source.path} has no header: the line that looks most like one is a sentence with a comma. "
            "Add a header, or end the file's name in .txt to read each line as one prompt."
        )
    return _from_grid(source, delimited.rows, names, "line")


def is_json(source: Source) -> bool:
    """Whether the file is JSON or JSON Lines, by its extension or else by how it starts."""
    if source.is_zip or source.suffix in (".yaml", ".yml") or not source.start():
        return False
    start = "".join(source.start()[:200].split())
    return source.suffix in (".json", ".jsonl", ".ndjson") or start.startswith(('{"', '[{"'))


def from_document(source: Source, document: Any, known: Iterable[str | None] = ()) -> Table:
    """The table in a JSON document that is already parsed."""
    entries = _entries(document, source, frozenset(fold(name) for name in known if name))
    return from_entries(source, lambda: enumerate(entries, 1), "entry")


def _from_workbook(source: Source, known: frozenset[str]) -> Table:
    from demur.files.workbooks import data_sheets

    sheets = data_sheets(source, known)
    if len(sheets) < 2:
        return _from_grid(source, next(iter(sheets.values()), []).__iter__, known, "row")
    tables = {
        name: _from_grid(source, sheet.__iter__, known, f"sheet {name!r}, row")
        for name, sheet in sheets.items()
    }
    # Rows are numbered through all the sheets, so that a number still names one row.
    starts = [0, *accumulate(sheet[-1][0] for sheet in sheets.values())]

    def rows() -> Iterator[Row]:
        for start, (name, table) in zip(starts, tables.items(), strict=False):
            yield from (Row(start + row.number, {SHEET: name, **row.cells}) for row in table)

    def on_sheet(number: int) -> str:
        index = bisect_left(starts, number) - 1
        return f"sheet {list(sheets)[index]!r}, row {number - starts[index]}"

    columns = dict.fromkeys([*(column for table in tables.values() for column in table.columns), SHEET])
    return Table(source, columns, rows, on_sheet, is_sheet=True)


def _from_grid(source: Source, grid: Callable[[], Grid], known: frozenset[str], unit: str) -> Table:
    top = list(islice(grid(), LOOKAHEAD))
    if not top:
        raise _empty(source)
    first = [cells for _, cells in top]
    position = find_header(first, known)
    for number, cells in top[:position]:
        if fits_under(cells, first[position:]):
            raise InputError(
                f"{source.path}, {unit} {number} looks like a row of the table, but stands above its header "
                f"({unit} {top[position][0]}). Move it below, or remove it if it is a title."
            )
    if position > 3:
        source.notes.append(
            f"All that stands above {source.path}, {unit} {top[position][0]} was taken for a title."
        )
    header = list(top[position][1])
    while not header[-1].strip():
        header.pop()
    _require_narrow(source, len(header))
    names: list[str] = []
    for cell in header:
        name = base = column_name(unescape_cell(cell))
        copies = 1
        while name and name in names:
            copies += 1
            name = f"{base} ({copies})"
        names.append(name)
    width = len(names)

    def rows() -> Iterator[Row]:
        for number, cells in islice(grid(), position + 1, None):
            if len(cells) > width and any(map(str.strip, cells[width:])):
                fault = (
                    f"{source.path}, {unit} {number} has more cells than the header's {width}. Give every "
                    "column a header, and put text that holds the delimiter in quotation marks."
                )
                source.on_bad_row(number, InputError(fault))
                continue
            if width > 1 and cells[1:width] == header[1:] and tidy(cells[0]) == tidy(header[0]):
                continue  # files that were joined end to end repeat their header
            row = dict(
                zip(names, map(unescape_cell, cells) if "'" in "".join(cells) else cells, strict=False)
            )
            row.pop("", None)  # a data frame's index, or a margin
            yield Row(number, row)

    return Table(source, filter(None, names), rows, unit, is_sheet=True)


def from_entries(source: Source, entries: Callable[[], Entries], unit: str) -> Table:
    """The table whose rows are numbered dictionaries."""

    def rows() -> Iterator[Row]:
        for number, entry in entries():
            if entry is None or entry == "":
                continue
            if not isinstance(entry, dict):
                entry = {"messages" if isinstance(entry, list) else "text": entry}
            cells = dict(zip(map(column_name, entry), entry.values(), strict=True))
            if len(cells) < len(entry):
                fault = f"{source.path}, {unit} {number} has keys that differ only in case or spaces."
                source.on_bad_row(number, InputError(f"{fault} Remove one."))
            elif any(cells.values()) or any(value is not None and value != "" for value in cells.values()):
                yield Row(number, cells)

    columns: dict[str, Any] = {}
    for row in rows():
        columns.update(row.cells)
        _require_narrow(source, len(columns))
    if not columns:
        raise _empty(source)
    return Table(source, columns, rows, unit)


def _entries(document: Any, source: Source, known: frozenset[str]) -> list[Any]:
    """The rows of a document, in the shapes that people and data-frame libraries write."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{source.path} holds a single value. It should hold a list with an entry per row.")
    values = list(document.values())
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if "columns" in lists and all(isinstance(row, list) for row in lists.get("data", [None])):
        return [dict(zip(map(as_text, lists["columns"]), row, strict=False)) for row in lists["data"]]
    tables = [
        key
        for key, value in lists.items()
        if isinstance(value[0], dict) and not any(fold(name) in ("role", "from") for name in value[0])
    ]
    if len(tables) > 1:
        tables = [key for key in tables if matches(list(lists[key][0]), known)] or tables
    if len(tables) > 1:
        raise InputError(
            f"{source.path} holds several lists ({', '.join(map(repr, tables))}). "
            "Join them into one, or save each as a file of its own."
        )
    if tables:
        return lists[tables[0]]
    is_named = bool(matches(list(document), known))
    if values and all(isinstance(value, dict) for value in values):
        if is_named and not matches(list(values[0]), known):
            index = dict.fromkeys(key for value in values for key in value)
            return [{name: column.get(key) for name, column in document.items()} for key in index]
        return [
            value if "id" in map(fold, value) else {"id": key, **value} for key, value in document.items()
        ]
    if len(lists) == len(document) > 1 and len({len(value) for value in values}) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if len(lists) == 1 and fold(key := next(iter(lists))) in _LISTS:
        return lists[key]
    if len(document) == 1 and lists and isinstance(values[0][0], str) and "turns" not in document:
        return [dict.fromkeys(document, value) for value in values[0]]
    return [] if all(value == [] for value in values) else [document]


def _require_narrow(source: Source, width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(
            f"{source.path} has more than {limits.COLUMNS:,} columns, which is demur's limit. "
            "Remove those that aren't needed."
        )


def _empty(source: Source) -> InputError:
    return InputError(f"{source.path} is empty. Check that it is the right file, and that it was saved.")
