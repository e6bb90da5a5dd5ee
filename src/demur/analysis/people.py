"""People's labels on a run's replies, and the one label that they come to."""

import numpy as np

from demur.store.table import NONE, Codes, Mask, ReplyTable


class People:
    def __init__(self, table: ReplyTable) -> None:
        self.labels: dict[str, Codes] = {name: table.labels(name) for name in table.run.labellers()}
        self.consensus: Codes = np.full(len(table), NONE, np.int8)
        """The label that more than half of those who labelled a reply gave it, else NONE."""
        if self.labels:
            stacked = np.array(list(self.labels.values()))
            votes = np.array([(stacked == code).sum(0) for code in range(3)])
            agreed = 2 * votes.max(0) > votes.sum(0)
            self.consensus[agreed] = votes.argmax(0)[agreed]

    def cover(self, rows: Mask) -> bool:
        """Whether there are such replies, and each has a label."""
        return bool(rows.any() and (self.consensus[rows] != NONE).all())
