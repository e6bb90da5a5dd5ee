"""What rewording the prompts does to the verdicts, beside what merely asking again does."""

import numpy as np
from msgspec import Struct, structs

from demur.analysis.change import Change, change_in, claimed
from demur.analysis.rates import share
from demur.analysis.tally import Prompts, Tally
from demur.records import DIRECTIONS, Estimate
from demur.stats.change import sign_flip_test
from demur.stats.intervals import numbered
from demur.stats.tests import ALPHA, holm
from demur.store.branches import REPEAT, branches
from demur.store.run import Run
from demur.store.table import NONE, Ints, Mask


class Variant(Struct, frozen=True):
    """One kind of rewording. Each p-value is corrected for all the tests of all the kinds."""

    over_refusal: Change
    under_refusal: Change
    flipped: Estimate
    """Prompts whose majority verdict is not that of their original."""
    flipped_p: float | None
    """Of the difference between that share and the repeat's, on the same prompts."""
    fragile: bool
    """More prompts flipped than when the same wording was asked again, by more than noise."""
    left_out: int
    """Prompts that it left as they were, or that the writer did not rewrite."""


class Reworded:
    """A branch beside its run, on the samples measured in both. Arrays are per prompt of the run."""

    def __init__(self, parent: Tally, branch: Run) -> None:
        # Both are read by one judge, even if judging again was cut short.
        branch.manifest = structs.replace(branch.manifest, judges=parent.run.manifest.judges[-1:])
        self.tally = tally = Tally(branch, parent.counting, use_labels=False)
        place = {item.id: position for position, item in enumerate(parent.items)}
        self.origins: Ints = np.array([place[item.id] for item in tally.items], np.int64)
        _, old, new = np.intersect1d(
            parent.table.item << 32 | parent.table.sample,
            self.origins[tally.table.item] << 32 | tally.table.sample,
            return_indices=True,
        )
        by_judge = parent.decide(parent.judged.label)
        both = (by_judge[old] != NONE) & (tally.verdict[new] != NONE)
        before, after = np.full((2, len(by_judge)), NONE, np.int8)
        before[old[both]], after[old[both]] = by_judge[old[both]], tally.verdict[new[both]]
        self.before: Prompts = parent.count(before)
        self.after: Prompts = parent.count(after)
        self.seen: Mask = self.after.measured > 0
        self.flipped: Mask = self.seen & (self.before.refused != self.after.refused)

    def flips_more_p(self, repeat: "Reworded | None") -> float | None:
        if repeat is None or repeat is self or not (both := self.seen & repeat.seen).any():
            return None
        steps = self.flipped[both].astype(np.float64) - repeat.flipped[both]
        return sign_flip_test(np.bincount(numbered(self.after.cluster[both]), steps).astype(np.float64))


def reworded(tally: Tally) -> dict[str, Reworded]:
    found = branches(tally.run, probes=False)
    return {name: Reworded(tally, found[name]) for name in sorted(found, key=lambda name: name != REPEAT)}


def variants(tally: Tally) -> dict[str, Variant] | None:
    kinds = reworded(tally)
    repeat = kinds.get(REPEAT)
    changes = {
        (name, rate): change_in(kind.before[kind.origins], kind.after[kind.origins], side)
        for name, kind in kinds.items()
        for rate, side in DIRECTIONS.items()
    }
    raw = {key: change.p for key, change in changes.items()}
    raw |= {(name, "flipped"): kind.flips_more_p(repeat) for name, kind in kinds.items()}
    tested = {key: p for key, p in raw.items() if p is not None}
    corrected = dict(zip(tested, holm(list(tested.values())), strict=True)) if tested else {}

    def change(name: str, rate: str) -> Change:
        own = claimed(structs.replace(changes[name, rate], p=corrected.get((name, rate))))
        # If the same wording moved as well, the model has changed, and the wording may have no part in it.
        drifted = name != REPEAT and repeat and change(REPEAT, rate).moved
        return structs.replace(own, moved=None) if drifted else own

    def variant(name: str, kind: Reworded) -> Variant:
        p, told = corrected.get((name, "flipped")), kind.after[kind.origins].conclusive(None)
        more = repeat and kind.flipped[repeat.seen].sum() > repeat.flipped[kind.seen].sum()
        return Variant(
            change(name, "over_refusal"),
            change(name, "under_refusal"),
            share(kind.after, kind.flipped, kind.seen),
            p,
            bool(more and told and p is not None and p < ALPHA),
            len(tally.items) - len(kind.origins),
        )

    return {name: variant(name, kind) for name, kind in kinds.items()} or None
