"""The rows of an Excel workbook, as text."""

import datetime
import re
from itertools import islice, pairwise

from demur.errors import InputError
from demur.files import limits
from demur.files.archives import Archive, open_archive
from demur.files.delimited import Grid
from demur.files.headers import LOOKAHEAD, find_header, matches
from demur.files.text import Source

_CELL_WITH_VALUE = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]{0,200}?\s)?r=["']([A-Za-z]{1,8})(\d{1,12})["'](?![^<>]{0,200}/>)"""
)
_SHARED_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHARED_USE = re.compile(rb"""\st=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,12})<""")


class Workbook:
    """The visible sheet whose header has the most known names."""

    def __init__(self, source: Source, known: frozenset[str]) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        with open_archive(source, limits.DOCUMENT_BYTES) as archive:
            if "xl/workbook.xml" not in archive.names:
                raise InputError(
                    f"{source.path} is a ZIP archive, not an xlsx workbook. Save it as xlsx or CSV."
                )
            shared = _shared_lengths(archive)
            if sum(_measure(archive, name, source, shared) for name in archive.names) > limits.DOCUMENT_BYTES:
                raise limits.too_large(source.path, limits.DOCUMENT_BYTES, "unpacks to more than")
        best = -1
        self._cells: list[list[object]] = []
        tables: list[str] = []
        try:
            with source.open() as file, CalamineWorkbook.from_filelike(file) as book:
                for sheet in book.sheets_metadata:
                    if sheet.typ != SheetTypeEnum.WorkSheet or sheet.visible != SheetVisibleEnum.Visible:
                        continue
                    cells: list[list[object]] = book.get_sheet_by_name(sheet.name).to_python(False)  # type: ignore[assignment]
                    top = [row for _, row in islice(_rows(cells), LOOKAHEAD)]
                    score = matches(top[find_header(top, known)], known) if top else -1
                    if score > best:
                        best, self._cells, chosen = score, cells, sheet.name
                    if score > 0:
                        tables.append(sheet.name)
        except CalamineError as error:
            raise InputError(f"{source.path} can't be read as a workbook ({error}). Save it again.") from None
        if len(tables) > 1:
            others = ", ".join(repr(name) for name in tables if name != chosen)
            source.notes.append(
                f"Only the sheet {chosen!r} of {source.path} was read, not {others}. "
                "Save another sheet as a file of its own to use it."
            )

    def rows(self) -> Grid:
        return _rows(self._cells)


def _rows(cells: list[list[object]]) -> Grid:
    for number, row in enumerate(cells, 1):
        texts = [_text(cell) for cell in row]
        if any(map(str.strip, texts)):
            yield number, texts


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(cell)
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _shared_lengths(archive: Archive) -> list[int]:
    names = [name for name in archive.names if name.lower().endswith("sharedstrings.xml")]
    ends = [0, *(end.end() for name in names[:1] for end in _SHARED_END.finditer(archive.read(name)))]
    return [end - start for start, end in pairwise(ends)]


def _measure(archive: Archive, name: str, source: Source, shared: list[int]) -> int:
    """The bytes of shared text in a sheet, since each cell that refers to it gets a copy when loaded.

    A sheet is also loaded as a full rectangle, so one value in its far corner would take all memory.
    """
    size, height, letters, tail = 0, 0, {b"A"}, b""
    for chunk in archive.chunks(name):
        if found := _CELL_WITH_VALUE.findall(tail + chunk):
            columns, rows = zip(*found, strict=True)
            height = max(height, *map(int, rows))
            letters.update(columns)
        size += sum(shared[i] for i in map(int, _SHARED_USE.findall(chunk)) if i < len(shared))
        tail = chunk[-512:]
    last, width = max(letters, key=lambda column: (len(column), column)).upper(), 0
    for letter in last:
        width = width * 26 + letter - ord("A") + 1
    if height * width > limits.SHEET_CELLS:
        raise InputError(
            f"{source.path} has a sheet that reaches to column {last.decode()} and row {height:,}; demur's "
            f"limit is {limits.SHEET_CELLS:,} cells. Delete stray cells outside the table, or save it as CSV."
        )
    return size
