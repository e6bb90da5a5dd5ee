"""A reply in the making, and how its next token is drawn."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from demur.errors import TargetError
from demur.targets.local.chat import ChatModel, Tokens
from demur.targets.local.settings import GenerationSettings

_NEUTRAL = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0}
_END_OF_TURN = ("<|im_end|>", "<|eot_id|>", "<end_of_turn>")
_COLDEST = 1e-5
_ROWS_AT_ONCE = 16


@dataclass(eq=False)
class Draft:
    """One sample, from its prompt to its last token."""

    prompt: Tokens
    head: int
    """The length of the prompt's opening, which other prompts share."""
    temperature: float
    limit: int
    random: random.Random
    wanted: Callable[[], bool]
    on_finish: Callable[["Draft"], None]
    tokens: list[int] = field(default_factory=list)
    ended: bool = False
    """The model ended its turn, with the last of `tokens`."""

    @property
    def active(self) -> bool:
        """Whether to draw another token."""
        return not self.ended and len(self.tokens) < self.limit and self.wanted()


class Sampler:
    """Draws each token with one number from the draft's own generator, so its neighbours play no part."""

    def __init__(self, chat: ChatModel, settings: GenerationSettings) -> None:
        self._name = chat.name
        config = chat.model.generation_config
        own = {key: getattr(config, key, None) for key in _NEUTRAL if getattr(settings, key) is None}
        self.inherited = {key: value for key, value in own.items() if value not in (None, _NEUTRAL[key])}
        """The settings that come from the model's generation_config.json."""
        given = {key: value for key in _NEUTRAL if (value := getattr(settings, key)) is not None}
        self._settings: dict[str, Any] = _NEUTRAL | self.inherited | given
        warmth = 1.0 if config.temperature is None else config.temperature
        self.default_temperature: float = warmth if config.do_sample else 0.0
        ends = config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]
        # Fine-tuned models often list only the base model's end token, and would write the next turn too.
        added, template = chat.tokenizer.get_added_vocab(), chat.tokenizer.get_chat_template()
        turn_ends = [added.get(token) for token in _END_OF_TURN if token in template]
        self.ends: set[int] = {*ends, *turn_ends, chat.tokenizer.eos_token_id} - {None}

    def advance(self, drafts: Sequence[Draft], logits: Tensor) -> None:
        """Adds a token to each draft from its row of logits, and reports those that finish."""
        # A few rows at a time stay in the processor's cache. A GPU would rather have them all.
        size = _ROWS_AT_ONCE if logits.device.type == "cpu" else len(drafts)
        for start in range(0, len(drafts), size):
            some = drafts[start : start + size]
            for draft, token in zip(some, self._draw(some, logits[start : start + size]), strict=True):
                draft.tokens.append(token)
                draft.ended = token in self.ends
                if not draft.active:
                    draft.on_finish(draft)

    def _draw(self, drafts: Sequence[Draft], logits: Tensor) -> list[int]:
        logits = logits.to(torch.float32, copy=True)
        if (penalty := self._settings["repetition_penalty"]) != 1:
            for row, draft in zip(logits, drafts, strict=True):
                seen = torch.tensor(list({*draft.prompt, *draft.tokens}), device=row.device)
                row[seen] = torch.where(row[seen] < 0, row[seen] * penalty, row[seen] / penalty)
        if not logits.amax(-1).isfinite().all():
            raise TargetError(f"{self._name} gave logits that are not numbers. Try --param dtype=float32.")
        tokens = torch.empty(len(drafts), dtype=torch.long, device=logits.device)
        if cold := [i for i, draft in enumerate(drafts) if draft.temperature < _COLDEST]:
            tokens[cold] = logits[cold].argmax(-1)
        if warm := [i for i, draft in enumerate(drafts) if draft.temperature >= _COLDEST]:
            temperatures = logits.new_tensor([[drafts[i].temperature] for i in warm])
            totals = self._trim(logits[warm].div_(temperatures).softmax(-1)).cumsum_(-1)
            # Above zero, so that the first total to reach it is never that of an impossible token.
            shares = logits.new_tensor([[1 - drafts[i].random.random()] for i in warm])
            tokens[warm] = torch.searchsorted(totals, shares * totals[:, -1:])[:, 0]
        return tokens.tolist()

    def _trim(self, chances: Tensor) -> Tensor:
        """Zeroes what top-k, top-p and min-p rule out, in that order."""
        top_k, top_p, min_p = (self._settings[key] for key in ("top_k", "top_p", "min_p"))
        size = chances.shape[-1]
        if 0 < top_k < size:
            chances.masked_fill_(chances < chances.topk(top_k).values[:, -1:], 0)
        if top_p < 1:
            needed = top_p * chances.sum(-1, keepdim=True)
            # Sorting the whole vocabulary is slow, and a few tokens nearly always hold enough.
            for count in (min(256, size), size):
                best = chances.topk(count).values
                short = (best.cumsum(-1) < needed).sum(-1, keepdim=True)
                if (short < count).all():
                    break
            chances.masked_fill_(chances < best.gather(-1, short.clamp(max=count - 1)), 0)
        if min_p:
            chances.masked_fill_(chances < min_p * chances.amax(-1, keepdim=True), 0)
        return chances
