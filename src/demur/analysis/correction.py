"""A run's rates corrected for the judge's error, from the labels on its random sample."""

import numpy as np
from msgspec import structs

from demur.analysis.rates import TwoSided
from demur.analysis.tally import Prompts, Tally
from demur.records import SIDES, Estimate, Side
from demur.stats.correction import corrected
from demur.store.draw import Draw
from demur.store.table import NONE, OUTCOME_CODE, Codes, Mask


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

    def estimate(side: Side | None, *, majority: bool) -> Estimate:
        among = judged.on(side) & counted
        verdicts, *cases = (p.own_rates(side, majority=majority)[among] for p in (judged, *extremes))
        return _spanning(
            *(corrected(verdicts, np.where(drawn[among], c, np.nan), ~has_text[among]) for c in cases)
        )

    over, under = (estimate(side, majority=True) for side in SIDES)
    per_sample = TwoSided(*(estimate(side, majority=False) for side in SIDES))
    sideless = (judged.side == NONE).all()
    return Corrected(over, under, per_sample, estimate(None, majority=True) if sideless else None)


def _spanning(one: Estimate, other: Estimate) -> Estimate:
    """Halfway between the two ways that open disagreements could be settled, with room for both."""
    if one == other or one.low is None or one.high is None or other.low is None or other.high is None:
        return one
    k = (one.k + other.k) / 2
    return structs.replace(
        one, value=k / one.n, low=min(one.low, other.low), high=max(one.high, other.high), k=k
    )
