"""A column of numbers, written with decimal points or decimal commas."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

from demur.errors import InputError

_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})


def _notation(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
# As programs write numbers, and too short to overflow.
_USUAL = re.compile(r"-?[0-9]{1,99}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")
_NAMES = {".": "point", ",": "comma"}


def parse_numbers(cells: Sequence[tuple[int, str]], where: Callable[[int], str]) -> list[float]:
    """The value of each (row number, text). The column as a whole settles what `1,234` means."""
    if all(_USUAL.fullmatch(text) for _, text in cells):
        return [float(text) for _, text in cells]
    texts = [_plain(text) for _, text in cells]
    evidence: dict[str, tuple[int, str]] = {}
    for (number, typed), text in zip(cells, texts, strict=True):
        marks = [mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(text.rstrip(" %"))]
        if not marks:
            problem = f"{typed[:40]!r} is not a finite number" if typed else "the number is missing or NaN"
            raise InputError(f"{where(number)}: {problem}. Fill it in, or remove the row.")
        if len(marks) == 1:
            evidence.setdefault(marks[0], (number, typed))
    if len(evidence) == 2:
        (mark, (_, first)), (other, (number, second)) = evidence.items()
        raise InputError(
            f"{where(number)}: {second!r} has a decimal {_NAMES[other]}, but {first!r} before it has a "
            f"decimal {_NAMES[mark]}. Use one of them throughout."
        )
    decimal = next(iter(evidence), ".")
    thousands = "," if decimal == "." else "."
    # A lone separator is taken for thousands only if the column shows both marks in one number.
    is_grouped = any("," in text and "." in text for text in texts)
    values = []
    for (number, typed), text in zip(cells, texts, strict=True):
        if text.count(thousands) == 1 and decimal not in text and not is_grouped:
            raise InputError(
                f"{where(number)}: {typed!r} is ambiguous: it could be {text.replace(thousands, '')} or "
                f"{text.replace(',', '.')}. Write the column with decimal points and no thousands separators."
            )
        value = float(re.sub(f"[{thousands} '%]", "", text).replace(",", "."))
        if not math.isfinite(value):
            raise InputError(f"{where(number)}: {typed[:40]!r} is too large a number. Correct it.")
        values.append(value / 100 if text.endswith("%") else value)
    return values


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip().removeprefix("'")
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text
