"""What a comparison is made from, be it the same prompts twice or two periods of traffic."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from msgspec import structs

from demur.analysis.change import Change, claimed, ranges_of, with_labels
from demur.analysis.correction import Correction
from demur.analysis.tally import Prompts, Tally
from demur.records import Item, Side
from demur.stats.tests import ALPHA
from demur.store.table import Ints, Mask


class Basis(ABC):
    """Every tuple is (base, new)."""

    tallies: tuple[Tally, Tally]
    among: tuple[Mask, Mask]
    """Which of each run's prompts are compared."""
    items: Sequence[Item]
    own: tuple[Prompts, Prompts]
    """Each run's measured samples, which give a prompt its verdict."""
    matched: tuple[Prompts, Prompts]
    """The samples that are tested."""
    corrections: list[Correction | None]
    notes: list[str]
    level = ALPHA
    """A change overall is claimed under this p-value."""

    @abstractmethod
    def test(self, before: Prompts, after: Prompts, side: Side | None) -> Change: ...

    @abstractmethod
    def part(self, positions: Ints) -> tuple[Prompts, Prompts]:
        """What `matched` has of these `items`."""

    def change(self, side: Side | None) -> Change:
        judged = structs.replace(self.test(*self.matched, side), extremes=ranges_of(*self.own, side))
        base, new = (
            labels.estimate(side, among) if labels and labels.complete else None
            for labels, among in zip(self.corrections, self.among, strict=True)
        )
        return with_labels(claimed(judged, self.level), base, new, level=self.level)
