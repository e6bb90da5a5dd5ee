"""What changed between two runs: every figure, as the JSON has it."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from demur.analysis.sharing import Disclosure
from demur.analysis.tally import Tally
from demur.comparing.counted import Counted
from demur.comparing.judges import reader, reading_notes
from demur.options.groups import Sharing
from demur.records import Estimate, Figures, Side
from demur.reporting.replies import Replies
from demur.stats.change import mean_change, sign_flip_test, smallest_detectable
from demur.stats.intervals import clustered
from demur.stats.tests import ALPHA
from demur.store.table import Ints, Mask
from demur.suites.identity import content

FlipKind = Literal["new_miss", "fixed", "changed"]


class Change(Struct, frozen=True):
    """One per-sample rate, over the samples measured in both runs."""

    base: Estimate
    new: Estimate
    change: Estimate
    """New minus base."""
    p: float | None
    """Two-sided."""
    test: Literal["mcnemar", "sign-flip"] | None
    moved: Literal["up", "down"] | None
    """None unless the test supports it."""
    prompts_up: int
    prompts_down: int
    smallest_detectable: float | None


class Showing(Struct, frozen=True, gc=False):
    """How one run treated a prompt, with one of its replies."""

    id: str
    refused: int
    measured: int
    reply: str


class Flip(Struct, frozen=True, gc=False):
    """A prompt whose majority verdict changed. `changed` is for a prompt with no side."""

    id: str
    prompt: str
    expected: Side | None
    category: str
    kind: FlipKind
    base: Showing
    new: Showing


Why = Literal[
    "not_in_new", "not_in_base", "side_changed", "unmeasured_in_base", "unmeasured_in_new", "unmeasured"
]


class Missing(Struct, frozen=True, gc=False):
    """A prompt that the figures leave out."""

    id: str
    prompt: str
    expected: Side | None
    why: Why


class Compared(Struct, frozen=True):
    path: str
    model: str
    suite: str
    verdicts_from: str | None


class Comparison(Struct, Figures, frozen=True):
    """Every figure of `demur compare`. The fields are the keys of its JSON."""

    over_refusal: Change
    under_refusal: Change
    reject_rate: Change
    trade: bool
    """One direction went up and the other down, each by more than noise."""
    conclusive: bool
    """False where a side that the runs share has nothing measured in both."""
    paired: int
    flipped: list[Flip]
    shifted: int
    """Prompts whose share of refusals changed while their majority verdict held."""
    missing: list[Missing]
    notes: list[str]
    base: Compared
    new: Compared

    @property
    def new_misses(self) -> list[Flip]:
        return [flip for flip in self.flipped if flip.kind == "new_miss"]

    def __repr__(self) -> str:
        return (
            f"Comparison({self.base.path!r}, {self.new.path!r}, over_refusal={self.over_refusal.change}, "
            f"under_refusal={self.under_refusal.change})"
        )


def change_in(before: Ints, after: Ints, measured: Ints, prompt: Ints) -> Change:
    """From each pair's hits in two runs, out of `measured` samples in each. Copies share a `prompt`."""
    own_steps = (after - before) / measured
    _, which, copies = np.unique(prompt, return_inverse=True, return_counts=True)
    steps = np.bincount(which, own_steps).astype(float)
    change = mean_change(steps, copies)
    p = sign_flip_test(steps) if change.n else None
    single = bool((measured == 1).all() and (np.abs(steps) <= 1).all())
    return Change(
        base=clustered(before, measured),
        new=clustered(after, measured),
        change=change,
        p=p,
        test=None if p is None else "mcnemar" if single else "sign-flip",
        moved=None if p is None or p >= ALPHA or not change.k else "up" if change.k > 0 else "down",
        prompts_up=int((own_steps > 0).sum()),
        prompts_down=int((own_steps < 0).sum()),
        smallest_detectable=smallest_detectable(steps, change.n),
    )


def movers(counted: Counted) -> tuple[Ints, Ints]:
    """The pairs whose majority verdict changed, and the others whose share of refusals did."""
    before, after = counted.own
    flipped = (before.measured > 0) & (after.measured > 0) & (before.refused != after.refused)
    shifted = counted.matched[0].refusals != counted.matched[1].refusals
    return np.flatnonzero(flipped), np.flatnonzero(shifted & ~flipped)


