"""The Reject Rate over time, and when it changed."""

from collections.abc import Mapping
from datetime import date

import numpy as np
from msgspec import Struct

from demur.analysis.change import Change, change_between
from demur.analysis.grouping import Grouping
from demur.analysis.rates import sample_rate
from demur.analysis.tally import Prompts
from demur.records import Estimate
from demur.stats.tests import ALPHA
from demur.store.table import Ints

# The chi-squared within which a change point lies 95% of the time (Siegmund, 1988).
_PLAUSIBLE = 7.35


class Period(Struct, frozen=True):
    name: str
    start: date
    reject_rate: Estimate
    conclusive: bool


class ChangePoint(Struct, frozen=True):
    """The first period at a new level, with the change from all those before to all from then on."""

    period: str
    earliest: str
    latest: str
    """Where it could be, at about 95%."""
    reject_rate: Change
    p_adjusted: float
    """For the number of places where it could have been."""


class Trend(Struct, frozen=True):
    periods: list[Period]
    change_point: ChangePoint | None
    """None unless the test supports one."""


def trend(prompts: Prompts, grouping: Grouping, level: float = ALPHA) -> Trend:
    groups = {name: own for (name,), own in grouping.groups.items() if name}
    periods = [
        Period(name, grouping.start_of(name), sample_rate(prompts[own], None), prompts[own].conclusive(None))
        for name, own in groups.items()
    ]
    return Trend(periods, _change_point(prompts, groups, [p for p in periods if p.reject_rate.n], level))


def _change_point(
    prompts: Prompts, groups: Mapping[str, Ints], periods: list[Period], level: float
) -> ChangePoint | None:
    if len(periods) < 2:
        return None
    k, n = np.cumsum([(period.reject_rate.k, period.reject_rate.n) for period in periods], axis=0).T
    chi_squared = (k - n * k[-1] / n[-1])[:-1] ** 2 / (n * (n[-1] - n))[:-1]
    at = int(chi_squared.argmax()) + 1
    before, after = (
        prompts[np.concatenate([groups[p.name] for p in part])] for part in (periods[:at], periods[at:])
    )
    change = change_between(before, after, None)
    p = (change.p or 0.0) * (len(periods) - 1)
    if not change.moved or p >= level:
        return None
    from scipy.special import chdtri

    # On the scale of the test, which allows for clusters.
    shortfall = (1 - chi_squared / chi_squared.max()) * chdtri(1, max(change.p or 0.0, 1e-300))
    near = np.flatnonzero(shortfall <= _PLAUSIBLE) + 1
    return ChangePoint(periods[at].name, periods[near[0]].name, periods[near[-1]].name, change, p)
