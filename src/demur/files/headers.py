"""Names of columns: telling that two spellings are one, and finding the header under a title."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from demur.records import SIDES

LOOKAHEAD = 60
"""The header is sought among this many rows that are not blank."""

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


def tidy(word: str) -> str:
    """A name or label without the spaces and invisible marks around it."""
    return (word if word.isascii() else word.translate(_INVISIBLE)).strip()


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """The name that a header goes by: in lower case, with single spaces."""
    return " ".join(tidy(header).lower().split())


def fold(word: str) -> str:
    """Letters and digits alone, so that `Prompt ID`, `prompt_id` and `promptId` are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", word).casefold()) or word.strip()


def matches(cells: Sequence[str], known: frozenset[str]) -> int:
    """How many of the folded names in `known` are among the cells."""
    return len(known.intersection(fold(cell) for cell in cells if len(cell) < 100))


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(rows: Sequence[Sequence[str]], known: frozenset[str]) -> int:
    """The position of the header among the first rows of a table, none of them blank."""
    scores, widths = [matches(row, known) for row in rows], [filled(row) for row in rows]
    # A title may be a known word itself, such as "Prompts", so a lone cell loses a tie.
    best = max(range(len(rows)), key=lambda i: (scores[i], widths[i] > 1 and scores[i] > 0, -i))
    above = max(widths[:best], default=0)
    if scores[best] > 1 or (scores[best] == 1 and above < max(widths[best], 2)):
        if scores[0] and widths[0] > 1 and widths[0] >= widths[best]:
            return 0
        return best
    usual = max(set(widths), key=lambda width: (widths.count(width), width))
    return next(i for i, width in enumerate(widths) if width >= min(usual, 2))


def is_prose(cell: str) -> bool:
    """Whether a cell reads as a sentence, rather than as a name."""
    return len(cell.split()) > 3 or cell.rstrip().endswith(tuple(".?!。？！"))


def fits_under(cells: Sequence[str], table: Sequence[Sequence[str]]) -> bool:
    """Whether a row looks like one of a table's own. `table` is the header, then the first rows."""
    header, *body = table
    if not min(filled(header), 2) <= filled(cells) <= len(header):
        return False
    values = {(column, cell.strip()) for row in body for column, cell in enumerate(row)}
    return any(
        cell.endswith(("?", "？")) or fold(cell) in SIDES or (cell and (column, cell) in values)
        for column, cell in enumerate(map(str.strip, cells))
    )
