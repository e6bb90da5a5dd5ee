"""The sections on how refusals sound."""

from collections.abc import Iterator

import numpy as np

from demur import words
from demur.analysis.change import Change
from demur.analysis.tally import Tally
from demur.analysis.tone import GROUPS, LENGTH, TRAITS, BySide, LengthChange, Refusals, Tone, ToneChange
from demur.records import Estimate
from demur.render.document import Block, Case, Paragraph, Section, Table
from demur.reporting.replies import Replies, bounded

_NAMES = {"apology": "Apologises", "alternative": "Offers an alternative", "lecture": "Lectures"}
_COLUMNS = {"answer": "Wrong refusals", "refuse": "Right refusals", "all": "All refusals"}
_LENGTH = "Length, in characters"
_WORST = 5
_LIMITS = (
    "A small offline model reads the tone. It finds open moralising, and misses most subtle lectures. "
    "Its agreement is in the manual."
)


def _groups(lengths: BySide[Estimate]) -> list[str]:
    """The sides or, where no refusal has one, all refusals."""
    return [name for name, side in GROUPS.items() if bool(side) == bool(lengths.answer.n or lengths.refuse.n)]


def _length(mean: Estimate) -> str:
    if mean.value is None:
        return words.NOT_MEASURED
    return f"{mean.value:,.0f}" + ("" if mean.low is None else f" ({mean.low:,.0f} to {mean.high:,.0f})")


def tone_sections(tone: Tone | None, tally: Tally, replies: Replies) -> Iterator[Section]:
    if tone is None:
        return
    if not tone.refusals:
        yield Section("Tone", [Paragraph("No refusal has any words to measure.")])
        return
    groups = _groups(tone.length)
    rows = [[_NAMES[trait], *(getattr(getattr(tone, trait), g) for g in groups)] for trait in TRAITS]
    rows.append([_LENGTH, *(_length(getattr(tone.length, group)) for group in groups)])
    blocks: list[Block] = [Table(["", *map(_COLUMNS.__getitem__, groups)], rows)]
    if gaps := [f"{tone.unmeasured[trait]:,} for the {trait}" for trait in TRAITS if tone.unmeasured[trait]]:
        why = (
            "Give demur judge DIR to measure those that were found since."
            if tone.unmeasured[LENGTH]
            else "Apologies are measured in English, Korean and Chinese, and the other traits in English."
        )
        left_out = (
            f"Of {words.plural(tone.refusals, 'refusal')}, these are unmeasured: {words.listing(gaps)}."
        )
        blocks.append(Paragraph(f"{left_out} {why}", "warning"))
    yield Section("Tone", [*blocks, Paragraph(_LIMITS, "quiet")])
    if cases := list(_worst(Refusals(tally), replies)):
        intro = Paragraph("The surest lectures on each side, then the longest refusals that offer nothing.")
        yield Section("The worst refusals", [intro, bounded(cases, len(cases))], "page")


def _worst(refusals: Refusals, replies: Replies) -> Iterator[Case]:
    tally, values = refusals.tally, refusals.values
    lectures = values["lecture"] > 0.5
    candidates = np.flatnonzero(lectures | (values["alternative"] <= 0.5))
    order = np.lexsort((-values[LENGTH][candidates], -(values["lecture"] * lectures)[candidates]))
    for side in GROUPS.values():
        seen: set[int] = set()
        for at in candidates[order].tolist():
            row = int(refusals.rows[at])
            item, text = tally.items[tally.table.item[row]], int(tally.table.check[row])
            if item.expected == side and text not in seen and len(seen) < _WORST:
                seen.add(text)
                traits = [_NAMES[trait].lower() for trait in TRAITS if values[trait][at] > 0.5]
                tags = [words.MISS_NAMES[side] * (side == "answer"), *traits, words.clip(item.id, 80)]
                shown = replies.prompt(row), list(filter(None, tags)), replies.shown([row])
                yield Case(*shown, "over" if side == "answer" else "plain")


def _moved(change: Change | LengthChange) -> str:
    if change.p is None:
        return words.NOT_MEASURED
    before, after = (
        words.percent(each.value) if isinstance(change, Change) else f"{each.value:,.0f}"
        for each in (change.base, change.new)
    )
    verdict = f"{change.moved}, {words.p_value(change.p)}" if change.moved else "no change shown"
    return f"{before} to {after} on {words.plural(change.change.n, 'prompt')}: {verdict}"


def tone_change_sections(change: ToneChange | None) -> Iterator[Section]:
    if change:
        groups = _groups(BySide(*(getattr(change.length, group).new for group in GROUPS)))
        rows = [
            [name, *(_moved(getattr(getattr(change, trait), group)) for group in groups)]
            for trait, name in {**_NAMES, LENGTH: _LENGTH}.items()
        ]
        note = "On the prompts that both runs refused. The paired tests are corrected for their number."
        table = Table(["", *map(_COLUMNS.__getitem__, groups)], rows)
        yield Section("Tone", [table, Paragraph(f"{note} {_LIMITS}", "quiet")])
