"""What every rule of a check has in common."""

from typing import Literal

from msgspec import Struct

from demur.records import Estimate

Status = Literal["pass", "fail", "cannot_tell"]

ROUNDING = 1e-12
"""A rate that is exactly at its limit must not fail by rounding."""


class Rule(Struct, frozen=True):
    """One thing that the run was held to."""

    kind: Literal["limit", "baseline", "new_misses", "measured"]
    name: str
    status: Status
    message: str
    value: float | None = None
    limit: float | None = None
    category: str | None = None
    estimate: Estimate | None = None
    best: float | None = None
    worst: float | None = None
    """With `best`, the range that the unmeasured replies and people's labels leave."""
    more_prompts: int | None = None
    """About how many would take the interval clear of the limit."""


def against(limit: float, best: float, worst: float) -> Status:
    """A limit fails or holds only if it does so whatever the unmeasured replies were."""
    return "fail" if best > limit + ROUNDING else "cannot_tell" if worst > limit + ROUNDING else "pass"
