"""The change in a rate between two sets of verdicts, on the same prompts or on different ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from demur.analysis.rates import Range, extremes, sample_rate
from demur.analysis.tally import Prompts
from demur.records import Estimate, Side
from demur.stats.change import apart, detectable_from, mean_change, sign_flip_test, smallest_detectable
from demur.stats.intervals import difference, numbered
from demur.stats.tests import ALPHA, Contrast, p_from_interval


class Change(Struct, frozen=True):
    """One per-sample rate, before and after."""

    base: Estimate
    new: Estimate
    change: Estimate
    """New minus base."""
    p: float | None
    """Two-sided."""
    test: Literal["mcnemar", "sign-flip", "fisher", "mover"] | None
    conclusive: bool
    """False where more than a tenth went unmeasured. `extremes` is then the only result."""
    extremes: dict[str, Range]
    """For `base` and `new`."""
    smallest_detectable: float | None
    moved: Literal["up", "down"] | None = None
    """None unless the test supports it."""
    prompts_up: int = 0
    prompts_down: int = 0
    corrected: tuple[str, ...] = ()
    """Those of `base` and `new` that a labelled sample corrects. `by_judge` is then the change without it."""
    by_judge: "Change | None" = None


Test = Callable[[Prompts, Prompts, Side | None], Change]


def claimed(change: Change, level: float = ALPHA) -> Change:
    """The change, with `moved` set if it is conclusive and its p-value is under `level`."""
    value, supported = change.change.value, change.conclusive and change.p is not None and change.p < level
    return structs.replace(change, moved=("up" if value > 0 else "down") if value and supported else None)


def ranges_of(before: Prompts, after: Prompts, side: Side | None) -> dict[str, Range]:
    return {"base": extremes(before, side, majority=False), "new": extremes(after, side, majority=False)}


def change_in(before: Prompts, after: Prompts, side: Side | None) -> Change:
    """The change in a side's misses or, with None, in refusals. Both hold the same prompts, in one order.

    The test is exact where each prompt has equally many measured samples in both. The clusters are `after`'s.
    """
    own_steps = after.own_rates(side, majority=False) - before.own_rates(side, majority=False)
    both = ~np.isnan(own_steps)
    cluster, own_steps = numbered(after.cluster[both]), own_steps[both]
    steps = np.bincount(cluster, own_steps).astype(np.float64)
    change = mean_change(steps, np.bincount(cluster))
    single = (after.measured[both] == 1).all() and (np.abs(steps) <= 1).all()
    return claimed(
        Change(
            base=sample_rate(before[both], side),
            new=sample_rate(after[both], side),
            change=change,
            p=sign_flip_test(steps) if change.n else None,
            test=None if not change.n else "mcnemar" if single else "sign-flip",
            conclusive=before.conclusive(side) and after.conclusive(side),
            extremes=ranges_of(before, after, side),
            smallest_detectable=smallest_detectable(steps, change.n),
            prompts_up=int((own_steps > 0).sum()),
            prompts_down=int((own_steps < 0).sum()),
        )
    )


def change_between(before: Prompts, after: Prompts, side: Side | None) -> Change:
    """The same for two different sets of prompts, whose clusters are numbered alike."""
    base, new = sample_rate(before, side), sample_rate(after, side)
    own = np.concatenate([part.own_rates(side, majority=False) for part in (before, after)])
    own, cluster = (
        own[~np.isnan(own)],
        numbered(np.concatenate([before.cluster, after.cluster])[~np.isnan(own)]),
    )
    change = apart(base, new, own, cluster)
    p = Contrast(own, cluster).p(np.arange(base.n)) if change.n else None
    conclusive, ranges = before.conclusive(side) and after.conclusive(side), ranges_of(before, after, side)
    test: Literal["fisher"] | None = "fisher" if change.n else None
    return claimed(Change(base, new, change, p, test, conclusive, ranges, detectable_from(change)))


def re_estimated(change: Change, base: Estimate, new: Estimate) -> Change:
    """The change between two other estimates of its rates, tested by their intervals alone."""
    gap = difference(base, new)
    figures = {"p": p_from_interval(gap), "test": "mover", "smallest_detectable": detectable_from(gap)}
    return structs.replace(change, base=base, new=new, change=gap, **figures)


def with_labels(
    judged: Change, base: Estimate | None, new: Estimate | None, *, level: float = ALPHA
) -> Change:
    """The change by the corrected rates that there are."""
    corrected = tuple(name for name, rate in (("base", base), ("new", new)) if rate and rate.n)
    if not corrected or judged.p is None:
        return judged
    change = claimed(re_estimated(judged, base or judged.base, new or judged.new), level)
    # The judge may err on the run without labels just as on the other, so a claim must hold either way.
    moved = change.moved if len(corrected) == 2 or change.moved == judged.moved else None
    return structs.replace(change, moved=moved, corrected=corrected, by_judge=judged)


def could_show_a_rise(test: Test, before: Prompts, after: Prompts, side: Side | None) -> bool:
    """Whether `test` would have found the worst possible outcome worse.

    Where a high rate leaves no room to rise and it did not, it is enough that the prompts are many enough.
    """
    (flawless, _), (_, worst) = (
        replace(part, verdicts=0 * part.verdicts, planned=part.measured).cases(side)
        for part in (before, after)
    )
    rose = (sample_rate(after, side).value or 0) > (sample_rate(before, side).value or 0)
    return test(before if rose else flawless, worst, side).moved == "up"
