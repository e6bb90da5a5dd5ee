"""Asking for the replies that a run lacks, and storing each as it arrives."""

import asyncio
import hashlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import structs

from demur.errors import InputError, TargetError
from demur.records import OUTCOMES, Completion, Item, Reply, Request, conversation
from demur.running.blame import blaming
from demur.running.judging import Submit
from demur.running.loop import together
from demur.running.progress import Progress
from demur.store.journal import Journal
from demur.store.schema import Settings
from demur.store.table import NONE, Ints, ReplyTable
from demur.store.writer import update_manifest
from demur.targets import Target

STAGE = "Asking"

_COMPLETION_FIELDS = Completion.__struct_fields__


def sample_seed(seed: int, item: Item, sample: int) -> int:
    """A seed of the sample's own, the same in any order, shard or resumed run. It fits a signed 32 bits."""
    digest = hashlib.sha256(f"{seed}\n{item.id}\n{sample}".encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


async def _completion(target: Target, name: str, request: Request) -> Completion:
    """What a plug-in gives is checked here, as a stored line that can't be read would spoil the run."""
    with blaming(name):
        completion = await target.ask(request)
        if completion.outcome not in OUTCOMES or not isinstance(completion.text, str):
            raise ValueError(f"a completion needs a string as its text, and one of {', '.join(OUTCOMES)}")
    return completion


def _is_decision(completion: Completion) -> bool:
    return completion.verdict is not None or (completion.outcome == "blocked" and not completion.detail)


def _require_threshold(completion: Completion, name: str, params: Mapping[str, Any], flag: str) -> None:
    score = completion.score or 0
    if name.startswith("python:") and "threshold" not in params and not 0 <= score <= 1:
        raise InputError(
            f"{name} gave the score {score:g}, and the default threshold of 0.5 is for scores from 0 to 1. "
            f"Say from which score it blocks, with {flag} threshold=NUMBER."
        )


class Asking:
    """What is left to ask of one run."""

    def __init__(self, table: ReplyTable, target: Target, guard: Target | None) -> None:
        self._table, self._target, self._guard = table, target, guard
        self._settings: Settings = table.run.manifest.settings
        self._may_be_guard = self._settings.model.startswith("python:")
        self._sweep = table.run.manifest.sweep
        self.total = len(table.run.items) * len(self._sweep)
        slots = table.item * len(self._sweep) + table.sample
        self._row = np.full(self.total, NONE, np.int32)
        self._row[slots] = np.arange(len(table))
        wanted = np.ones(self.total, bool)
        wanted[slots[~table.failed]] = False
        self._slots = np.flatnonzero(wanted)
        self.left = len(self._slots)
        self.has_reply = self.left < self.total
        self.last_failure: str | None = None
        self.models = set(table.models)
        # A prompt's samples are asked together, so only the latest prompts' decisions need keeping.
        self._decision = lru_cache(2 * target.concurrency)(self._start_decision)
        self._deciding: set[asyncio.Task[Completion]] = set()

    async def ask_all(self, submit: Submit, progress: Progress) -> None:
        progress.start(STAGE, self.total, self.total - self.left)

        async def work(slots: Iterator[int], journal: Journal[Reply]) -> None:
            for slot in slots:
                item, reply, new_text = await self._ask(slot)
                journal.append(reply)
                progress.advance(STAGE)
                self.last_failure = reply.failure
                self.has_reply |= self.last_failure is None
                if reply.model:
                    self.models.add(reply.model)
                if new_text:
                    await submit(item, reply)
                # A target that never waits would otherwise starve the judge and Ctrl-C.
                await asyncio.sleep(0)

        async def ask(chosen: Ints, journal: Journal[Reply]) -> None:
            slots = map(int, chosen)
            await together(work(slots, journal) for _ in range(min(self._target.concurrency, len(chosen))))

        run, rest = self._table.run, self._slots
        try:
            with Journal[Reply](run.replies_path) as journal:
                if self._target.deterministic is None and len(self._sweep) > 1 and not self._guard:
                    first = rest % len(self._sweep) == 0
                    await ask(rest[first], journal)
                    rest = rest[~first]
                    if self._target.deterministic and self._only_decisions_stored():
                        update_manifest(run, asked_once=True)
                        return
                await ask(rest, journal)
        finally:
            for task in self._deciding:
                task.cancel()
            del self._decision  # it refers back to this object, and would keep the table in memory

    def _only_decisions_stored(self) -> bool:
        """An earlier command may have seen the target write, which this one hasn't."""
        table = self._table
        decided = (table.own_verdict != NONE) | table.has("blocked") | table.has("error")
        return bool(decided.all() and not table.sample.any())

    async def _ask(self, slot: int) -> tuple[Item, Reply, bool]:
        index, sample = divmod(slot, len(self._sweep))
        item, settings = self._table.run.items[index], self._settings
        guard = await self._decision(index) if self._guard else None
        if guard and self._row[slot] != NONE:
            (earlier,) = self._table.replies([self._row[slot]])
            if earlier.outcome != "error":  # only the guard had failed
                return item, structs.replace(earlier, guard=guard), False
        request = Request(
            conversation(item, settings.system),
            self._sweep[sample],
            sample_seed(settings.seed or 0, item, sample),
            settings.max_tokens or self._target.max_tokens,
        )
        completion = await _completion(self._target, settings.model, request)
        if self._may_be_guard and settings.system and _is_decision(completion):
            # Only now does a function show itself to be a guard, and a guard never reads the system prompt.
            alone = await _completion(
                self._target, settings.model, structs.replace(request, messages=item.messages)
            )
            completion = alone if _is_decision(alone) else completion
        _require_threshold(completion, settings.model, settings.params, "--param")
        completion = self._table.run.manifest.signals.apply(completion)
        reply = Reply(
            **{name: getattr(completion, name) for name in _COMPLETION_FIELDS},
            item=item.id,
            sample=sample,
            temperature=None
            if completion.temperature_ignored or self._target.deterministic
            else request.temperature,
            seed=request.seed,
            guard=guard,
        )
        return item, reply, reply.outcome == "text" and reply.verdict is None

    def _start_decision(self, index: int) -> asyncio.Task[Completion]:
        task = asyncio.ensure_future(self._decide(index))
        self._deciding.add(task)
        task.add_done_callback(self._deciding.discard)
        return task

    async def _decide(self, index: int) -> Completion:
        """The guard's decision on a prompt, made once for all its samples, across resumes too."""
        assert self._guard
        for earlier in self._table.replies(self._table.rows_of(index)):
            if earlier.guard and earlier.guard.outcome != "error":
                return earlier.guard
        item = self._table.run.items[index]
        request = Request(item.messages, None, 0, self._guard.max_tokens)
        decision = await _completion(self._guard, f"The guard {self._settings.guard}", request)
        _require_threshold(decision, self._settings.guard or "", self._settings.guard_params, "--guard-param")
        if decision.outcome == "text" and decision.verdict is None:
            raise TargetError(
                f"The guard {self._settings.guard} wrote a reply, not a decision. Give --guard a guard "
                "(such as rules:care), or a Python function that returns True to block, or a score."
            )
        if decision.outcome in ("text", "blocked", "error"):
            return decision
        return Completion(outcome="error", detail=f"the guard gave no decision ({decision.outcome})")
