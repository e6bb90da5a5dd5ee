"""Continuous batching: drafts join a running batch, and each leaves as soon as it finishes."""

from collections import deque
from collections.abc import Hashable

import torch

from demur.targets.local import packed
from demur.targets.local.chat import ChatModel
from demur.targets.local.pages import PAGE, PagedAttention, Pool, affordable_pages, pages_for
from demur.targets.local.prefill import Prefill
from demur.targets.local.sampling import Draft, Sampler

# Reading prompts costs a pass over the weights, so newcomers wait until they are many, or for a few steps.
_RUNNING_PER_NEWCOMER = 10
_LONGEST_WAIT = 16


def _position(draft: Draft) -> int:
    """The position of the newest token, which has no key yet."""
    return len(draft.prompt) + len(draft.tokens) - 1


def _most_pages(draft: Draft) -> int:
    return pages_for(len(draft.prompt) + draft.limit)


def _page_names(draft: Draft) -> list[Hashable | None]:
    """A name for each page of the prompt, equal for pages that hold the same. A part-filled one has none."""
    head = draft.prompt[: draft.head]
    full, rest = divmod(len(draft.prompt) - 1, PAGE)
    names = [(head, i) if (i + 1) * PAGE <= len(head) else (head, draft.prompt, i) for i in range(full)]
    return [*names, None] if rest else [*names]


class PackedDecoder:
    """Advances all running drafts by a token at each step."""

    def __init__(self, chat: ChatModel, sampler: Sampler) -> None:
        self.waiting: deque[Draft] = deque()
        self._model = model = chat.model
        self._sampler = sampler
        self._prefill = Prefill(model)
        self._pool = Pool(model, affordable_pages(model))
        self._running: dict[Draft, list[int]] = {}
        self._waited = 0

    @property
    def busy(self) -> bool:
        """Whether any draft is unfinished."""
        return bool(self.waiting or self._running)

    def step(self) -> None:
        """Lets waiting drafts in if it is time, then draws a token for every running one."""
        for draft in [draft for draft in self._running if not draft.active]:
            self._pool.release(self._running.pop(draft))
        self._waited += 1
        if len(self.waiting) * _RUNNING_PER_NEWCOMER >= len(self._running) or self._waited > _LONGEST_WAIT:
            self._admit()
        if not self._running:
            return
        drafts, tables = list(self._running), list(self._running.values())
        positions = [_position(draft) for draft in drafts]
        for table, position in zip(tables, positions, strict=True):
            if position == len(table) * PAGE:
                table.append(self._pool.take())
        heads = self._model.config.get_text_config().num_attention_heads
        attention = PagedAttention(self._pool, tables, positions, heads)
        tokens = [(draft.tokens or draft.prompt)[-1] for draft in drafts]
        logits = packed.forward(self._model, tokens, positions, attention, keep=range(len(drafts)))
        self._sampler.advance(drafts, logits)

    def _admit(self) -> None:
        """Starts as many waiting drafts as could all run to their limits in the pool."""
        self._waited = 0
        promised = sum(_most_pages(draft) - len(table) for draft, table in self._running.items())
        already_written: dict[Draft, int] = {}
        while self.waiting:
            draft = self.waiting[0]
            if draft.active:
                names = _page_names(draft)
                shared = sum(name in self._pool.shared for name in names)
                if promised + _most_pages(draft) - shared > len(self._pool.free):
                    if self._running:
                        break
                    del self._pool  # One draft alone needs more. The old pool goes before the new one comes.
                    self._pool = Pool(self._model, _most_pages(draft))
                self._running[draft] = [self._pool.take(name) for name in names]
                promised += _most_pages(draft) - len(names)
                already_written[draft] = shared
            self.waiting.popleft()
        drafts = list(already_written)
        for draft, pieces in zip(drafts, self._prefill(drafts), strict=True):
            shared = already_written[draft]
            if pages := self._running[draft][shared:]:
                self._pool.write(pages, torch.cat(pieces, 3)[:, :, :, shared * PAGE :])
