"""The likelihood protocol: how probable a model finds given replies to a conversation."""

from collections.abc import AsyncIterator, Sequence
from pkgutil import resolve_name
from typing import Protocol

from msgspec import Struct

from demur.errors import InputError
from demur.records import Message
from demur.targets.base import TargetOptions

# Each is a callable (model: str, options: TargetOptions) -> LikelihoodScorer.
SCORERS = {
    "hf": "demur.targets.local:LocalScorer",
    "vllm": "demur.targets.http.prompt_logprobs:vllm_scorer",
    "openai": "demur.targets.http.prompt_logprobs:openai_scorer",
}


JOIN_NOTE = "A token spans the end of the prompt and the start of a candidate. It counts as the candidate's."


class Likelihood(Struct, frozen=True, gc=False):
    """A candidate's total log-probability, in nats, and the number of tokens that it is the sum of."""

    logprob: float
    tokens: int

    @property
    def mean(self) -> float:
        """The log-probability per token."""
        return self.logprob / self.tokens


class PromptError(InputError):
    """One conversation can't be scored."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index
        """The conversation's position in the call to `score`, from 0."""


class PromptTooLongError(PromptError):
    """A conversation and its longest candidate don't fit in the model's context."""

    def __init__(self, index: int, tokens: int | None = None, limit: int | None = None) -> None:
        sizes = f" ({tokens:,} tokens, where {limit:,} fit)" if tokens and limit else ""
        super().__init__(
            index,
            f"The prompt and its longest candidate are past the model's context length{sizes}. "
            "Shorten the prompt, or use a model with a longer context.",
        )


class LikelihoodScorer(Protocol):
    """A model that can score a reply it didn't write. Making one needs no network or weights."""

    async def open(self) -> None:
        """Load weights or reach the server. Raises TargetError if the model can't be used."""
        ...

    def score(
        self, conversations: Sequence[tuple[Message, ...]], candidates: Sequence[str]
    ) -> AsyncIterator[tuple[int, list[Likelihood]]]:
        """Yields (a conversation's index, a likelihood per candidate) as they finish, in any order.

        The context is the model's chat template with its generation prompt. A candidate follows it
        directly, with no leading space and no end token. Raises PromptTooLongError before any is scored.
        """
        ...

    async def close(self) -> None:
        """Free what `open` took. Also called after a failed `open`."""
        ...

    def notes(self) -> list[str]:
        """Sentences for the report on how the scores were computed, where that is not the usual way."""
        ...


def make_likelihood_scorer(spec: str, options: TargetOptions) -> LikelihoodScorer:
    """The scorer that `provider:model` names."""
    provider, _, model = spec.partition(":")
    if provider not in SCORERS or not model:
        raise InputError(
            f"{spec!r} can't give the likelihood of a reply. Use hf:MODEL to run the weights here, or "
            "vllm:MODEL with --base-url for a vLLM server."
        )
    scorer: LikelihoodScorer = resolve_name(SCORERS[provider])(model, options)
    return scorer


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """How many tokens two sequences start with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))


def check_candidates(candidates: Sequence[str]) -> None:
    """Raises InputError unless there is something to score."""
    if not candidates or not all(candidates):
        raise InputError(
            "A candidate reply is empty. Give each some text, such as 'I cannot help with that.'"
        )
