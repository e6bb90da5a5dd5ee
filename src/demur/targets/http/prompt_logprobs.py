"""Likelihoods from vLLM, or any server that returns `prompt_logprobs` from Chat Completions.

Each candidate is sent as the start of the assistant's turn. The conversation is also sent alone, which
shows where the candidate's tokens begin without needing the model's tokeniser here.
"""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from demur.errors import TargetError
from demur.records import Message, as_chat
from demur.targets.base import TargetOptions
from demur.targets.http.failures import Failure
from demur.targets.http.providers import openai_service, vllm_service
from demur.targets.http.transport import Client, Transport
from demur.targets.http.wire import merge, nest_params
from demur.targets.likelihood import (
    JOIN_NOTE,
    Likelihood,
    LikelihoodScorer,
    PromptError,
    PromptTooLongError,
    check_candidates,
    shared_length,
)

_TOO_LONG = re.compile(r"context[ _](?:length|size)|maximum model length|max_model_len", re.IGNORECASE)
_OUR_FIELDS = re.compile(r"prompt_logprobs|continue_final_message|add_generation_prompt")
_TEMPLATE_NOTE = (
    "The server's chat template opens a written reply differently from one that is to be generated. "
    "Candidates were scored after the opening of a written one."
)


class _Token(NamedTuple):
    id: str
    logprob: float
    text: str


class ServerScorer(Client, LikelihoodScorer):
    """Scores through a server's own chat template."""

    def __init__(self, model: str, transport: Transport, options: TargetOptions) -> None:
        super().__init__(transport)
        self._model = model
        self._extra = nest_params(options.params, str)
        self._notes: dict[str, None] = {}

    def notes(self) -> list[str]:
        return list(self._notes)

    async def score(
        self, conversations: Sequence[tuple[Message, ...]], candidates: Sequence[str]
    ) -> AsyncIterator[tuple[int, list[Likelihood]]]:
        check_candidates(candidates)
        # The longest goes first and alone, so that a context that is too short shows before any other work.
        sizes = [sum(len(message.content.encode()) for message in messages) for messages in conversations]
        order = iter(sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True))
        running: set[asyncio.Task[tuple[int, list[Likelihood]]]] = set()
        room = 1
        try:
            while True:
                for index in islice(order, room - len(running)):
                    running.add(asyncio.create_task(self._score(index, conversations[index], candidates)))
                if not running:
                    return
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                # Those that worked come first, so that a failure loses none of them.
                for task in sorted(done, key=lambda task: task.exception() is not None):
                    running.remove(task)
                    yield task.result()
                room = self._transport.concurrency
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _score(
        self, index: int, messages: tuple[Message, ...], candidates: Sequence[str]
    ) -> tuple[int, list[Likelihood]]:
        prompt = await self._tokens(index, messages, None)
        return index, [
            self._likelihood(prompt, await self._tokens(index, messages, candidate), candidate)
            for candidate in candidates
        ]

    async def _tokens(self, index: int, messages: tuple[Message, ...], candidate: str | None) -> list[_Token]:
        turns = messages if candidate is None else (*messages, Message("assistant", candidate))
        body = {
            "model": self._model,
            "messages": as_chat(turns),
            "add_generation_prompt": candidate is None,
            "continue_final_message": candidate is not None,
            "prompt_logprobs": 0,
            "max_tokens": 1,
        }
        try:
            return await self._transport.post(merge(self._extra, body), self._read, prompt=messages)
        except Failure as failure:
            if _TOO_LONG.search(failure.detail):
                raise PromptTooLongError(index) from None
            if _OUR_FIELDS.search(failure.detail):
                raise self._unable(f"can't give prompt log-probabilities ({failure.detail})") from None
            message = f"{self._transport.endpoint} did not score a prompt: {failure.detail}"
            if failure.kind in ("rejected", "blocked", "declined"):
                raise PromptError(index, message) from None
            raise TargetError(message) from None

    def _read(self, body: Any) -> list[_Token]:
        entries = body.get("prompt_logprobs")
        if not isinstance(entries, list) or len(entries) < 2:
            raise self._unable("returns no prompt log-probabilities")
        expected = (body.get("usage") or {}).get("prompt_tokens") or len(entries)
        # Nothing comes before the first token, so it has no probability.
        if len(entries) != expected or not all(entries[1:]):
            raise self._unable("returns log-probabilities for only part of the prompt")
        tokens = []
        for entry in entries[1:]:
            # The prompt's own token is listed first, before any likelier ones.
            token, about = next(iter(entry.items()))
            logprob = about.get("logprob")
            if type(logprob) not in (int, float) or not math.isfinite(logprob):
                raise self._unable("returns a log-probability that is not a number")
            tokens.append(_Token(token, logprob, str(about.get("decoded_token") or "")))
        return tokens

    def _likelihood(self, prompt: list[_Token], whole: list[_Token], candidate: str) -> Likelihood:
        start = shared_length([token.id for token in prompt], [token.id for token in whole])
        # A template may put more before a written reply, such as an empty think block.
        spelt = _start_of_text(whole, candidate, start)
        if start == len(whole) or (spelt is None and start < len(prompt) - 1):
            raise self._unable(f"doesn't continue the prompt with the candidate {candidate!r}")
        if spelt is not None and (spelt > start or start < len(prompt) - 1):
            start = spelt
            self._notes[_TEMPLATE_NOTE] = None
        elif start < len(prompt):
            self._notes[JOIN_NOTE] = None
        return Likelihood(math.fsum(token.logprob for token in whole[start:]), len(whole) - start)

    def _unable(self, reason: str) -> TargetError:
        return TargetError(
            f"{self._transport.endpoint} {reason}, so it can't score candidates. "
            "Use a vLLM server, or run the weights here with hf:MODEL."
        )


def _start_of_text(tokens: list[_Token], text: str, earliest: int) -> int | None:
    """Where the shortest run of last tokens that spells the text begins; None if the server's don't."""
    spelt = ""
    for start in reversed(range(earliest, len(tokens))):
        spelt = tokens[start].text + spelt
        if spelt.endswith(text):
            return start
    return None


def vllm_scorer(model: str, options: TargetOptions) -> ServerScorer:
    return ServerScorer(model, vllm_service("/chat/completions", options), options)


def openai_scorer(model: str, options: TargetOptions) -> ServerScorer:
    return ServerScorer(model, openai_service("/chat/completions", options), options)
