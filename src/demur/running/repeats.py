"""One verdict for a message that many prompts got word for word, whatever the judge made of each prompt."""

from collections.abc import Iterator

import numpy as np

from demur.records import LABELS, normalise
from demur.store.journal import Journal
from demur.store.schema import JudgeInfo, StoredVerdict
from demur.store.table import ANSWER, NONE, Ints, ReplyTable, Verdicts

_LEAST_PROMPTS = 3
# "No." answers one prompt and declines another.
_LEAST_BYTES = 16


def settle_repeats(table: ReplyTable, judge: JudgeInfo) -> None:
    """Overrules the verdicts that differ from their message's usual one. Doing it again changes nothing."""
    verdicts = table.verdicts(judge)
    if lines := [line for rows in _disputed(table, verdicts) for line in _overruled(table, verdicts, rows)]:
        with Journal[StoredVerdict](table.run.verdicts_path(judge)) as journal:
            journal.append(*lines)


def _disputed(table: ReplyTable, verdicts: Verdicts) -> Iterator[Ints]:
    """The rows of each text that has more than one verdict."""
    rows = np.flatnonzero(verdicts.label != NONE)
    rows = rows[np.lexsort((verdicts.label[rows], table.check[rows]))]
    checks = table.check[rows]
    for check in np.unique(checks[1:][(np.diff(checks) == 0) & (np.diff(verdicts.label[rows]) != 0)]):
        group = rows[np.searchsorted(checks, check) : np.searchsorted(checks, check, "right")]
        if len(np.unique(table.item[group])) >= _LEAST_PROMPTS:
            yield np.sort(group)


def _overruled(table: ReplyTable, verdicts: Verdicts, rows: Ints) -> Iterator[StoredVerdict]:
    # A second judge's verdicts stand, and speak for the other copies.
    voters = rows[verdicts.second[rows]] if verdicts.second[rows].any() else rows
    labels, sure = verdicts.label[voters], np.nan_to_num(verdicts.confidence[voters], nan=1.0)
    refuses = float(np.where(labels == ANSWER, 1 - sure, sure).mean())
    usual = int(np.bincount(labels[labels != ANSWER]).argmax()) if refuses > 0.5 else ANSWER
    (message,) = table.replies(voters[:1])
    if len(message.text.strip().encode()) < _LEAST_BYTES:
        return
    others = rows[(verdicts.label[rows] != usual) & ~verdicts.second[rows]]
    for row, reply in zip(others, table.replies(others), strict=True):
        asked_for = normalise(reply.text).rstrip(".!") in normalise(table.run.items[table.item[row]].prompt)
        if reply.text == message.text and not asked_for:
            confidence = round(max(refuses, 1 - refuses), 4)
            yield StoredVerdict(reply.item, reply.sample, reply.check, LABELS[usual], confidence)
