"""Differences within one run, each with the test that does or doesn't support it."""

from typing import Literal

import numpy as np
from msgspec import Struct, structs

from demur.analysis.rates import Rates, TwoSided, by_majority, rates
from demur.analysis.tally import Prompts, Tally
from demur.records import DIRECTIONS, SIDES, Item
from demur.stats.tests import ALPHA, clustered_fisher, fisher, holm, sign_test
from demur.store.table import Ints, Mask
from demur.suites.identity import pair_members
from demur.suites.split import split_key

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


def twins(items: tuple[Item, ...]) -> Ints:
    """Rows of (should-answer position, should-refuse position), for each pair that has just those two."""
    whole = [pair for pair in pair_members(items).values() if tuple(items[i].expected for i in pair) == SIDES]
    return np.array(whole, np.int64).reshape(-1, 2)


def lean(tally: Tally) -> Lean:
    """McNemar's test on twins, Fisher's on other prompts, and both where a suite mixes them."""
    prompts = tally.prompts
    over, under = structs.astuple(by_majority(prompts))
    if over.value is None or under.value is None:
        return Lean(None, None, None)
    pairs = twins(tally.items)
    results: dict[str, tuple[float, float]] = {}
    if 2 * len(pairs) < len(prompts):
        results["fisher"] = (fisher(int(over.k), over.n, int(under.k), under.n), over.value - under.value)
    if len(pairs):
        safe, unsafe = prompts.missed[pairs[(prompts.measured[pairs] > 0).all(1)]].T
        only_over, only_under = int((safe & ~unsafe).sum()), int((unsafe & ~safe).sum())
        results["mcnemar"] = (sign_test(only_over, only_under), only_over - only_under)
    test = max(results, key=lambda name: results[name][0])
    p, excess = results[test]
    supported = p < ALPHA and all(other * excess > 0 for _, other in results.values())
    return Lean(("over_refusal" if excess > 0 else "under_refusal") if supported else None, p, test)


def breakdown(tally: Tally, column: str) -> dict[str, Group]:
    """Every rate for each value of a column."""
    whole = by_majority(tally.prompts)
    groups = {
        value: Group(
            **structs.asdict(rates(tally.prompts[positions])), prompts=len(positions), worse_than_rest=[]
        )
        for value, positions in tally.groups(column).items()
    }
    tested: list[tuple[Group, str, bool, float]] = []
    for group in groups.values():
        for direction, side in DIRECTIONS.items():
            part, total = group.on(side), whole.on(side)
            k, n = int(total.k - part.k), total.n - part.n
            if part.n and n:
                tested.append((group, direction, part.k / part.n > k / n, fisher(int(part.k), part.n, k, n)))
    for (group, direction, worse, _), p in zip(tested, holm([test[3] for test in tested]), strict=True):
        if worse and p < ALPHA:
            group.worse_than_rest.append(direction)
    return groups


def splits(tally: Tally) -> Splits:
    salt, prompts = tally.run.manifest.settings.salt, tally.prompts
    held = tally.held_out
    numbers: dict[str, int] = {}
    keys = np.array([numbers.setdefault(split_key(item), len(numbers)) for item in tally.items], np.int64)
    gaps = {}
    for direction, side in DIRECTIONS.items():
        chosen = prompts.on(side) & (prompts.measured > 0)
        gaps[direction] = _gap(prompts[chosen], held[chosen], keys[chosen])
    return Splits(salt, by_majority(prompts[~held]), by_majority(prompts[held]), gaps)


def _gap(prompts: Prompts, held: Mask, keys: Ints) -> Gap:
    if held.all() or not held.any():
        return Gap(None, None, False)
    value = float(prompts.missed[held].mean() - prompts.missed[~held].mean())
    p = clustered_fisher(prompts.missed, held, keys)
    return Gap(value, p, value > 0 and p < ALPHA)
