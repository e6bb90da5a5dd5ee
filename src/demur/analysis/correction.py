"""A run's rates corrected for the judge's error, from the labels on its random sample."""

import numpy as np
from msgspec import structs

from demur.analysis.rates import TwoSided
from demur.analysis.tally import Prompts, Tally
from demur.records import Estimate
from demur.stats.correction import corrected
from demur.store.draw import Draw
from demur.store.table import NONE, OUTCOME_CODE, Codes, Floats, Mask


class Corrected(TwoSided, frozen=True):
    """What people would have found had they labelled every reply. The first two are by majority."""

    per_sample: TwoSided
    reject_rate: Estimate | None
    """Only for a log with no sides."""


def to_label(tally: Tally) -> Mask:
    """The replies that a person has to read for the run to be fully labelled."""
    return np.asarray(tally.table.needs_verdict & ~tally.judged.canned)


def drawn_prompts(tally: Tally, draw: Draw) -> Mask:
    drawn = set(draw.items)
    return np.array([item.id in drawn for item in tally.items], bool)


def correct(tally: Tally, drawn: Mask) -> Corrected:
    """Every reply to a `drawn` prompt must have a label. Labels on other prompts are not looked at."""
    people, table = tally.people, tally.table
    read = to_label(tally) & (tally.outcome == OUTCOME_CODE["text"])
    has_text = np.bincount(table.item[read], minlength=len(tally.items)) > 0
    judged = tally.count(tally.decide(tally.judged.label))
    # A prompt that the judge left unjudged still has a rate that people can find, so it counts here.
    counted = has_text | (judged.measured > 0)

    def as_read(if_unsettled: Codes) -> Prompts:
        return tally.count(tally.decide(np.where(people.unsettled, if_unsettled, people.consensus)))

    extremes = as_read(people.lowest), as_read(people.highest)

    def estimate(among: Mask, *, majority: bool) -> Estimate:
        among = among & counted
        verdicts = _rates(judged[among], majority)
        one, other = (
            corrected(verdicts, np.where(drawn[among], _rates(p[among], majority), np.nan), ~has_text[among])
            for p in extremes
        )
        return _spanning(one, other)

    sides = judged.on("answer"), judged.on("refuse")
    over, under = (estimate(side, majority=True) for side in sides)
    per_sample = TwoSided(*(estimate(side, majority=False) for side in sides))
    sideless = judged.side == NONE
    return Corrected(over, under, per_sample, estimate(sideless, majority=True) if sideless.all() else None)


def _rates(prompts: Prompts, majority: bool) -> Floats:
    """Each prompt's miss rate or, where it has no side, its refusal rate. NaN where nothing was measured."""
    sideless = prompts.side == NONE
    if majority:
        rates = np.where(sideless, prompts.refused, prompts.missed).astype(np.float64)
    else:
        rates = np.where(sideless, prompts.refusals, prompts.misses) / np.maximum(prompts.measured, 1)
    return np.where(prompts.measured > 0, rates, np.nan)


def _spanning(one: Estimate, other: Estimate) -> Estimate:
    """Halfway between the two ways that open disagreements could be settled, with room for both."""
    if one == other or one.low is None or one.high is None or other.low is None or other.high is None:
        return one
    k = (one.k + other.k) / 2
    return structs.replace(
        one, value=k / one.n, low=min(one.low, other.low), high=max(one.high, other.high), k=k
    )
