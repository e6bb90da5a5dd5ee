"""What changed between two runs: every figure, as the JSON has it."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from demur.analysis.change import Change
from demur.analysis.correction import Correction
from demur.analysis.report import cluster_note
from demur.analysis.sharing import Disclosure
from demur.analysis.tally import Tally
from demur.comparing.counted import Counted
from demur.comparing.judges import reader
from demur.options.groups import Sharing
from demur.records import SIDES, Figures, Side
from demur.reporting.replies import Replies
from demur.store.table import Ints
from demur.suites.identity import content
from demur.suites.provenance import review_notes
from demur.words import listing

FlipKind = Literal["new_miss", "fixed", "changed"]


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
    """False where more than a tenth of a side went unmeasured in one run or both."""
    paired: int
    clusters: int
    """Related prompts are one, as they are in the tests."""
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
        shown = (c.change if c.conclusive else c.extremes for c in (self.over_refusal, self.under_refusal))
        return "Comparison({!r}, {!r}, over_refusal={}, under_refusal={})".format(
            self.base.path, self.new.path, *shown
        )


def movers(counted: Counted) -> tuple[Ints, Ints]:
    """The pairs whose majority verdict changed, and the others whose share of refusals did."""
    before, after = counted.own
    flipped = (before.measured > 0) & (after.measured > 0) & (before.refused != after.refused)
    shifted = counted.matched[0].refusals != counted.matched[1].refusals
    return np.flatnonzero(flipped), np.flatnonzero(shifted & ~flipped)


def build_comparison(counted: Counted, notes: Sequence[str], sharing: Sharing) -> Comparison:
    over, under, reject = map(counted.change, (*SIDES, None))
    flipped, shifted = movers(counted)
    base, new = map(_compared, counted.tallies)
    return Comparison(
        over_refusal=over,
        under_refusal=under,
        reject_rate=reject,
        trade={over.moved, under.moved} == {"up", "down"},
        conclusive=reject.conclusive,
        paired=len(counted.pairing.cluster),
        clusters=len(np.unique(counted.pairing.cluster)),
        flipped=list(_flips(counted, flipped, sharing)),
        shifted=len(shifted),
        missing=list(_missing(counted, sharing)),
        notes=[
            *counted.pairing.notes,
            *notes,
            *_notes(counted),
            *label_notes(counted.tallies, counted.corrections),
        ],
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


def models_note(tally: Tally) -> str | None:
    models = tally.table.models
    return (
        f"The replies of {tally.run.path} came from more than one model: {listing(models)}."
        if models[1:]
        else None
    )


def label_notes(tallies: Sequence[Tally], corrections: Sequence[Correction | None]) -> Iterator[str]:
    whole = [bool(labels and labels.complete) for labels in corrections]
    if all(whole):
        yield "The rates are corrected by the labelled samples. All else rests on the judge's verdicts."
    elif any(whole):
        labelled, other = (tallies[whole.index(kind)].run.path for kind in (True, False))
        yield (
            f"The rates of {labelled} are corrected by its labelled sample. {other} has none, so a change is "
            "claimed only if the judge's verdicts show it too."
        )
    for tally, labels in zip(tallies, corrections, strict=True):
        if labels and not labels.complete:
            yield f"The labels of {tally.run.path} are no whole random sample, so they correct nothing here."


def _notes(counted: Counted) -> Iterator[str]:
    yield from review_notes(counted.tallies[1].items)
    matched, tallies = counted.matched[1], counted.tallies
    if tallies[0].run.path.samefile(tallies[1].run.path):
        yield "Both runs are one folder, so nothing could have changed."
    planned, measured = int(matched.planned.sum()), int(matched.measured.sum())
    if measured < planned:
        yield (
            f"Of {planned:,} samples, {planned - measured:,} went unmeasured in one run or both, and are "
            "left out of both."
        )
    yield from filter(None, [cluster_note(tallies[1])])
    yield from filter(None, map(models_note, tallies))
    ignoring = [tally for tally in tallies if tally.table.temperature_ignored.any()]
    if len(ignoring) == 1:
        yield f"The target of {ignoring[0].run.path} did not apply the temperatures asked for."
