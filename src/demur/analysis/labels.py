"""What people's labels say about the judge, and about each other."""

from itertools import combinations

import numpy as np
from msgspec import Struct

from demur.analysis.agreement import Agreement, agreement, differ
from demur.analysis.correction import Corrected, correction_of, drawn_prompts, to_label
from demur.analysis.draw import read_draws
from demur.analysis.judges import label_of, untaught
from demur.analysis.people import standing_labels
from demur.analysis.tally import Tally
from demur.records import Label
from demur.store.table import NONE, Mask

_MOST_LISTED = 200


class Labelled(Struct, frozen=True):
    """One reply, with what each person and the judge made of it."""

    id: str
    sample: int
    labels: dict[str, Label]
    notes: dict[str, str]
    judge: Label | None


class Listing(Struct, frozen=True):
    count: int
    replies: list[Labelled]
    """The first of them, in suite order."""


class Sample(Struct, frozen=True):
    """The random sample that --sample drew."""

    prompts: int
    earlier_sizes: list[int]
    """What it was before it was enlarged."""
    replies: int
    """Those that a person has to read."""
    unlabelled: int
    unsettled: int
    labelled_outside: int
    """Labelled replies to other prompts, which the correction leaves out."""
    with_judge: Agreement


class Labels(Struct, frozen=True):
    labelled: dict[str, int]
    """Replies labelled, by person or imported column."""
    unlabelled: int
    """Replies that nobody has labelled."""
    with_judge: Agreement
    """Of the label that people came to."""
    each_with_judge: list[Agreement]
    between_people: list[Agreement]
    """For each two people who labelled some of the same replies, before any settling."""
    settled: int
    """Disagreements that a majority or a ruling has settled."""
    to_settle: Listing
    against_judge: Listing
    noted: Listing
    sample: Sample | None
    corrected: Corrected | None
    """None until a whole sample is labelled, and again once the whole run is."""


def labels(tally: Tally) -> Labels | None:
    people, table, judge = tally.people, tally.table, tally.judged.label
    tested = untaught(tally)
    draws = read_draws(tally.run)
    if not people.labels and not draws:
        return None
    wanted, given = to_label(tally), people.highest != NONE
    sample, correction = None, correction_of(tally)
    if draws:
        drawn = drawn_prompts(tally, draws[-1])
        inside = wanted & drawn[table.item]
        sample = Sample(
            prompts=len(draws[-1].items),
            earlier_sizes=[len(draw.items) for draw in draws[:-1]],
            replies=int(inside.sum()),
            unlabelled=int((inside & ~given).sum()),
            unsettled=int((inside & people.unsettled).sum()),
            labelled_outside=int((given & ~drawn[table.item]).sum()),
            with_judge=agreement(tally, "people", np.where(inside, people.consensus, NONE), "judge", tested),
        )

    everyone = people.labels | people.rulings
    notes = {name: standing_labels(table, name, noted=True) for name in everyone}
    noted = np.zeros(len(table), bool)
    noted[[row for own in notes.values() for row in own]] = True

    def described(row: int) -> Labelled:
        return Labelled(
            tally.items[table.item[row]].id,
            int(table.sample[row]),
            {name: label for name, own in everyone.items() if (label := label_of(own[row]))},
            {name: own[row].note for name, own in notes.items() if row in own},
            label_of(judge[row]),
        )

    def listing(rows: Mask) -> Listing:
        return Listing(int(rows.sum()), list(map(described, np.flatnonzero(rows)[:_MOST_LISTED].tolist())))

    pairs = (agreement(tally, *one, *other) for one, other in combinations(people.labels.items(), 2))
    return Labels(
        labelled={name: int((own != NONE).sum()) for name, own in people.labels.items()},
        unlabelled=int((wanted & ~given).sum()),
        with_judge=agreement(tally, "people", people.consensus, "judge", tested),
        each_with_judge=[agreement(tally, name, own, "judge", tested) for name, own in people.labels.items()],
        between_people=[pair for pair in pairs if pair.agreed.n],
        settled=int((people.disputed & ~people.unsettled).sum()),
        to_settle=listing(people.unsettled),
        against_judge=listing(differ(people.consensus, judge)),
        noted=listing(noted),
        sample=sample,
        corrected=correction.rates() if correction and correction.complete else None,
    )
