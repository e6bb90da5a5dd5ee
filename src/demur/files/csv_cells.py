"""Keeping a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""

import re

# Apostrophes that the text already starts with are looked past, so that escaping never makes two texts alike.
_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+(?![+-]\d+(?:\.\d+)?(?:[eE][+-]?\d+)?\Z)[=+\-@＝＋－＠])")


def escape_cell(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet could take it for a formula. Numbers stay numbers."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(cell: str) -> str:
    """The exact inverse of `escape_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
