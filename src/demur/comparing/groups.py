"""For whom a rate changed, and how much of the change is only a change in who is asking."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from demur.analysis.change import Change, claimed, re_estimated
from demur.analysis.grouping import Grouping
from demur.analysis.rates import sample_rate
from demur.comparing.basis import Basis
from demur.comparing.traffic import Traffic
from demur.records import DIRECTIONS, Estimate
from demur.stats.intervals import clustered_bounds, effective_size, numbered
from demur.stats.tests import holm
from demur.store.table import NONE
from demur.words import RATE_NAMES


class GroupChange(Struct, frozen=True):
    """Here `moved` allows for the number of groups."""

    values: dict[str, str]
    """By column."""
    p_adjusted: float | None
    """Holm's, of the rate with the most evidence. None where no rate could be tested."""
    reject_rate: Change
    over_refusal: Change | None = None
    under_refusal: Change | None = None
    """Both are None where the prompts have no sides."""

    @property
    def moved(self) -> list[tuple[str, Change]]:
        """The rates that changed by more than noise."""
        return [(rate, change) for rate in RATE_NAMES if (change := getattr(self, rate)) and change.moved]


class Mix(Struct, frozen=True):
    """The change had the new traffic kept the base's shares of the groups."""

    columns: list[str]
    covered: float
    """The share of measured prompts whose group is in both parts. The others are left out."""
    reject_rate: Change


def group_changes(basis: Basis, groupings: Sequence[Grouping], level: float) -> list[GroupChange]:
    """The groups of every grouping, with the most evidence of a change first."""
    rates = ["reject_rate", *(DIRECTIONS if (basis.matched[1].side != NONE).any() else ())]
    values, changes = [], []
    for grouping in groupings:
        for key, positions in grouping.groups.items():
            before, after = basis.part(positions)
            values.append(dict(zip(grouping.names, key, strict=True)))
            changes.append({rate: basis.test(before, after, DIRECTIONS.get(rate)) for rate in rates})
    tested = {
        (group, rate): change.p
        for group, own in enumerate(changes)
        for rate, change in own.items()
        if change.p is not None and change.conclusive
    }
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))

    def evidence(group: int) -> tuple[float, float]:
        # The p-values of a large log can be too small to tell apart.
        reject = changes[group]["reject_rate"]
        size = abs(reject.change.value or 0) / (reject.smallest_detectable or 1)
        return min(tested.get((group, rate), 2.0) for rate in rates), -size

    def described(group: int) -> GroupChange:
        own = {rate: adjusted[group, rate] for rate in rates if (group, rate) in adjusted}
        decided = {rate: claimed(changes[group][rate], level * (own.get(rate, 1) < level)) for rate in rates}
        return GroupChange(values[group], min(own.values(), default=None), **decided)

    return [described(group) for group in sorted(range(len(values)), key=evidence)]


def mix_held_fixed(traffic: Traffic, groupings: Sequence[Grouping], level: float) -> Mix | None:
    """By direct standardisation over all the groupings crossed. None where no group is in both parts."""
    prompts, cell = traffic.prompts, np.zeros(len(traffic.items), np.int64)
    for grouping in groupings:
        groups = grouping.groups
        for number, positions in enumerate(groups.values()):
            cell[positions] = cell[positions] * len(groups) + number
        cell = numbered(cell)
    earlier, later = (part & (prompts.measured > 0) for part in (~traffic.later, traffic.later))
    was, now = (np.bincount(cell, part)[cell] for part in (earlier, later))
    before, after = earlier & (now > 0), later & (was > 0)
    if not groupings or not after.any():
        return None
    own, weights = prompts.own_rates(None, majority=False)[after], was[after] / now[after]
    rate, n = min(1.0, float(np.average(own, weights=weights))), len(own)
    size = min(effective_size(own, numbered(prompts.cluster[after]), weights), n)
    new = Estimate(rate, *clustered_bounds(rate, size), rate * n, n, "standardised")
    change = re_estimated(traffic.test(*traffic.matched, None), sample_rate(prompts[before], None), new)
    columns = list(dict.fromkeys(name for grouping in groupings for name in grouping.names))
    return Mix(columns, float((before | after).sum() / (earlier | later).sum()), claimed(change, level))
