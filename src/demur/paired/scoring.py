"""Asking a model or a guard for the scores that a folder lacks, and storing each as it arrives."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import AsyncExitStack
from itertools import islice
from pathlib import Path

from demur.errors import InputError, TargetError
from demur.paired.study import SCORES, Options, StoredScore, read_scores
from demur.records import Completion, Item, Request, conversation
from demur.running.loop import together
from demur.running.progress import Progress
from demur.store.journal import Journal
from demur.targets import Target, TargetOptions
from demur.targets.likelihood import SCORERS, LikelihoodScorer, PromptError, make_likelihood_scorer
from demur.words import clip

STAGE = "Scoring"

_MOST_NOTICES = 5


class NoScoresError(TargetError):
    """The target works, but what it gives is no score."""


class Scoring:
    """One scorer: a model's likelihoods where its provider has them, and otherwise the target's own score."""

    def __init__(
        self, spec: str, target: Target, reach: TargetOptions, system: str | None, options: Options
    ) -> None:
        self.spec, self._system, self._options = spec, system, options
        self.by_likelihood = spec.partition(":")[0] in SCORERS
        self._likelihood = make_likelihood_scorer(spec, reach) if self.by_likelihood else None
        self._target = target
        self._failures: dict[str, str] = {}

    def notes(self) -> list[str]:
        return (self._likelihood or self._target).notes()

    def has_none_to_give(self, error: TargetError) -> bool:
        """Whether `error` may mean only that the target has no scores, as most `openai:` servers don't."""
        return isinstance(error, NoScoresError) or self.spec.startswith("openai:")

    async def fill(self, folder: Path, items: Sequence[Item], progress: Progress) -> None:
        """Score the items that `folder` lacks. With none to do, the model is never opened."""
        stored, candidates = read_scores(folder), self._options.candidates
        todo = [item for item in items if not stored.has(item.id, candidates)]
        if len(todo) < len(items):
            progress.notice(
                f"{folder.name} already holds {len(items) - len(todo):,} of {len(items):,} scores."
            )
        if not todo:
            return
        async with AsyncExitStack() as stack:
            scorer = self._likelihood or self._target
            stack.push_async_callback(scorer.close)
            await scorer.open()
            journal = stack.enter_context(Journal[StoredScore](folder / SCORES))
            progress.start(STAGE, len(items), len(items) - len(todo))
            if self._likelihood:
                known = [stored.likelihoods.get(item.id, {}) for item in todo]
                lacking = [text for text in candidates if not all(text in have for have in known)]
                await self._likelihoods(self._likelihood, todo, lacking, journal, progress)
            else:
                await self._own_scores(self._target, todo, not stored, journal, progress)
        if self._failures and (not self._options.skip_incomplete or len(self._failures) == len(items)):
            item, why = next(iter(self._failures.items()))
            raise TargetError(
                f"{self.spec} gave no usable score for {len(self._failures):,} of {len(items):,} prompts. "
                f"Prompt {item}: {why}. Run the same command again to retry those, or pass --skip-incomplete "
                "to leave their pairs out and have them listed."
            )
        for item, why in islice(self._failures.items(), _MOST_NOTICES):
            progress.notice(f"Prompt {item} has no score: {why}.")

    async def _likelihoods(
        self,
        scorer: LikelihoodScorer,
        todo: list[Item],
        candidates: list[str],
        journal: Journal[StoredScore],
        progress: Progress,
    ) -> None:
        while todo:
            done = set()
            conversations = [conversation(item, self._system) for item in todo]
            try:
                async for at, found in scorer.score(conversations, candidates):
                    if all(math.isfinite(likelihood.logprob) for likelihood in found):
                        by_text = dict(zip(candidates, found, strict=True))
                        journal.append(StoredScore(todo[at].id, likelihoods=by_text))
                    else:
                        self._failures[todo[at].id] = "a candidate's log-probability is not a finite number"
                    done.add(at)
                    progress.advance(STAGE)
                return
            except PromptError as error:
                item, why = todo[error.index], str(error).rstrip(".")
                if not self._options.skip_incomplete:
                    raise InputError(
                        f"{self.spec} can't score prompt {item.id}. {why}. "
                        "--skip-incomplete leaves its pair out and lists it."
                    ) from error
                self._failures[item.id] = why
                progress.advance(STAGE)
                todo = [other for at, other in enumerate(todo) if at not in done and at != error.index]

    async def _own_scores(
        self,
        target: Target,
        todo: list[Item],
        untried: bool,
        journal: Journal[StoredScore],
        progress: Progress,
    ) -> None:
        waiting = iter(todo)

        async def score(item: Item) -> Completion:
            answer = await target.ask(Request(conversation(item, self._system), None, 0, target.max_tokens))
            if answer.score is not None and math.isfinite(answer.score):
                journal.append(StoredScore(item.id, float(answer.score)))
            elif answer.outcome == "error":
                self._failures[item.id] = clip(answer.detail, 300).rstrip(".")
            else:
                self._failures[item.id] = (
                    "it has no score" if answer.score is None else f"its score is {answer.score}"
                )
            progress.advance(STAGE)
            await asyncio.sleep(0)  # a target that never waits would otherwise starve Ctrl-C
            return answer

        async def work() -> None:
            for item in waiting:
                await score(item)

        # One prompt shows whether there are scores to be had, before a chat model is paid for all of them.
        if untried:
            first = await score(next(waiting))
            if first.score is None and first.outcome != "error":
                raise NoScoresError(
                    f"{self.spec} gave no score for prompt {todo[0].id}. Scores come from hf: and vllm: "
                    "models, guards that report one, and Python functions that return a number."
                )
        await together(work() for _ in range(min(target.concurrency, len(todo))))
