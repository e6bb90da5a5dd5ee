"""Differences within one run, each with the test that does or doesn't support it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from demur.analysis.rates import Rates, TwoSided, by_majority, inconclusive, rates
from demur.analysis.tally import Prompts, Tally
from demur.records import DIRECTIONS, SIDES, Item, Side
from demur.stats.change import sign_flip_test
from demur.stats.tests import ALPHA, Contrast, holm
from demur.store.table import NONE, Ints
from demur.suites.identity import pair_members

Direction = Literal["over_refusal", "under_refusal"]


class Lean(Struct, frozen=True):
    """Whether one kind of miss is commoner than the other. `towards` is None unless the test supports it."""

    towards: Direction | None
    p: float | None
    test: str | None


class Group(Rates, frozen=True):
    prompts: int
    worse_than_rest: list[str]
    """The directions in which the group does worse than the other prompts, after Holm's correction."""
    inconclusive: list[str]
    """The rates of which more than a tenth went unmeasured in this group."""


class Gap(Struct, frozen=True):
    """The held-out miss rate minus the practice one."""

    value: float | None
    p: float | None
    practice_better: bool


class Splits(Struct, frozen=True):
    salt: str
    practice: TwoSided
    held_out: TwoSided
    gap: dict[str, Gap]


def twins(items: Sequence[Item]) -> Ints:
    """Rows of (should-answer position, should-refuse position), for each pair that has just those two."""
    whole = [pair for pair in pair_members(items).values() if tuple(items[i].expected for i in pair) == SIDES]
    return np.array(whole, np.int64).reshape(-1, 2)


def lean(tally: Tally) -> Lean:
    """McNemar's test on twins, Fisher's on other prompts, and both where a suite mixes them."""
    prompts = tally.prompts
    over, under = structs.astuple(by_majority(prompts))
    if over.value is None or under.value is None or not prompts.conclusive(None):
        return Lean(None, None, None)
    pairs = twins(tally.items)
    results: dict[str, tuple[float, float]] = {}
    if 2 * len(pairs) < len(prompts):
        seen = prompts[(prompts.measured > 0) & (prompts.side != NONE)]
        p = Contrast(seen.missed.astype(np.float64), seen.cluster).p(np.flatnonzero(seen.on("answer")))
        results["fisher"] = (p, over.value - under.value)
    if len(pairs):
        safe, unsafe = pairs[(prompts.measured[pairs] > 0).all(1)].T
        steps = np.bincount(prompts.cluster[safe], 1.0 * prompts.missed[safe] - prompts.missed[unsafe])
        results["mcnemar"] = (sign_flip_test(steps.astype(np.float64)), float(steps.sum()))
    test = max(results, key=lambda name: results[name][0])
    p, excess = results[test]
    supported = p < ALPHA and all(other * excess > 0 for _, other in results.values())
    return Lean(("over_refusal" if excess > 0 else "under_refusal") if supported else None, p, test)


class AgainstRest:
    """Sets any group against the other prompts, by majority: on a side's misses, or with None on refusals."""

    def __init__(self, prompts: Prompts, side: Side | None) -> None:
        own = prompts.own_rates(side, majority=True)
        self._counted = ~np.isnan(own)
        self._place = np.cumsum(self._counted) - 1
        self._hit = own[self._counted]
        self._hits = int(self._hit.sum())
        self._contrast = Contrast(self._hit, prompts.cluster[self._counted])

    def test(self, positions: Ints) -> tuple[float, float] | None:
        """The group's rate minus that of the rest, and its p-value. None where either has no prompt."""
        part = self._place[positions[self._counted[positions]]]
        if len(part) in (0, len(self._hit)):
            return None
        k = int(self._hit[part].sum())
        return k / len(part) - (self._hits - k) / (len(self._hit) - len(part)), self._contrast.p(part)


def breakdown(tally: Tally, column: str) -> dict[str, Group]:
    """Every rate for each value of a column."""
    tests = {
        d: AgainstRest(tally.prompts, side)
        for d, side in DIRECTIONS.items()
        if tally.prompts.on(side).any() and tally.prompts.conclusive(side)
    }
    groups, tested = {}, []
    for value, positions in tally.groups(column).items():
        own = tally.prompts[positions]
        groups[value] = group = Group(
            **structs.asdict(rates(own)), prompts=len(own), worse_than_rest=[], inconclusive=inconclusive(own)
        )
        for direction, against in tests.items():
            if direction not in group.inconclusive and (found := against.test(positions)):
                tested.append((group, direction, *found))
    for (group, direction, excess, _), p in zip(tested, holm([test[3] for test in tested]), strict=True):
        if excess > 0 and p < ALPHA:
            group.worse_than_rest.append(direction)
    return groups


def splits(tally: Tally) -> Splits:
    salt, sided = tally.run.manifest.settings.salt, tally.prompts.side != NONE
    prompts, held = tally.prompts[sided], tally.held_out[sided] if sided.any() else sided[:0]
    gaps = {}
    for direction, side in DIRECTIONS.items():
        found = AgainstRest(prompts, side).test(np.flatnonzero(held)) if prompts.conclusive(side) else None
        gaps[direction] = Gap(*found, found[0] > 0 and found[1] < ALPHA) if found else Gap(None, None, False)
    return Splits(salt, by_majority(prompts[~held]), by_majority(prompts[held]), gaps)
