"""The sheets of an Excel workbook, as text."""

import datetime
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from demur.errors import InputError
from demur.files.archives import open_archive
from demur.files.headers import LOOKAHEAD, find_header, fits_under, fold, is_prose
from demur.files.text import Source

Sheet = list[tuple[int, list[str]]]
"""The rows that are not blank, each with its number."""


def sheets(source: Source, hidden_too: bool = False) -> Iterator[tuple[str, Sheet]]:
    """Each sheet that holds anything, with its name."""
    with open_archive(source) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{source.path} is a ZIP archive, not a workbook. Save it as xlsx or CSV.")
    try:
        with source.open() as file, CalamineWorkbook.from_filelike(file) as book:
            for sheet in book.sheets_metadata:
                is_wanted = hidden_too or sheet.visible == SheetVisibleEnum.Visible
                if sheet.typ == SheetTypeEnum.WorkSheet and is_wanted:
                    cells = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                    used = ((number, row) for number, row in enumerate(cells, 1) if row.count("") < len(row))
                    rows = ((number, list(map(_text, row))) for number, row in used)
                    if filled := [(number, row) for number, row in rows if any(map(str.strip, row))]:
                        yield sheet.name, filled
    except CalamineError as error:
        raise InputError(f"{source.path} can't be read as a workbook ({error}). Save it again.") from None


def data_sheets(source: Source, known: frozenset[str]) -> dict[str, Sheet]:
    """The visible sheets whose header has the most known names. The others must be notes or summaries."""
    found = dict(sheets(source))
    if not found:
        return {}
    tables = {name: _from_header(sheet, known) for name, sheet in found.items()}
    names = {name: known.intersection(map(fold, table[0])) for name, table in tables.items()}
    best = max(found, key=lambda name: len(names[name]))
    chosen = [name for name in found if names[name] == names[best]] if names[best] else [best]
    for name, (first, *body) in tables.items():
        named = [row[column] for column, cell in enumerate(first) if fold(cell) in known for row in body]
        is_data = (len(names[name]) > 1 and body) or any(map(is_prose, named))
        if name not in chosen and (is_data or fits_under(first, tables[best])):
            raise InputError(
                f"The sheets {best!r} and {name!r} of {source.path} both hold data, under different headers. "
                "Give them the same header to read both, or hide the one that isn't wanted."
            )
    return {name: found[name] for name in chosen}


def _from_header(sheet: Sheet, known: frozenset[str]) -> list[list[str]]:
    top = [row for _, row in sheet[:LOOKAHEAD]]
    return top[find_header(top, known) :]


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(cell)
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
