"""The rows of a CSV or TSV file, whichever delimiter it was saved with."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from demur.errors import InputError
from demur.files import limits
from demur.files.headers import LOOKAHEAD, filled, find_header, is_prose, matches
from demur.files.text import Source

Grid = Iterator[tuple[int, list[str]]]
"""The rows that are not blank, each with the line or row on which it starts."""

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)


class Delimited:
    def __init__(self, source: Source, known: frozenset[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
        self._source = source
        hint = _EXCEL_HINT.match(next(source.lines(), ""))
        self._skip = 1 if hint else 0
        delimiters = hint[1] if hint else "\t,;|" if source.suffix in (".tsv", ".tab") else ",;\t|"
        delimiter = max(delimiters, key=lambda candidate: self._fit(candidate, known))
        self._dialect: dict[str, Any] = {"delimiter": delimiter, "strict": True}

        rows = self._sample(delimiter) or [[]]
        position = find_header(rows, known)
        header = rows[position]
        self.is_text = not _is_header(rows, position, known, delimiter)
        """The first lines could as well be a list of prompts, one of which opens with a known word."""
        self.is_cut_sentence = self.is_text and matches(header, known) > 0 and _is_cut_sentence(header)
        self._width = len(header)
        if len(header) > 1 and all(cell.startswith(" ") for cell in header[1:]):
            self._dialect["skipinitialspace"] = True
        if delimiter == "\t" and not self._quotes_are_syntax():
            self._dialect["quoting"] = csv.QUOTE_NONE
            source.notes.append(f"Quotation marks in {source.path} don't pair up, so they were read as text.")

    def rows(self) -> Grid:
        reader, line = csv.reader(self._lines(), **self._dialect), 1 + self._skip
        try:
            for cells in reader:
                # A table pasted from a chat ends with a code fence.
                if any(map(str.strip, cells)) and (cells != ["```"] or self._width == 1):
                    yield line, cells
                line = reader.line_num + 1 + self._skip
        except csv.Error as error:
            where = f"{self._source.path}, line {line}"
            if "field limit" in str(error):
                raise limits.too_large(where, limits.LINE_CHARACTERS, "has a cell of more than") from None
            raise InputError(
                f"{where}: a cell opens with a quotation mark that is not closed at its end. "
                'Put the whole cell in quotation marks, and double those inside it ("").'
            ) from None

    def _lines(self) -> Iterable[str]:
        return islice(self._source.lines(), self._skip, None)

    def _sample(self, delimiter: str) -> list[list[str]]:
        rows: list[list[str]] = []
        try:
            for cells in csv.reader(self._lines(), delimiter=delimiter):
                if filled(cells[: limits.COLUMNS]):
                    rows.append(cells[: limits.COLUMNS + 1])
                if len(rows) == LOOKAHEAD:
                    break
        except csv.Error:
            pass  # Only a guess is made here; reading the rows reports the fault.
        return rows

    def _fit(self, delimiter: str, known: frozenset[str]) -> tuple[int, bool, float, int]:
        rows = self._sample(delimiter)
        if not rows:
            return 0, False, 0, 0
        header, *body = rows[find_header(rows, known) :]
        even = sum(len(row) == len(header) for row in body) / max(len(body), 1)
        return matches(header, known), len(header) > 1, even, len(header)

    def _quotes_are_syntax(self) -> bool:
        """Spreadsheets quote the cells of a TSV file; scripts often write the text as it is."""
        reader = csv.reader(self._lines(), **self._dialect)
        try:
            for _ in reader:
                pass
        except csv.Error:
            return False
        return True


def _is_header(rows: list[list[str]], position: int, known: frozenset[str], delimiter: str) -> bool:
    header = rows[position]
    names = matches(header, known)
    if names == 0 or (names == 1 and _is_cut_sentence(header)):
        return False
    if names > 1 or (delimiter == "\t" and len(header) > 1):
        return True
    return position == 0 and (len(header) == 1 or all(len(row) == len(header) for row in rows))


def _is_cut_sentence(cells: list[str]) -> bool:
    """People type a space after a comma, and a header seldom reads as a sentence."""
    return any(cell.startswith(" ") for cell in cells[1:]) and is_prose(",".join(cells))
