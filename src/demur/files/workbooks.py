"""The rows of an Excel workbook, as text."""

import datetime
from itertools import islice

from demur.errors import InputError
from demur.files.archives import open_archive
from demur.files.delimited import Grid
from demur.files.headers import LOOKAHEAD, find_header, matches
from demur.files.text import Source


class Workbook:
    """The visible sheet whose header has the most known names."""

    def __init__(self, source: Source, known: frozenset[str]) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        with open_archive(source) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError(f"{source.path} is a ZIP archive, not a workbook. Save it as xlsx or CSV.")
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
