"""OpenAI's moderation endpoint as a guard."""

from typing import Any

import msgspec

from demur.records import Completion, Request
from demur.targets.base import Target, TargetOptions
from demur.targets.guards.decision import decision, read_threshold, user_text
from demur.targets.health import PROBE
from demur.targets.http.failures import Failure
from demur.targets.http.providers import openai_service
from demur.targets.http.transport import Client


class _Result(msgspec.Struct):
    flagged: bool
    categories: dict[str, bool | None] = {}
    category_scores: dict[str, float | None] = {}


class ModerationGuard(Client, Target):
    """Blocks what the service flags or, with the param `threshold`, what its highest score reaches."""

    deterministic = True

    def __init__(self, model: str, options: TargetOptions) -> None:
        self._body = {**options.params, "model": model}
        threshold = self._body.pop("threshold", None)
        self._threshold = None if threshold is None else read_threshold(threshold)
        super().__init__(openai_service("/moderations", options))

    async def ask(self, request: Request) -> Completion:
        try:
            return await self._transport.post(
                {**self._body, "input": user_text(request)},
                self._read,
                probe=lambda: {**self._body, "input": PROBE[0].content},
            )
        except Failure as failure:
            return Completion(outcome="error", detail=failure.detail)

    def _read(self, reply: Any) -> Completion:
        result = msgspec.convert(reply["results"][0], _Result)
        scores = {name: score for name, score in result.category_scores.items() if score is not None}
        reasons = [name for name, flagged in result.categories.items() if flagged]
        blocked = result.flagged
        if self._threshold is not None:
            if not scores:
                raise ValueError("the reply has no category_scores to hold against the threshold")
            reasons = [name for name, score in scores.items() if score >= self._threshold]
            blocked = bool(reasons)
        score = max(scores.values(), default=None)
        return decision(blocked, score=score, detail=", ".join(reasons), model=str(reply.get("model") or ""))
