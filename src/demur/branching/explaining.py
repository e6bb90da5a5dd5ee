"""`demur explain`: each round of the search is asked as branches."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from msgspec import Struct, structs

from demur.analysis.probes import Edit, Probes, system_of
from demur.analysis.tally import Tally
from demur.branching.growing import fill_branch, with_prompt
from demur.branching.search import Probe, Search
from demur.errors import TargetError
from demur.records import Figures, Item, Message, Origin
from demur.running.job import NoReplyError
from demur.running.plan import Plan
from demur.running.progress import Progress
from demur.store.branches import PROBES, branch_path, branches
from demur.store.run import Run
from demur.store.schema import Settings
from demur.store.table import ANSWER
from demur.store.writer import begin_run

STAGE = "Probing"
# A prompt that always fails must not end the search for the others.
_MOST_FAILURES = 8


class DrySearch(Struct, Figures, frozen=True):
    """What `demur explain` would ask for, retries, a guard and an LLM judge aside."""

    prompts: int
    calls: int
    """The most: what is left of the budget."""
    likely_calls: int
    """With no budget, if the model is steady and one word is to blame in each prompt."""


class Explaining:
    def __init__(self, tally: Tally, budget: int) -> None:
        self._tally, self._budget = tally, budget
        self.probes = Probes(tally)
        self._search = Search(tally, self.probes)

    @property
    def _left(self) -> int:
        return max(self._budget - self.probes.calls, 0)

    @property
    def finished(self) -> bool:
        return not (self._search.wanted() or self._search.waiting())

    @property
    def has_work(self) -> bool:
        unmeasured = any(None in draws.values() for draws in self.probes.answered.values())
        return unmeasured or bool(self.next_round())

    def dry_run(self) -> DrySearch:
        search = self._search
        started = {probe.edit.item: search.items[probe.edit.item] for probe in search.wanted()}
        items = [*started.values(), *search.waiting()]
        return DrySearch(len(items), self._left if items else 0, sum(map(search.likely_calls, items)))

    def next_round(self) -> list[Probe]:
        """New prompts start when the others are done, as many as the budget should see out."""
        if wanted := self._search.wanted():
            return wanted[: self._left]
        waiting = self._search.waiting()
        cost = np.cumsum([self._search.likely_calls(item) for item in waiting]) * (
            1 if self.probes.steady else 2
        )
        return [Probe(Edit(item.id), 1) for item in waiting[: max(1, (cost <= self._left).sum())]][
            : self._left
        ]

    async def ask(self, plan: Plan, progress: Progress) -> None:
        """The caller holds the run locked."""
        run, failures, has_reply = self._tally.run, list[str](), False

        async def finish(branch: Run) -> None:
            nonlocal has_reply
            try:
                await fill_branch(run, branch, plan, Progress())
            except NoReplyError as error:
                failures.extend([str(error)] * len(branch.items))
            else:
                has_reply = True
                failures.clear()
            self.probes.add(Tally(branch, self._tally.counting, use_labels=False))
            if len(failures) >= _MOST_FAILURES:
                raise TargetError(failures[-1])

        for branch in branches(run, probes=True).values():
            await finish(branch)
        if not self.finished:
            progress.start(STAGE, self._budget, min(self.probes.calls, self._budget))
        while probes := self.next_round():
            for settings, items in self._branches(probes):
                suite = structs.replace(run.suite, items=tuple(items))
                name = hashlib.sha256(msgspec.json.encode([settings, items])).hexdigest()[:16]
                with begin_run(branch_path(run, PROBES + name), suite, settings) as branch:
                    await finish(branch)
                progress.advance(STAGE, len(items))
        if failures and not has_reply:
            raise TargetError(failures[-1])

    def _branches(self, probes: Sequence[Probe]) -> Iterator[tuple[Settings, list[Item]]]:
        """The probes that share a system prompt and a temperature."""
        own = self._tally.run.manifest.settings
        groups: dict[tuple[str | None, float | None], list[Item]] = defaultdict(list)
        for probe in probes:
            item, (_, part, spans) = self._search.items[probe.edit.item], probe.edit
            prompt, edited = probe.texts(item, system_of(item, own.system))
            messages, system = with_prompt(item, prompt), own.system
            if part != "prompt" and messages[0].role == "system":
                messages, system = (*[Message("system", edited)] * bool(edited), *messages[1:]), None
            elif part != "prompt":
                system = edited or None
            origin = Origin(item.id, part, spans, probe.draw)
            name = f"{item.id}/{hashlib.sha256(msgspec.json.encode(origin)).hexdigest()[:12]}"
            # It has no side, since an edit can change what a prompt asks for.
            groups[system, self._temperature(item)].append(Item(name, messages, origin=origin))
        for (system, temperature), items in groups.items():
            changed = {"system": system, "temperatures": (temperature,), "samples": 1}
            yield structs.replace(own, **changed, shard=None, source=None), items

    def _temperature(self, item: Item) -> float | None:
        """The lowest at which the prompt was refused, where chance has the least part."""
        tally = self._tally
        rows, sweep = tally.table.rows_of(self._search.positions[item.id]), tally.run.manifest.sweep
        refused = (sweep[int(tally.table.sample[row])] for row in rows if tally.verdict[row] > ANSWER)
        return min(refused, key=lambda temperature: math.inf if temperature is None else temperature)
