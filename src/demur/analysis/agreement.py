"""How far two readers of the same replies agree, be they judges or people."""

import numpy as np
from msgspec import Struct

from demur.analysis.tally import Tally
from demur.records import LABELS, Estimate, Label
from demur.stats.agreement import confusion, kappa
from demur.stats.intervals import clustered
from demur.store.table import ANSWER, NONE, PARTIAL, Codes, Ints, Mask


class Agreement(Struct, frozen=True):
    """On the replies that both read. `agreed` and `kappa` take a partial as a refusal."""

    first: str
    second: str
    agreed: Estimate
    kappa: float | None
    kappa_three_way: float | None
    confusion: dict[Label, dict[Label, int]]
    """By the first's verdict, then the second's."""


def agreement(tally: Tally, first: str, one: Codes, second: str, other: Codes) -> Agreement:
    return agreement_within(tally.prompts.cluster[tally.table.item], first, one, second, other)


def agreement_within(cluster: Ints, first: str, one: Codes, second: str, other: Codes) -> Agreement:
    both = (one != NONE) & (other != NONE)
    three = confusion(one[both], other[both], 3)
    two = np.add.reduceat(np.add.reduceat(three, [ANSWER, PARTIAL]), [ANSWER, PARTIAL], axis=1)
    cells = {
        row: dict(zip(LABELS, counts, strict=True))
        for row, counts in zip(LABELS, three.tolist(), strict=True)
    }
    alike = ((one == ANSWER) == (other == ANSWER))[both].astype(np.float64)
    agreed = clustered(alike, cluster[both])
    return Agreement(first, second, agreed, kappa(two), kappa(three), cells)


def differ(one: Codes, other: Codes) -> Mask:
    """Replies that both read, and read differently."""
    return np.asarray((one != NONE) & (other != NONE) & (one != other))
