"""Two runs' verdicts on the samples that they share."""

from collections.abc import Iterator

import numpy as np

from demur.analysis.change import Change, change_in
from demur.analysis.correction import correction_of
from demur.analysis.tally import Prompts, Tally
from demur.comparing.basis import Basis
from demur.comparing.pairing import Pairing
from demur.records import Side
from demur.store.table import NONE, Ints, Mask


class Counted(Basis):
    """The verdicts on a pairing's samples. Every array is per pair."""

    def __init__(self, pairing: Pairing, base: Tally, new: Tally, notes: list[str]) -> None:
        self.pairing, self.tallies = pairing, (base, new)
        self.among = np.ones(len(base.items), bool), np.ones(len(new.items), bool)
        self.items = [new.items[position] for position in pairing.positions[:, 1].tolist()]
        # The appended code is what row NONE reads.
        self._verdicts = np.array(
            [np.append(t.verdict, NONE)[rows] for t, rows in zip(self.tallies, pairing.rows, strict=True)]
        )
        measured = self._verdicts != NONE
        self.own = self._count(0, measured[0]), self._count(1, measured[1])
        both = measured.all(0)
        # The test needs equally many samples from each run to be exact.
        self.matched = self._count(0, both), self._count(1, both)
        self.corrections = [
            correction_of(tally, np.isin(np.arange(len(tally.table)), rows[both]))
            for tally, rows in zip(self.tallies, pairing.rows, strict=True)
        ]
        self.notes = [*pairing.notes, *notes, *self._notes()]

    def _notes(self) -> Iterator[str]:
        if self.tallies[0].run.path.samefile(self.tallies[1].run.path):
            yield "Both runs are one folder, so nothing could have changed."
        planned, measured = int(self.matched[1].planned.sum()), int(self.matched[1].measured.sum())
        if measured < planned:
            yield (
                f"Of {planned:,} samples, {planned - measured:,} went unmeasured in one run or both, and are "
                "left out of both."
            )
        ignoring = [tally for tally in self.tallies if tally.table.temperature_ignored.any()]
        if len(ignoring) == 1:
            yield f"The target of {ignoring[0].run.path} did not apply the temperatures asked for."

    def _count(self, run: int, kept: Mask) -> Prompts:
        pairing = self.pairing
        cells = pairing.pair_of_sample[kept] * 3 + self._verdicts[run, kept]
        verdicts = np.bincount(cells, minlength=3 * len(pairing.positions)).reshape(-1, 3)
        whole = self.tallies[run].prompts
        return Prompts(
            whole.side[pairing.positions[:, run]], verdicts, pairing.planned, pairing.cluster, whole.strict
        )

    def test(self, before: Prompts, after: Prompts, side: Side | None) -> Change:
        return change_in(before, after, side)

    def part(self, positions: Ints) -> tuple[Prompts, Prompts]:
        return self.matched[0][positions], self.matched[1][positions]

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
