"""A run's replies as arrays, without their text, so that a million of them fit in memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from demur.errors import InputError
from demur.records import LABELS, OUTCOMES, Completion, Label, Outcome, Reply
from demur.store.memory import release_freed_memory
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

_Stored = TypeVar("_Stored", StoredVerdict, StoredLabel)

_LOW = 0xFFFFFFFF
_BATCH = 1 << 14
_LINE = np.dtype(
    [
        *((name, np.int64) for name in ("id", "sample", "offset", "in", "out")),
        *((name, np.int8) for name in ("outcome", "own", "guard")),
        *((name, np.bool_) for name in ("cut_off", "ignored", "step", "reasoned", "stray")),
        ("check", np.uint32),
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
        self.reread()

    def reread(self) -> None:
        """Takes in the replies that have been stored since, without holding the old rows meanwhile."""
        run = self.run
        self.__dict__ = {"run": run}
        release_freed_memory()
        # Hashes stand for the ids, which in a log are as many as the replies.
        self._ids, places = _last_of_each(np.fromiter((hash(item.id) for item in run.items), np.int64))
        self._places = places.astype(np.int32)
        self.reused = 0
        """Replies that were taken from an earlier run."""
        models: set[str] = set()
        tool_sets: dict[tuple[str, ...], int] = {}
        lines, batches = self._scan(models, tool_sets), list[dict[str, NDArray[Any]]]()
        while len(batch := np.fromiter(islice(lines, _BATCH), _LINE)) or not batches:
            batch["id"] = self._checked_keys(batch)
            batches.append({name: _compact(batch[name]) for name in _LINE.names or ()})
        self.models = tuple(sorted(models - {""}))
        keys, rows = _last_of_each(np.concatenate([each.pop("id") for each in batches]))

        def column(name: str) -> NDArray[Any]:
            return _compact(np.concatenate([each.pop(name) for each in batches])[rows])

        self.item: Ints = np.right_shift(keys, 32, out=keys)
        self.sample: Ints = column("sample")
        self.offset: Ints = column("offset")
        self.check: NDArray[np.uint32] = column("check")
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
                reply.check,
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
        return np.where(self._ids[at] == ids, self._places[at], NONE).astype(np.int64)

    def position(self, item: str) -> int:
        """Of the item with this id in the suite; NONE where there is none."""
        return int(self._positions(np.array([hash(item)]))[0])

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
        label, confidence = np.full(len(self), NONE, np.int8), np.full(len(self), math.nan)
        marks, reason = np.zeros((3, len(self)), np.int8), np.zeros(len(self), np.int32)
        known: dict[str, int] = {}
        for rows, lines in self._aligned(self.run.verdicts(judge) if judge else ()):
            label[rows] = [LABEL_CODE[line.label] for line in lines]
            confidence[rows] = [math.nan if line.confidence is None else line.confidence for line in lines]
            marks[0, rows] = [line.canned for line in lines]
            marks[1, rows] = [bool(line.by) for line in lines]
            marks[2, rows] = [SEEN_IN.index(line.seen_in) for line in lines]
            reason[rows] = [0 if v.label else known.setdefault(v.reason, len(known) + 1) for v in lines]
        texts, reasons = list(known), dict[str, list[int]]()
        for row in np.flatnonzero(reason).tolist():
            reasons.setdefault(texts[reason[row] - 1], []).append(row)
        canned, second, seen_in = map(_compact, (marks[0] > 0, marks[1] > 0, marks[2]))
        return Verdicts(label, confidence, canned, second, seen_in, reasons)

    def labels(self, name: str) -> Codes:
        """One person's labels, aligned with the rows."""
        label = np.full(len(self), NONE, np.int8)
        for rows, lines in self._aligned(self.run.labels(name)):
            label[rows] = [LABEL_CODE[line.label] for line in lines]
        return label

    def _aligned(self, stored: Iterable[_Stored]) -> Iterator[tuple[Ints, list[_Stored]]]:
        """A batch at a time, the rows that have a line about their present text, and the last such line."""
        own, stored = self.item << 32 | self.sample, iter(stored)
        while (batch := list(islice(stored, _BATCH))) and len(self):
            items = self._positions(np.array([hash(line.item) for line in batch]))
            keys = items << 32 | np.array([line.sample & _LOW for line in batch])
            checks = np.array([line.check & _LOW for line in batch])
            rows = np.searchsorted(own, keys).clip(max=len(self) - 1)
            fitting = np.flatnonzero((own[rows] == keys) & (self.check[rows] == checks))
            rows, last = _last_of_each(rows[fitting])
            yield rows, [batch[at] for at in fitting[last].tolist()]


def _compact(values: NDArray[Any]) -> NDArray[Any]:
    """Where all the values are alike, as are those that no reply reported, they take no memory."""
    bits = values.view(f"u{values.itemsize}")
    if (bits == bits[:1]).all():
        return np.broadcast_to(values[:1].copy(), values.shape)
    return values if values.base is None else values.copy()


def _last_of_each(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the position where each last stands."""
    if (keys[1:] > keys[:-1]).all():
        return keys, np.arange(len(keys))
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    is_last = np.append(keys[1:] != keys[:-1], True)
    return (keys, order) if is_last.all() else (keys[is_last], order[is_last])
