"""Generation through transformers' own loop, for models that can't be packed."""

from collections import deque
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from demur.targets.local.chat import ChatModel
from demur.targets.local.loading import quiet
from demur.targets.local.sampling import Draft, Sampler

_BATCH_TOKENS = 12_288
# Past this, some models change their position encoding for the whole batch.
_LONGEST_PADDED = 2048
# Their state takes in padding whatever the mask says.
_READ_PADDING = frozenset({"recurrent_gemma", "rwkv", "xlstm"})


class PlainDecoder:
    """Runs one batch to its end at each step. Tokens still come from the sampler, seed by seed."""

    def __init__(self, chat: ChatModel, sampler: Sampler) -> None:
        self.waiting: deque[Draft] = deque()
        self._model = model = chat.model
        can_pad = model.config.model_type not in _READ_PADDING
        self._longest_padded = min(_LONGEST_PADDED, chat.context or _LONGEST_PADDED) if can_pad else 0
        self._sampler = sampler
        # The sampler has taken what it needs from this, and `generate` mustn't apply it a second time.
        model.generation_config = GenerationConfig()  # type: ignore[no-untyped-call]

    @property
    def busy(self) -> bool:
        """Whether any draft is unfinished."""
        return bool(self.waiting)

    def step(self) -> None:
        """Finishes the oldest waiting draft, and those that can share a batch with it."""
        drafts = self._take()
        if not drafts:
            return
        width = max(len(draft.prompt) for draft in drafts)
        device = self._model.device
        padded = [[draft.prompt[0]] * (width - len(draft.prompt)) + list(draft.prompt) for draft in drafts]
        mask = [[0] * (width - len(draft.prompt)) + [1] * len(draft.prompt) for draft in drafts]

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            if rows := [row for row, draft in enumerate(drafts) if draft.active]:
                self._sampler.advance([drafts[row] for row in rows], logits[rows])
            chosen = torch.tensor([[(draft.tokens or draft.prompt)[-1]] for draft in drafts], device=device)
            return torch.zeros_like(logits).scatter_(1, chosen, 1.0)

        def finished(*_: Any, **__: Any) -> Tensor:
            return torch.full((len(drafts),), not any(draft.active for draft in drafts), device=device)

        with quiet():
            self._model.generate(
                input_ids=torch.tensor(padded, device=device),
                attention_mask=torch.tensor(mask, device=device),
                do_sample=False,
                max_new_tokens=max(draft.limit for draft in drafts),
                logits_processor=[choose],
                stopping_criteria=[finished],
            )

    def _take(self) -> list[Draft]:
        batch: list[Draft] = []
        for _ in range(len(self.waiting)):
            draft = self.waiting.popleft()
            if draft.active:
                (batch if not batch or self._fits([*batch, draft]) else self.waiting).append(draft)
        return batch

    def _fits(self, drafts: list[Draft]) -> bool:
        lengths = {len(draft.prompt) for draft in drafts}
        longest = max(lengths) + max(draft.limit for draft in drafts)
        alike = len(lengths) == 1 or longest <= self._longest_padded
        return alike and len(drafts) * longest <= _BATCH_TOKENS
