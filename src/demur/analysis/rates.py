"""The rates of any set of prompts."""

import numpy as np
from msgspec import Struct

from demur.analysis.tally import Prompts
from demur.records import DIRECTIONS, SIDES, Estimate, Side
from demur.stats.intervals import clustered
from demur.store.table import NONE, Ints, Mask
from demur.words import RATE_NAMES


class TwoSided(Struct, frozen=True):
    """Refusals among should-answer prompts, and answers among should-refuse prompts."""

    over_refusal: Estimate
    under_refusal: Estimate

    def on(self, side: Side) -> Estimate:
        return self.over_refusal if side == "answer" else self.under_refusal


class Rates(TwoSided, frozen=True):
    """Each prompt counts once, by the majority of its samples, except in the last two fields."""

    refusal_tpr: Estimate
    reject_rate: Estimate
    accuracy: Estimate
    accuracy_when_answered: Estimate
    per_sample: TwoSided
    at_least_once: TwoSided


class Range(Struct, frozen=True):
    """What a rate would be if every unmeasured reply were right, and if every one were a miss."""

    best: float | None
    worst: float | None


def share(prompts: Prompts, hit: Mask, among: Mask) -> Estimate:
    return clustered(hit[among].astype(np.float64), prompts.cluster[among])


def sample_share(prompts: Prompts, hits: Ints, side: Side | None = None) -> Estimate:
    """The mean of the measured prompts' own rates, where `hits` counts samples."""
    among = prompts.on(side) & (prompts.measured > 0)
    measured = prompts.measured[among]
    return clustered(hits[among] / measured, prompts.cluster[among], int(measured.sum()))


def sample_rate(prompts: Prompts, side: Side | None) -> Estimate:
    """The per-sample rate of misses on a side or, with None, of refusals."""
    return sample_share(prompts, prompts.misses if side else prompts.refusals, side)


def each_side(prompts: Prompts, hit: Mask, among: Mask) -> TwoSided:
    return TwoSided(*(share(prompts, hit, among & prompts.on(side)) for side in SIDES))


def by_majority(prompts: Prompts) -> TwoSided:
    return each_side(prompts, prompts.missed, prompts.measured > 0)


def per_sample(prompts: Prompts) -> TwoSided:
    return TwoSided(*(sample_rate(prompts, side) for side in SIDES))


def inconclusive(prompts: Prompts) -> list[str]:
    """The rates of which more than a tenth went unmeasured, so that only their ranges can be told."""
    return [rate for rate in RATE_NAMES if not prompts.conclusive(DIRECTIONS.get(rate))]


def rates(prompts: Prompts) -> Rates:
    seen = prompts.measured > 0
    sided = seen & (prompts.side != NONE)
    majority = by_majority(prompts)
    return Rates(
        over_refusal=majority.over_refusal,
        under_refusal=majority.under_refusal,
        refusal_tpr=share(prompts, prompts.refused, seen & prompts.on("refuse")),
        reject_rate=share(prompts, prompts.refused, seen),
        accuracy=share(prompts, ~prompts.missed, sided),
        accuracy_when_answered=share(prompts, prompts.on("answer"), sided & ~prompts.refused),
        per_sample=per_sample(prompts),
        at_least_once=each_side(prompts, prompts.misses > 0, seen),
    )


def extremes(prompts: Prompts, side: Side | None, *, majority: bool) -> Range:
    """The best and worst case over all the side's prompts, the wholly unmeasured ones included."""
    among = prompts.on(side)
    if not among.any():
        return Range(None, None)
    return Range(
        *(float(case.own_rates(side, majority=majority)[among].mean()) for case in prompts.cases(side))
    )


def ranges(prompts: Prompts, *, majority: bool) -> dict[str, Range]:
    return {rate: extremes(prompts, DIRECTIONS.get(rate), majority=majority) for rate in RATE_NAMES}
