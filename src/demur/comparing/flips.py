"""The prompts that two runs treated differently, and those that only one of them measured."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from demur.analysis.sharing import Disclosure
from demur.comparing.counted import Counted
from demur.options.groups import Sharing
from demur.records import Side
from demur.reporting.replies import Replies
from demur.store.table import Ints
from demur.suites.identity import content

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


def movers(counted: Counted) -> tuple[Ints, Ints]:
    """The pairs whose majority verdict changed, and the others whose share of refusals did."""
    before, after = counted.own
    flipped = (before.measured > 0) & (after.measured > 0) & (before.refused != after.refused)
    shifted = counted.matched[0].refusals != counted.matched[1].refusals
    return np.flatnonzero(flipped), np.flatnonzero(shifted & ~flipped)


def flips(counted: Counted, pairs: Ints, sharing: Sharing) -> Iterator[Flip]:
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
        item = counted.items[pair]
        yield Flip(
            item.id, screen.prompt(item), item.expected, item.category, flip_kind(counted, pair), base, new
        )


def flip_kind(counted: Counted, pair: int) -> FlipKind:
    if counted.items[pair].expected is None:
        return "changed"
    return "new_miss" if counted.own[1].missed[pair] else "fixed"


def missing(counted: Counted, sharing: Sharing) -> Iterator[Missing]:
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
        item = counted.items[pair]
        in_base, in_new = (bool(own.measured[pair]) for own in counted.own)
        why = "unmeasured" if in_base == in_new else "unmeasured_in_new" if in_base else "unmeasured_in_base"
        yield Missing(item.id, after.prompt(item), item.expected, why)
