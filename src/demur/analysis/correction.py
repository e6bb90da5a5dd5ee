"""A run's rates corrected for the judge's error, from the labels on its random sample."""

import numpy as np
from msgspec import structs

from demur.analysis.draw import Draw, read_draws
from demur.analysis.rates import TwoSided
from demur.analysis.tally import Prompts, Tally
from demur.records import SIDES, Estimate, Side
from demur.stats.correction import corrected, imputed
from demur.store.schema import SEEN_IN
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


class Correction:
    """What people's labels on part of a run say of its rates."""

    def __init__(self, tally: Tally, sample: Mask | None, rows: Mask | None = None) -> None:
        """`sample` is random and wholly labelled. `rows` are the replies to count, if not all."""
        people, table = tally.people, tally.table
        rows = np.ones(len(table), bool) if rows is None else rows
        read = to_label(tally) & (tally.outcome == OUTCOME_CODE["text"]) & rows
        given = people.highest != NONE

        def count(reading: Codes) -> Prompts:
            return tally.count(np.where(rows, tally.decide(reading), NONE))

        def having(replies: Mask) -> Mask:
            return np.asarray(np.bincount(table.item[replies], minlength=len(tally.items)) > 0)

        self.complete = sample is not None
        """Otherwise the labelled replies may have been picked, and can only cast doubt on the judge."""
        self._labelled = having(read & given)
        self._drawn = self._labelled if sample is None else sample
        # A label that taught the judge is right about its own reply, and no sample of the judge's errors.
        taught = having(given & (tally.judged.seen_in == SEEN_IN.index("teaching")))
        self._certain = ~having(read) | taught
        known = taught[table.item] & (people.consensus != NONE)
        self._judged = count(np.where(known, people.consensus, tally.judged.label))
        settled = np.where(given, people.consensus, tally.judged.label)
        self._readings = [
            count(np.where(people.unsettled, way, settled)) for way in (people.lowest, people.highest)
        ]
        self.prompts = self._readings[0]
        """By each reply's label where it has one."""

    def estimate(self, side: Side | None, among: Mask | None = None, *, majority: bool = False) -> Estimate:
        # A prompt that the judge left unjudged still has a rate that people can find, so it counts here.
        counted = self._judged.on(side) & (~self._certain | (self._judged.measured > 0))
        counted = counted if among is None else counted & among
        cases = self._cases(side, counted, majority)
        return _spanning(*(corrected(*case, self._judged.cluster[counted]) for case in cases))

    def _cases(self, side: Side | None, among: Mask, majority: bool) -> list[tuple[Floats, Floats, Mask]]:
        """The judge's rates and people's, for the two ways that open disagreements could be settled."""
        judged, *people = (
            p.own_rates(side, majority=majority)[among] for p in (self._judged, *self._readings)
        )
        return [(judged, np.where(self._drawn[among], own, np.nan), self._certain[among]) for own in people]

    def per_prompt(self, side: Side | None) -> tuple[Floats, Floats, Floats]:
        """Each prompt's per-sample rate three ways, with NaN where it is not counted.

        They are: by its labels alone; by those or else the judge; and with the judge's errors on the labelled
        prompts carried over to the rest.
        """
        known = np.mean([p.own_rates(side, majority=False) for p in self._readings], axis=0)
        likely, counted = known.copy(), ~np.isnan(known)
        if counted.any():
            likely[counted] = np.mean([imputed(*case) for case in self._cases(side, counted, False)], axis=0)
        return np.where(self._labelled, known, np.nan), known, likely

    def rates(self) -> Corrected:
        over, under = (self.estimate(side, majority=True) for side in SIDES)
        reject = self.estimate(None, majority=True) if (self._judged.side == NONE).all() else None
        return Corrected(over, under, TwoSided(*map(self.estimate, SIDES)), reject)


def correction_of(tally: Tally, rows: Mask | None = None) -> Correction | None:
    """None where the run has no labels, or so many that its figures rest on them."""
    people, wanted = tally.people, to_label(tally)
    if not people.labels or tally.from_people or people.cover(wanted):
        return None
    unlabelled = tally.table.item[wanted & (people.highest == NONE)]
    samples = (drawn_prompts(tally, draw) for draw in reversed(read_draws(tally.run)))
    # What is skipped or left for last may be what is hard, so part of a sample is no random sample.
    return Correction(tally, next((drawn for drawn in samples if not drawn[unlabelled].any()), None), rows)


def _spanning(one: Estimate, other: Estimate) -> Estimate:
    """Halfway between the two ways that open disagreements could be settled, with room for both."""
    if one == other or one.low is None or one.high is None or other.low is None or other.high is None:
        return one
    k = (one.k + other.k) / 2
    return structs.replace(
        one, value=k / one.n, low=min(one.low, other.low), high=max(one.high, other.high), k=k
    )
