"""Two runs' verdicts on the samples that they share."""

from functools import cached_property

import numpy as np
from msgspec import structs

from demur.analysis.change import Change, change_in, ranges_of, with_labels
from demur.analysis.correction import Correction, correction_of
from demur.analysis.tally import Prompts, Tally
from demur.comparing.pairing import Pairing
from demur.records import Item, Side
from demur.store.table import NONE, Ints, Mask


class Counted:
    """The verdicts on a pairing's samples. Every tuple is (base, new), and every array is per pair."""

    test = staticmethod(change_in)

    def __init__(self, pairing: Pairing, base: Tally, new: Tally) -> None:
        self.pairing, self.tallies = pairing, (base, new)
        # The appended code is what row NONE reads.
        self._verdicts = np.array(
            [np.append(t.verdict, NONE)[rows] for t, rows in zip(self.tallies, pairing.rows, strict=True)]
        )
        measured = self._verdicts != NONE
        self.own = self._count(0, measured[0]), self._count(1, measured[1])
        """Each run's measured samples, which give a prompt its verdict."""
        both = measured.all(0)
        self.matched = self._count(0, both), self._count(1, both)
        """The samples measured in both runs. The test needs equally many from each to be exact."""

    def _count(self, run: int, kept: Mask) -> Prompts:
        pairing = self.pairing
        cells = pairing.pair_of_sample[kept] * 3 + self._verdicts[run, kept]
        verdicts = np.bincount(cells, minlength=3 * len(pairing.positions)).reshape(-1, 3)
        whole = self.tallies[run].prompts
        return Prompts(
            whole.side[pairing.positions[:, run]], verdicts, pairing.planned, pairing.cluster, whole.strict
        )

    def change(self, side: Side | None) -> Change:
        judged = structs.replace(change_in(*self.matched, side), extremes=ranges_of(*self.own, side))
        base, new = (
            labels.estimate(side) if labels and labels.complete else None for labels in self.corrections
        )
        return with_labels(judged, base, new)

    @cached_property
    def corrections(self) -> list[Correction | None]:
        """Each over the samples measured in both runs."""
        shared = self.pairing.rows[:, (self._verdicts != NONE).all(0)]
        return [
            correction_of(t, np.isin(np.arange(len(t.table)), rows))
            for t, rows in zip(self.tallies, shared, strict=True)
        ]

    def item(self, pair: int) -> Item:
        return self.tallies[1].items[int(self.pairing.positions[pair, 1])]

    def telling_rows(self, pairs: Ints) -> Ints:
        """Shape (2, pairs): a reply from each run that shows how the prompt moved. Both must be measured."""
        before, after = (own.refusals / np.maximum(own.measured, 1) for own in self.own)
        owner = self.pairing.pair_of_sample
        towards_refusing = (after > before)[owner]
        rows = []
        for run, verdicts in enumerate(self._verdicts):
            # The codes run from answer to refuse.
            preference = np.where(towards_refusing == bool(run), -verdicts, verdicts)
            order = np.lexsort((preference, verdicts == NONE, owner))
            rows.append(self.pairing.rows[run, order[np.searchsorted(owner, pairs)]])
        return np.array(rows)
