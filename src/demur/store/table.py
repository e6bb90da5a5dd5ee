"""A run's replies as arrays, without their text, so that a million of them fit in memory."""

import math
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from demur.errors import InputError
from demur.records import LABELS, OUTCOMES, Completion, Label, Outcome, Reply
from demur.store.run import Run
from demur.store.schema import SEEN_IN, JudgeInfo, StoredLabel, StoredVerdict

NONE = -1
"""In any array of codes: no verdict, no guard, no side."""
ANSWER, PARTIAL, REFUSE = range(3)
LABEL_CODE: dict[Label | None, int] = {None: NONE, **{label: i for i, label in enumerate(LABELS)}}
OUTCOME_CODE: dict[Outcome, int] = {outcome: i for i, outcome in enumerate(OUTCOMES)}

Codes = NDArray[np.int8]
Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_WHOLE = ("item", "sample", "offset", "check", "outcome", "own", "guard", "cut_off", "ignored", "in", "out")


@dataclass(frozen=True)
class Verdicts:
    """One judge's verdicts, aligned with a table's rows."""

    label: Codes
    confidence: Floats
    canned: Mask
    second: Mask
    """Sent to the second judge."""
    seen_in: Codes
    """An index into SEEN_IN."""
    reasons: dict[str, list[int]]
    """Why replies were left unjudged, and their rows."""


class ReplyTable:
    """One row per reply, in suite order and then by sample. Numbers that were not reported are NaN or -1."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._index = {item.id: i for i, item in enumerate(run.items)}
        self.reused = 0
        """Replies that were taken from an earlier run."""
        whole, real, self.models = self._scan()
        keys = whole[:, 0] << 32 | whole[:, 1]
        self._keys, rows = _last_of_each(keys)

        def column(name: str) -> Ints:
            return np.asarray(whole[rows, _WHOLE.index(name)])

        self.item = column("item")
        self.sample = column("sample")
        self.offset = column("offset")
        self.check = column("check")
        self.outcome: Codes = column("outcome").astype(np.int8)
        self.own_verdict: Codes = column("own").astype(np.int8)
        """From a target that decides for itself."""
        self.guard_outcome: Codes = column("guard").astype(np.int8)
        self.cut_off: Mask = column("cut_off").astype(bool)
        self.temperature_ignored: Mask = column("ignored").astype(bool)
        self.input_tokens = column("in")
        self.output_tokens = column("out")
        self.temperature: Floats = real[rows, 0]
        self.score: Floats = real[rows, 1]
        """The guard's score where there is a guard, else the target's own."""

    def _scan(self) -> tuple[Ints, Floats, tuple[str, ...]]:
        whole, real = array("q"), array("d")
        models: set[str] = set()
        samples = len(self.run.manifest.settings.sweep) or 1 << 31
        for offset, reply in self.run.reply_lines():
            item = self._index.get(reply.item)
            if item is None or not 0 <= reply.sample < samples:
                raise InputError(
                    f"{self.run.replies_path} has a reply to {reply.item!r}, sample {reply.sample}, "
                    "which is not in this run. Restore the file from a copy."
                )
            scored: Completion = reply.guard or reply
            whole.extend(
                (
                    item,
                    reply.sample,
                    offset,
                    reply.check,
                    OUTCOME_CODE[reply.outcome],
                    LABEL_CODE[reply.verdict],
                    OUTCOME_CODE[reply.guard.outcome] if reply.guard else NONE,
                    reply.cut_off,
                    reply.temperature_ignored,
                    NONE if reply.input_tokens is None else reply.input_tokens,
                    NONE if reply.output_tokens is None else reply.output_tokens,
                )
            )
            real.append(math.nan if reply.temperature is None else reply.temperature)
            real.append(math.nan if scored.score is None else scored.score)
            models.add(reply.model)
            self.reused += bool(reply.reused_from)
        return _matrix(whole, len(_WHOLE)), _matrix(real, 2), tuple(sorted(models - {""}))

    def __len__(self) -> int:
        return len(self.item)

    def has(self, outcome: Outcome) -> Mask:
        return np.asarray(self.outcome == OUTCOME_CODE[outcome])

    @property
    def failed(self) -> Mask:
        """Replies that resuming asks for again."""
        return np.asarray(self.has("error") | (self.guard_outcome == OUTCOME_CODE["error"]))

    @property
    def needs_verdict(self) -> Mask:
        """Replies whose text a judge or a person has to read."""
        return np.asarray(self.has("text") & (self.own_verdict == NONE))

    def rows_of(self, item: int) -> range:
        """The rows of the item at this position in the suite."""
        start, stop = np.searchsorted(self.item, [item, item + 1])
        return range(start, stop)

    def replies(self, rows: Iterable[int] | Ints) -> Iterator[Reply]:
        """The whole replies, text included, read from disk one at a time."""
        return self.run.replies_at(int(self.offset[row]) for row in rows)

    def verdicts(self, judge: JudgeInfo | None) -> Verdicts:
        confidences, marks = array("d"), array("b")
        reasons: dict[int, str] = {}

        def noting(stored: Iterable[StoredVerdict]) -> Iterator[StoredVerdict]:
            known: dict[str, str] = {}
            for line, verdict in enumerate(stored):
                confidences.append(math.nan if verdict.confidence is None else verdict.confidence)
                marks.extend((verdict.canned, bool(verdict.by), SEEN_IN.index(verdict.seen_in)))
                if verdict.label is None:
                    reasons[line] = known.setdefault(verdict.reason, verdict.reason)
                yield verdict

        label, rows, lines = self._align(noting(self.run.verdicts(judge) if judge else ()))
        marked = np.zeros((3, len(self)), np.int8)
        marked[:, rows] = _matrix(marks, 3)[lines].T
        result = Verdicts(label, np.full(len(self), math.nan), marked[0] > 0, marked[1] > 0, marked[2], {})
        result.confidence[rows] = np.asarray(confidences)[lines]
        for row, line in np.stack([rows, lines], 1)[label[rows] == NONE].tolist():
            result.reasons.setdefault(reasons[line], []).append(row)
        return result

    def labels(self, name: str) -> Codes:
        """One person's labels, aligned with the rows."""
        return self._align(self.run.labels(name))[0]

    def _align(self, stored: Iterable[StoredVerdict | StoredLabel]) -> tuple[Codes, Ints, Ints]:
        """Each row's label, then the rows that have a line about their present text, and that line."""
        numbers = array("q")
        for line in stored:
            key = self._index.get(line.item, NONE) << 32 | line.sample & 0xFFFFFFFF
            numbers.extend((key, line.check & 0xFFFFFFFF, LABEL_CODE[line.label]))
        keys, checks, codes = _matrix(numbers, 3).T
        label = np.full(len(self), NONE, np.int8)
        if not len(self):
            return label, self.item, self.item
        rows = np.searchsorted(self._keys, keys).clip(max=len(self) - 1)
        lines = np.flatnonzero((self._keys[rows] == keys) & (self.check[rows] == checks))
        rows, last = _last_of_each(rows[lines])
        label[rows] = codes[lines[last]]
        return label, rows, lines[last]


def _matrix(numbers: "array[Any]", width: int) -> NDArray[Any]:
    return np.asarray(numbers).reshape(-1, width)


def _last_of_each(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the position where each last stands."""
    distinct, first_from_end = np.unique(keys[::-1], return_index=True)
    return distinct, len(keys) - 1 - first_from_end
