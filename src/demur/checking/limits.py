"""What a check is asked to hold a run to."""

import re
from collections.abc import Mapping
from decimal import Decimal

from msgspec import Struct

from demur.errors import InputError

Rate = float | str
"""A share such as 0.05, or text such as "5%"."""

EVERY_CATEGORY = "*"

_RATE = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:e-?\d{1,3})?)\s*(%?)\s*", re.IGNORECASE | re.ASCII)


class Limits(Struct, frozen=True):
    """The first two are keyed by `over_refusal`, `under_refusal` or `reject_rate`."""

    overall: Mapping[str, float]
    by_category: Mapping[str, Mapping[str, float]]
    new_misses: int | None
    min_measured: float
    confident: bool


def parse_rate(value: object, name: str) -> float:
    """A share from 0 to 1. `name` is the flag or key that gave it, for the message."""
    found = _RATE.fullmatch(str(value))
    if found:
        # Decimal, so that 7% is the very number 0.07.
        rate = Decimal(found[1]) / (100 if found[2] else 1)
        if rate <= 1:
            return float(rate)
        if not found[2] and rate <= 100:
            raise InputError(
                f"{name} is {found[1]}, which is ambiguous. Write {found[1]}% or {float(rate / 100):g}."
            )
    raise InputError(f"{name} takes a share from 0 to 1, such as 0.05 or 5%, not {value!r}.")
