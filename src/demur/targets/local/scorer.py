"""The `hf:` likelihood scorer."""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from demur.errors import TargetError
from demur.records import Message
from demur.targets.base import TargetOptions
from demur.targets.likelihood import Likelihood, LikelihoodScorer, check_candidates
from demur.targets.local.settings import ChatSettings, GenerationSettings, read_options
from demur.targets.local.worker import Worker

if TYPE_CHECKING:
    from demur.targets.local.scoring import Scoring


class LocalScorer(LikelihoodScorer):
    """Likelihoods from a hub model or a folder of weights."""

    def __init__(self, model: str, options: TargetOptions) -> None:
        self._name = model
        # One command may both score and generate, so sampling settings are noted here and not refused.
        self._settings = read_options(options, GenerationSettings)
        self._unused = [name for name in options.params if name not in ChatSettings.__struct_fields__]
        self._worker: Worker | None = None
        self._scoring: Scoring | None = None
        self._notes: list[str] = []

    async def open(self) -> None:
        self._worker = Worker()
        scoring = await self._worker.load(f"{__package__}.scoring:Scoring", self._name, self._settings)
        self._scoring, self._notes = scoring, scoring.notes

    async def score(
        self, conversations: Sequence[tuple[Message, ...]], candidates: Sequence[str]
    ) -> AsyncIterator[tuple[int, list[Likelihood]]]:
        check_candidates(candidates)
        worker = self._worker
        if not (worker and self._scoring):
            raise TargetError(f"hf:{self._name} is not open.")
        step = await worker.call(partial(self._scoring.start, conversations, candidates))
        while (finished := await worker.call(step)) is not None:
            for scored in finished:
                yield scored

    async def close(self) -> None:
        worker, self._worker, self._scoring = self._worker, None, None
        if worker:
            await worker.close()

    def notes(self) -> list[str]:
        return self._notes + [f"--param {name} has no effect on likelihoods." for name in self._unused]
