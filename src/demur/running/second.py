"""Which replies go to a second judge, and its file's copy of the first judge's other verdicts."""

import math
from collections.abc import Iterator

import numpy as np

from demur.errors import InputError
from demur.records import LABELS
from demur.store.schema import SEEN_IN, StoredVerdict
from demur.store.table import NONE, Mask, ReplyTable, Verdicts


def least_sure(table: ReplyTable, first: Verdicts, share: float, name: str) -> Mask:
    """That share of the replies that a judge reads, starting with those that it could not judge."""
    rows = np.flatnonzero(table.needs_verdict & ~first.canned)
    sure = np.where(first.label[rows] == NONE, 0, first.confidence[rows])
    if share < 1 and np.isnan(sure).any():
        raise InputError(
            f"The judge {name} gives no confidence, so no reply is the least sure. Leave out --second-judge, "
            "or use it as --judge."
        )
    # Ties go by the text's checksum, which favours no part of the suite.
    order = np.lexsort((table.check[rows], sure))
    chosen = np.zeros(len(table), bool)
    chosen[rows[order[: math.ceil(round(share * len(rows), 6))]]] = True
    return chosen


def copies(table: ReplyTable, first: Verdicts, wanted: Mask) -> Iterator[StoredVerdict]:
    for row in np.flatnonzero(wanted & (first.label != NONE)):
        confidence = float(first.confidence[row])
        yield StoredVerdict(
            table.run.items[table.item[row]].id,
            int(table.sample[row]),
            int(table.check[row]),
            LABELS[first.label[row]],
            None if math.isnan(confidence) else confidence,
            canned=bool(first.canned[row]),
            seen_in=SEEN_IN[first.seen_in[row]],
        )