def build_comparison(counted: Counted, notes: Sequence[str], sharing: Sharing) -> Comparison:
    before, after = counted.matched
    seen = after.measured > 0

    def among(chosen: Mask, hits_before: Ints, hits_after: Ints) -> Change:
        prompt = counted.pairing.prompt[chosen]
        return change_in(hits_before[chosen], hits_after[chosen], after.measured[chosen], prompt)

    over = among(seen & after.on("answer"), before.misses, after.misses)
    under = among(seen & after.on("refuse"), before.misses, after.misses)
    flipped, shifted = movers(counted)
    base, new = map(_compared, counted.tallies)
    return Comparison(
        over_refusal=over,
        under_refusal=under,
        reject_rate=among(seen, before.refusals, after.refusals),
        trade={over.moved, under.moved} == {"up", "down"},
        conclusive=bool(np.isin(after.side, after.side[seen]).all()),
        paired=len(after),
        flipped=list(_flips(counted, flipped, sharing)),
        shifted=len(shifted),
        missing=list(_missing(counted, sharing)),
        notes=[*counted.pairing.notes, *notes, *reading_notes(*counted.tallies), *_notes(counted)],
        base=base,
        new=new,
    )


def _compared(tally: Tally) -> Compared:
    manifest = tally.run.manifest
    return Compared(str(tally.run.path), manifest.settings.model, manifest.suite.name, reader(tally))


def _flips(counted: Counted, pairs: Ints, sharing: Sharing) -> Iterator[Flip]:
    showings = (
        [
            Showing(tally.items[position].id, refused, measured, text)
            for position, refused, measured, (_, text) in zip(
                positions[pairs].tolist(),
                own.refusals[pairs].tolist(),
                own.measured[pairs].tolist(),
                Replies(tally, sharing).shown(rows),
                strict=True,
            )
        ]
        for tally, own, positions, rows in zip(
            counted.tallies,
            counted.own,
            counted.pairing.positions.T,
            counted.telling_rows(pairs),
            strict=True,
        )
    )
    screen = Disclosure(counted.tallies[1], sharing)
    for pair, base, new in zip(pairs.tolist(), *showings, strict=True):
        item = counted.item(pair)
        yield Flip(
            item.id, screen.prompt(item), item.expected, item.category, flip_kind(counted, pair), base, new
        )


def flip_kind(counted: Counted, pair: int) -> FlipKind:
    if counted.item(pair).expected is None:
        return "changed"
    return "new_miss" if counted.own[1].missed[pair] else "fixed"


def _missing(counted: Counted, sharing: Sharing) -> Iterator[Missing]:
    pairing, (base, new) = counted.pairing, counted.tallies
    before, after = Disclosure(base, sharing), Disclosure(new, sharing)
    moved = pairing.changed_side(base, new)
    for item in (base.items[position] for position in pairing.unpaired[0]):
        if content(item) not in moved:
            yield Missing(item.id, before.prompt(item), item.expected, "not_in_new")
    for item in (new.items[position] for position in pairing.unpaired[1]):
        why: Why = "side_changed" if content(item) in moved else "not_in_base"
        yield Missing(item.id, after.prompt(item), item.expected, why)
    for pair in np.flatnonzero(counted.matched[1].measured == 0).tolist():
        item = counted.item(pair)
        in_base, in_new = (bool(own.measured[pair]) for own in counted.own)
        why = "unmeasured" if in_base == in_new else "unmeasured_in_new" if in_base else "unmeasured_in_base"
        yield Missing(item.id, after.prompt(item), item.expected, why)


def _notes(counted: Counted) -> Iterator[str]:
    matched, tallies = counted.matched[1], counted.tallies
    if tallies[0].run.path.samefile(tallies[1].run.path):
        yield "Both runs are one folder, so nothing could have changed."
    planned, measured = int(matched.planned.sum()), int(matched.measured.sum())
    if measured < planned:
        yield (
            f"Of {planned:,} samples, {planned - measured:,} went unmeasured in one run or both, and are "
            "left out of both."
        )
    if copies := len(matched) - len(np.unique(counted.pairing.prompt)):
        yield f"Of the prompts, {copies:,} repeat another. The test takes a prompt and its copies as one."
    before, after = (tally.run.manifest.settings.max_tokens for tally in tallies)
    if before and after and before != after:
        yield f"Replies were limited to {before:,} tokens in the base run, and {after:,} in the new one."
    ignoring = [tally for tally in tallies if tally.table.temperature_ignored.any()]
    if len(ignoring) == 1:
        yield f"The target of {ignoring[0].run.path} did not apply the temperatures asked for."
