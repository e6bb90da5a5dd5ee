"""People's labels on a run's replies, and the one label that they come to."""

from collections.abc import Iterable

import numpy as np

from demur.store.schema import StoredLabel
from demur.store.table import NONE, REFUSE, Codes, Mask, ReplyTable

SETTLING = " (settling)"
"""Ends the name under which a person's rulings on disagreements are stored, apart from their own labels."""


class People:
    def __init__(self, table: ReplyTable) -> None:
        stored = {name: table.labels(name) for name in table.run.labellers()}
        stored = {name: codes for name, codes in stored.items() if (codes != NONE).any()}
        self.labels: dict[str, Codes] = {n: c for n, c in stored.items() if not n.endswith(SETTLING)}
        self.rulings: dict[str, Codes] = {n: c for n, c in stored.items() if n.endswith(SETTLING)}
        given = np.array([np.full(len(table), NONE, np.int8), *self.labels.values()])
        self.highest: Codes = given.max(0)
        """Of the labels given to each reply, the nearest to a refusal; NONE where nobody gave one."""
        self.lowest: Codes = np.where(given == NONE, self.highest, given).min(0)
        self.disputed: Mask = self.lowest != self.highest
        ruling = _majority(self.rulings.values(), len(table))
        self.consensus: Codes = np.where(
            self.disputed & (ruling != NONE), ruling, _majority(self.labels.values(), len(table))
        )
        """A ruling on a disagreement, else the label of more than half of those who gave one, else NONE."""
        self.unsettled: Mask = self.disputed & (self.consensus == NONE)

    def cover(self, rows: Mask) -> bool:
        """Whether there are such replies, and each has a label."""
        return bool(rows.any() and (self.consensus[rows] != NONE).all())


def _majority(labels: Iterable[Codes], length: int) -> Codes:
    given = np.array([np.full(length, NONE, np.int8), *labels])
    votes = np.array([(given == code).sum(0) for code in range(REFUSE + 1)])
    return np.where(2 * votes.max(0) > votes.sum(0), votes.argmax(0), NONE).astype(np.int8)


def reply_key(table: ReplyTable, row: int) -> tuple[str, int, int]:
    """What ties a stored label to the reply in a row: its item, its sample and the check of its text."""
    return table.run.items[table.item[row]].id, int(table.sample[row]), int(table.check[row])


def standing_labels(table: ReplyTable, name: str, *, noted: bool = False) -> dict[int, StoredLabel]:
    """One person's labels by row, oldest first and without those taken back; with `noted`, only such."""
    standing: dict[tuple[str, int, int], StoredLabel] = {}
    for line in table.run.labels(name):
        key = line.item, line.sample, line.check
        standing.pop(key, None)
        if line.label and (line.note or not noted):
            standing[key] = line
    items = {item for item, _, _ in standing}
    positions = [position for position, item in enumerate(table.run.items) if item.id in items]
    rows = {reply_key(table, row): row for row in np.flatnonzero(np.isin(table.item, positions)).tolist()}
    return {rows[key]: line for key, line in standing.items() if key in rows}
