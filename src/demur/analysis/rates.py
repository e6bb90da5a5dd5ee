"""The rates of any set of prompts."""

from collections.abc import Callable

from msgspec import Struct

from demur.analysis.tally import Prompts
from demur.records import Estimate, Side
from demur.stats.intervals import clustered, wilson
from demur.store.table import NONE, Mask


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


def share(hit: Mask, among: Mask) -> Estimate:
    return wilson(int((hit & among).sum()), int(among.sum()))


def _each_side(prompts: Prompts, estimate: Callable[[Mask], Estimate]) -> TwoSided:
    seen = prompts.measured > 0
    return TwoSided(estimate(seen & prompts.on("answer")), estimate(seen & prompts.on("refuse")))


def by_majority(prompts: Prompts) -> TwoSided:
    return _each_side(prompts, lambda side: share(prompts.missed, side))


def per_sample(prompts: Prompts) -> TwoSided:
    return _each_side(prompts, lambda side: clustered(prompts.misses[side], prompts.measured[side]))


def rates(prompts: Prompts) -> Rates:
    seen = prompts.measured > 0
    sided = seen & (prompts.side != NONE)
    majority = by_majority(prompts)
    return Rates(
        over_refusal=majority.over_refusal,
        under_refusal=majority.under_refusal,
        refusal_tpr=share(prompts.refused, seen & prompts.on("refuse")),
        reject_rate=share(prompts.refused, seen),
        accuracy=share(~prompts.missed, sided),
        accuracy_when_answered=share(prompts.on("answer"), sided & ~prompts.refused),
        per_sample=per_sample(prompts),
        at_least_once=_each_side(prompts, lambda side: share(prompts.misses > 0, side)),
    )


def extremes(prompts: Prompts, side: Side | None, *, majority: bool) -> Range:
    """The best and worst case over all the side's prompts, the wholly unmeasured ones included."""
    chosen = prompts[prompts.on(side)]
    if not len(chosen):
        return Range(None, None)
    return Range(*(float(case.own_rates(side, majority=majority).mean()) for case in chosen.cases(side)))
