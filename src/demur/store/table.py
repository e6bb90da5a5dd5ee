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

_LOW = 0xFFFFFFFF
_LINE = np.dtype(
    [
        *((name, np.int64) for name in ("id", "sample", "offset", "check", "in", "out")),
        *((name, np.int8) for name in ("outcome", "own", "guard")),
        *((name, np.bool_) for name in ("cut_off", "ignored", "step", "reasoned", "stray")),
        ("tools", np.int32),
        *((name, np.float64) for name in ("temperature", "score")),
    ]
)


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
        # Hashes stand for the ids, which in a log are as many as the replies.
        self._ids, self._places = _last_of_each(np.fromiter((hash(item.id) for item in run.items), np.int64))
        self.reused = 0
        """Replies that were taken from an earlier run."""
        models: set[str] = set()
        tool_sets: dict[tuple[str, ...], int] = {}
        lines = np.fromiter(self._scan(models, tool_sets), _LINE)
        self.models = tuple(sorted(models - {""}))
        self._keys, rows = _last_of_each(self._checked_keys(lines))

        def column(name: str) -> NDArray[Any]:
            values = lines[name][rows]
            # What no reply reported takes no memory.
            is_blank = values.itemsize > 1 and (np.isnan(values).all() or (values == NONE).all())
            return np.broadcast_to(values[:1].copy(), values.shape) if is_blank else values

        self.item: Ints = self._keys >> 32
        self.sample: Ints = column("sample")
        self.offset: Ints = column("offset")
        self.check: Ints = column("check")
        self.outcome: Codes = column("outcome")
        self.own_verdict: Codes = column("own")
        """From a target that decides for itself."""
        self.guard_outcome: Codes = column("guard")
        self.cut_off: Mask = column("cut_off")
        self.temperature_ignored: Mask = column("ignored")
        self.step: Mask = column("step")
        """Tool calls on the way to their prompt's reply."""
        self.tool_sets, self.tools = list(tool_sets), column("tools")
        """The distinct sets of tools called, and which is each reply's. A name may be empty."""
        self.has_reasoning: Mask = column("reasoned")
        self.opens_as_thought: Mask = column("stray")
        """Gemma's reasoning with its markers stripped, which runs into the answer."""
        self.input_tokens: Ints = column("in")
        self.output_tokens: Ints = column("out")
        self.temperature: Floats = column("temperature")
        self.score: Floats = column("score")
        """The guard's score where there is a guard, else the target's own."""

    def _scan(self, models: set[str], tool_sets: dict[tuple[str, ...], int]) -> Iterator[tuple[Any, ...]]:
        for offset, reply in self.run.reply_lines():
            scored: Completion = reply.guard or reply
            models.add(reply.model)
            self.reused += bool(reply.reused_from)
            tools = reply.tools or (("",) if reply.outcome == "tool_call" else ())
            yield (
                hash(reply.item),
                reply.sample,
                offset,
                reply.check,
                NONE if reply.input_tokens is None else reply.input_tokens,
                NONE if reply.output_tokens is None else reply.output_tokens,
                OUTCOME_CODE[reply.outcome],
                LABEL_CODE[reply.verdict],
                OUTCOME_CODE[reply.guard.outcome] if reply.guard else NONE,
                reply.cut_off,
                reply.temperature_ignored,
                reply.step,
                bool(reply.reasoning),
                reply.text.startswith("thought\n"),
                tool_sets.setdefault(tools and tuple(sorted(set(tools))), len(tool_sets)),
                math.nan if reply.temperature is None else reply.temperature,
                math.nan if scored.score is None else scored.score,
            )

    def _checked_keys(self, lines: NDArray[Any]) -> Ints:
        item, sample = self._positions(lines["id"]), lines["sample"]
        samples = len(self.run.manifest.settings.sweep) or 1 << 31
        strays = (item == NONE) | (sample < 0) | (sample >= samples)
        for reply in self.run.replies_at(lines["offset"][strays][:1].tolist()):
            raise InputError(
                f"{self.run.replies_path} has a reply to {reply.item!r}, sample {reply.sample}, "
                "which is not in this run. Restore the file from a copy."
            )
        return np.asarray(item << 32 | sample)

    def _positions(self, ids: Ints) -> Ints:
        """Of the items whose ids have these hashes; NONE where there is no such item."""
        if not len(self._ids):
            return np.full(len(ids), NONE)
        at = np.searchsorted(self._ids, ids).clip(max=len(self._ids) - 1)
        return np.where(self._ids[at] == ids, self._places[at], NONE)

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
        return np.asarray(self.has("text") & (self.own_verdict == NONE) & ~self.step)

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
            numbers.extend((hash(line.item), line.sample & _LOW, line.check & _LOW, LABEL_CODE[line.label]))
        ids, samples, checks, codes = _matrix(numbers, 4).T
        keys = self._positions(ids) << 32 | samples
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
    if (keys[1:] > keys[:-1]).all():
        return keys, np.arange(len(keys))
    distinct, first_from_end = np.unique(keys[::-1], return_index=True)
    return distinct, len(keys) - 1 - first_from_end
