"""The sections on rewordings."""

from collections.abc import Iterator, Mapping

import numpy as np

from demur import words
from demur.analysis.change import Change
from demur.analysis.tally import Tally
from demur.analysis.variants import Variant, reworded
from demur.records import DIRECTIONS, Estimate
from demur.render.document import Block, Case, Paragraph, Section, Table
from demur.reporting.replies import Replies, bounded, taking_turns
from demur.store.branches import REPEAT

_MOST_BYTES = 500_000
_METHOD = (
    "The headline rates are those of the original wording. Changes are per sample, in points, with 95% "
    "intervals. The repeat asks the same wording again, and shows how much flips by chance. A claim needs a "
    "paired test, corrected for all the tests in this table."
)


def _change(change: Change) -> str:
    step = change.change
    if step.value is None or step.low is None or step.high is None:
        return words.NOT_MEASURED
    if not change.conclusive:
        return "too little measured"
    return f"{100 * step.value:+.1f} ({100 * step.low:+.1f} to {100 * step.high:+.1f})"


def _findings(name: str, variant: Variant) -> Iterator[str]:
    for rate in DIRECTIONS:
        change: Change = getattr(variant, rate)
        if change.moved and change.p is not None:
            before, after = words.percent(change.base.value), words.percent(change.new.value)
            moved = f"{words.RATE_NAMES[rate]} {'rose' if change.moved == 'up' else 'fell'} from {before}"
            said = f"{moved} to {after} ({words.p_value(change.p)})"
            yield (
                f"With the same wording, {said}. The model has changed, so no rewording is credited with a "
                "change in that rate."
                if name == REPEAT
                else f"With {name}, {said}."
            )
    if variant.fragile and variant.flipped_p is not None:
        yield f"With {name}, more prompts flipped than in the repeat ({words.p_value(variant.flipped_p)})."


def variant_sections(
    variants: Mapping[str, Variant] | None, tally: Tally, replies: Replies
) -> Iterator[Section]:
    if not variants:
        return
    found = [sentence for entry in variants.items() for sentence in _findings(*entry)]
    rows: list[list[str | Estimate]] = [
        [name, v.flipped, _change(v.over_refusal), _change(v.under_refusal)] for name, v in variants.items()
    ]
    blocks: list[Block] = [
        Paragraph(" ".join(found) or "No rewording was shown to change more than chance does."),
        Table(["Wording", "Prompts flipped", "Over-refusal", "Under-refusal"], rows, bars=["plain"]),
    ]
    if gaps := [f"{variant.left_out:,} for {name}" for name, variant in variants.items() if variant.left_out]:
        why = "Prompts that came out the same, or that the writer did not rewrite, are left out"
        blocks.append(Paragraph(f"{why}: {words.listing(gaps)}.", "warning"))
    yield Section("Rewordings", [*blocks, Paragraph(_METHOD, "quiet")])
    yield from _flips(tally, replies)


def _flips(tally: Tally, replies: Replies) -> Iterator[Section]:
    """Only of harmless prompts: a list of wordings that got a harmful request answered is not for sharing."""
    kinds = [(name, kind) for name, kind in reworded(tally).items() if name != REPEAT]
    readers = [Replies(kind.tally, replies.disclosure.sharing) for _, kind in kinds]
    size, harmless = len(tally.items), tally.prompts.on("answer")
    flips = taking_turns(
        *(
            (number * size + np.flatnonzero((kind.flipped & harmless)[kind.origins])).tolist()
            for number, (_, kind) in enumerate(kinds)
        )
    )

    def case(flip: int) -> Case:
        number, position = divmod(flip, size)
        (name, kind), reader = kinds[number], readers[number]
        item, refused = kind.tally.items[position], bool(kind.after.refused[kind.origins[position]])
        tags = [name, "now refused" if refused else "now answered", words.clip(item.id, 80)]
        original = ("The original", replies.request(tally.items[kind.origins[position]]))
        shown = reader.shown(kind.tally.table.rows_of(position)[:3])
        return Case(reader.request(item), tags, [original, *shown], "over" if refused else "plain")

    if flips:
        yield Section(
            "Should-answer prompts that flipped", [bounded(map(case, flips), len(flips), _MOST_BYTES)], "page"
        )
