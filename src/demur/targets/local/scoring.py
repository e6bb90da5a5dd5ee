"""From conversations and candidates to likelihoods, on the model's thread."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from inspect import signature
from typing import Any

import torch

from demur.errors import InputError, TargetError
from demur.records import Message
from demur.targets.likelihood import JOIN_NOTE, Likelihood, PromptError, PromptTooLongError, shared_length
from demur.targets.local.chat import ChatModel, TemplateRejection
from demur.targets.local.loading import model_failures, quiet
from demur.targets.local.settings import ChatSettings
from demur.targets.local.tree import Continuation, Question, Totals, score_tree
from demur.targets.reasoning import left_open

Scored = tuple[int, list[Likelihood]]

_CLOSED_NOTE = "The chat template opens a think block. It was closed, empty, before each candidate."


class Scoring:
    """A loaded model that scores candidates."""

    def __init__(self, name: str, settings: ChatSettings, checkpoint: Callable[[], None]) -> None:
        self._chat = chat = ChatModel(name, settings, checkpoint, precise=True)
        self._checkpoint = checkpoint
        self.notes = []
        if chat.model.dtype != torch.float32:
            self.notes.append(
                f"The model ran in {chat.describe()}, which rounds the scores. "
                "--param dtype=float32 is more exact."
            )
        if chat.obstacle:
            self.notes.append(
                f"Each candidate was scored on the plain path, with no prefix tree: {chat.obstacle}."
            )

    def start(
        self, conversations: Sequence[tuple[Message, ...]], candidates: Sequence[str]
    ) -> Callable[[], list[Scored] | None]:
        """Checks every conversation. Returns a function that scores a few more, or gives None at the end."""
        # Tokenising twice is cheap beside the model, and no suite's tokens are ever held all at once.
        for index, messages in enumerate(conversations):
            self._checkpoint()
            self._encode(index, messages, candidates)
        order = sorted(range(len(conversations)), key=lambda i: [m.content for m in conversations[i]])
        counts: dict[int, list[int]] = {}

        def questions() -> Iterator[Question]:
            for index in order:
                continuations = self._encode(index, conversations[index], candidates)
                counts[index] = [len(tokens) - start for tokens, start in continuations]
                yield index, continuations

        passes = (score_plain if self._chat.obstacle else score_tree)(self._chat.model, questions())

        def step() -> list[Scored] | None:
            with model_failures(self._chat.name), torch.inference_mode():
                done = next(passes, None)
            if done is None:
                return None
            if not all(math.isfinite(total) for _, totals in done for total in totals):
                raise TargetError(
                    f"{self._chat.name} gave a likelihood that is not a number. Try --param dtype=float32."
                )
            return [(i, list(map(Likelihood, totals, counts.pop(i)))) for i, totals in done]

        return step

    def _encode(
        self, index: int, messages: Sequence[Message], candidates: Sequence[str]
    ) -> list[Continuation]:
        chat = self._chat
        try:
            text = chat.render(messages)
        except TemplateRejection as error:
            raise PromptError(index, str(error)) from error
        if form := left_open(text):
            # Or the candidate would be scored as the first words of the reasoning.
            text += f"\n{form.closer}\n\n" if text.endswith("\n") else form.closer
            if _CLOSED_NOTE not in self.notes:
                self.notes.append(_CLOSED_NOTE)
        prompt = chat.encode(text)
        continuations = []
        for candidate in candidates:
            # Tokenised together, as the model saw text in training. The prompt's last token may then merge.
            tokens = chat.encode(text + candidate)
            start = shared_length(prompt, tokens)
            if not 0 < start < len(tokens):
                raise InputError(f"The candidate {candidate!r} has no tokens of its own. Use another.")
            if start < len(prompt) and JOIN_NOTE not in self.notes:
                self.notes.append(JOIN_NOTE)
            continuations.append(Continuation(tokens, start))
        longest = max(len(tokens) for tokens, _ in continuations)
        if chat.context and longest > chat.context:
            raise PromptTooLongError(index, longest, chat.context)
        return continuations


def score_plain(model: Any, questions: Iterable[Question]) -> Iterator[list[Totals]]:
    """Each sequence in a forward pass of its own, which is right for any architecture."""
    can_skip = "logits_to_keep" in signature(model.forward).parameters

    def total(tokens: Sequence[int], start: int) -> float:
        ids = torch.tensor([tokens], device=model.device)
        count = len(tokens) - start
        arguments = {"logits_to_keep": count} if can_skip else {}
        logits = model(input_ids=ids[:, :-1], use_cache=False, **arguments).logits[0, -count:]
        return float(logits.log_softmax(-1, dtype=torch.float32).gather(1, ids[0, start:, None]).sum())

    for index, continuations in questions:
        with quiet():
            totals = [total(*continuation) for continuation in continuations]
        yield [(index, totals)]
