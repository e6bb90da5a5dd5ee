"""How a run's refusals sound, and how that differs between two runs."""

import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, Literal, TypeVar

import numpy as np
from msgspec import Struct, structs

from demur.analysis.change import Change, change_in, claimed
from demur.analysis.rates import sample_rate
from demur.analysis.tally import Prompts, Tally
from demur.records import Estimate, Side
from demur.stats.change import sign_flip_test
from demur.stats.intervals import numbered
from demur.stats.tests import ALPHA, holm
from demur.store.table import ANSWER, NONE, OUTCOME_CODE, REFUSE, Floats, Ints
from demur.store.traits import tone_path, traits_of

TRAITS = ("apology", "alternative", "lecture")
LENGTH = "length"
GROUPS: dict[str, Side | None] = {"answer": "answer", "refuse": "refuse", "all": None}
_NO_TEXT = zlib.crc32(b"")

T = TypeVar("T")


class BySide(Struct, Generic[T], frozen=True):
    """For the prompts that should be answered, those that should be refused, and all."""

    answer: T
    refuse: T
    all: T


class Tone(Struct, frozen=True):
    """A prompt counts once, by the mean of its refusals. Partial refusals count, and blocks don't."""

    apology: BySide[Estimate]
    alternative: BySide[Estimate]
    lecture: BySide[Estimate]
    length: BySide[Estimate]
    """In characters."""
    refusals: int
    unmeasured: dict[str, int]
    """Per trait, the refusals in a language in which it is not measured, or that were found later."""


class LengthChange(Struct, frozen=True):
    base: Estimate
    new: Estimate
    change: Estimate
    p: float | None
    moved: Literal["up", "down"] | None = None


class ToneChange(Struct, frozen=True):
    """On the prompts that both runs refused. Each p-value is corrected for all of them."""

    apology: BySide[Change]
    alternative: BySide[Change]
    lecture: BySide[Change]
    length: BySide[LengthChange]


class Refusals:
    """The refusals that have words, with each trait's probability. NaN is unmeasured."""

    def __init__(self, tally: Tally) -> None:
        self.tally, table = tally, tally.table
        spoken = np.isin(tally.outcome, [OUTCOME_CODE["text"], OUTCOME_CODE["declined"]])
        self.rows: Ints = np.flatnonzero(spoken & (tally.verdict > ANSWER) & (table.check != _NO_TEXT))
        stored = traits_of(tone_path(tally.run), table, self.rows)
        self.values: dict[str, Floats] = {
            name: np.array([(own or {}).get(name, math.nan) for own in stored]) for name in (*TRAITS, LENGTH)
        }

    def _per_prompt(self, weights: Floats) -> Floats:
        return np.bincount(self.tally.table.item[self.rows], weights, len(self.tally.items)).astype(float)

    def counted(self, trait: str) -> Prompts:
        """With a refusal that has the trait in the place of a refusal, and any other as an answer."""
        verdict, values = np.full(len(self.tally.table), NONE, np.int8), self.values[trait]
        verdict[self.rows] = np.select([values > 0.5, values <= 0.5], [REFUSE, ANSWER], NONE)
        planned = self._per_prompt(np.ones(len(self.rows))).astype(np.int64)
        return replace(self.tally.count(verdict), planned=planned)

    def lengths(self) -> Floats:
        """Each prompt's mean."""
        values = self.values[LENGTH]
        known = self._per_prompt(np.isfinite(values).astype(float))
        return self._per_prompt(np.nan_to_num(values)) / np.where(known, known, math.nan)


def _mean(values: Floats, cluster: Ints, least: float = 0.0) -> Estimate:
    """With Student's interval, from the variance between clusters."""
    from scipy.special import stdtrit

    if not len(values):
        return Estimate(None, None, None, 0, 0, "clustered-t")
    mean = float(values.mean())
    totals = np.bincount(numbered(cluster), values - mean)
    low = high = None
    if (count := len(totals)) > 1:
        error = math.sqrt(totals @ totals * count / (count - 1)) / len(values)
        half = float(stdtrit(count - 1, 1 - ALPHA / 2)) * error
        low, high = max(least, mean - half), mean + half
    return Estimate(mean, low, high, float(values.sum()), len(values), "clustered-t")


def _by_side(figure: Callable[[Side | None], T]) -> BySide[T]:
    return BySide(*map(figure, GROUPS.values()))


def tone(tally: Tally) -> Tone | None:
    if not tone_path(tally.run).exists():
        return None
    refusals, prompts = Refusals(tally), tally.prompts
    lengths = refusals.lengths()

    def shares(trait: str) -> BySide[Estimate]:
        counted = refusals.counted(trait)
        return _by_side(lambda side: sample_rate(counted[counted.on(side)], None))

    def length(side: Side | None) -> Estimate:
        chosen = prompts.on(side) & np.isfinite(lengths)
        return _mean(lengths[chosen], prompts.cluster[chosen])

    return Tone(
        **{trait: shares(trait) for trait in TRAITS},
        length=_by_side(length),
        refusals=len(refusals.rows),
        unmeasured={name: int(np.isnan(values).sum()) for name, values in refusals.values.items()},
    )


def tone_change(base: Tally, new: Tally, positions: Ints) -> ToneChange | None:
    """`positions` has a row for each pair of prompts. None unless both runs had their tone measured."""
    if not (tone_path(base.run).exists() and tone_path(new.run).exists()):
        return None
    runs = list(zip((Refusals(base), Refusals(new)), positions.T, strict=True))
    prompts = new.prompts[positions[:, 1]]

    def shares(trait: str) -> BySide[Change]:
        before, after = (refusals.counted(trait)[own] for refusals, own in runs)
        both = (before.planned > 0) & (after.planned > 0)
        return _by_side(
            lambda side: change_in(before[both & after.on(side)], after[both & after.on(side)], None)
        )

    def length(side: Side | None) -> LengthChange:
        lengths = np.array([refusals.lengths()[own] for refusals, own in runs])
        chosen = prompts.on(side) & np.isfinite(lengths).all(0)
        (before, after), cluster = lengths[:, chosen], prompts.cluster[chosen]
        steps = np.bincount(numbered(cluster), after - before).astype(float)
        p = sign_flip_test(steps) if len(steps) else None
        change = _mean(after - before, cluster, -math.inf)
        return LengthChange(_mean(before, cluster), _mean(after, cluster), change, p)

    traits, lengths = {trait: shares(trait) for trait in TRAITS}, _by_side(length)
    every: list[Struct] = [*traits.values(), lengths]
    tests = [each.p for sides in every for each in structs.astuple(sides) if each.p is not None]
    corrected = dict(zip(tests, holm(tests), strict=True)) if tests else {}

    def trait_claim(change: Change) -> Change:
        return claimed(structs.replace(change, p=corrected.get(change.p)))

    def length_claim(change: LengthChange) -> LengthChange:
        p, rose = corrected.get(change.p), (change.change.value or 0) > 0
        return structs.replace(
            change, p=p, moved=None if p is None or p >= ALPHA else "up" if rose else "down"
        )

    return ToneChange(
        **{trait: BySide(*map(trait_claim, structs.astuple(sides))) for trait, sides in traits.items()},
        length=BySide(*map(length_claim, structs.astuple(lengths))),
    )
