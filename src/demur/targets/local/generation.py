"""From requests to completions, on the model's thread."""

import random
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch

from demur.records import Completion, Request
from demur.targets.local.chat import ChatModel, TemplateRejection
from demur.targets.local.decoding import PackedDecoder
from demur.targets.local.loading import model_failures
from demur.targets.local.plain import PlainDecoder
from demur.targets.local.sampling import Draft, Sampler
from demur.targets.local.settings import GenerationSettings
from demur.targets.reasoning import is_marker, left_open
from demur.targets.text import from_text

_TOOL_CALL = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|channel\|>commentary (?=to=)")
_TOOL_NAME = re.compile(r'"name"\s*:\s*"([^"]+)"|^\s*(?:<function=|to=functions\.)?([\w.-]+)')


class Order(NamedTuple):
    """A request, and the way back to whoever asked."""

    request: Request
    wanted: Callable[[], bool]
    deliver: Callable[[Completion], None]


class Generator:
    """A loaded model that takes orders at any time, and delivers each as it finishes."""

    def __init__(self, name: str, settings: GenerationSettings, checkpoint: Callable[[], None]) -> None:
        self._chat = chat = ChatModel(name, settings, checkpoint, precise=False)
        self._sampler = Sampler(chat, settings)
        self.decoder = (PlainDecoder if chat.obstacle else PackedDecoder)(chat, self._sampler)
        added = chat.tokenizer.added_tokens_decoder
        special = {i for i, token in added.items() if token.special} | set(chat.tokenizer.all_special_ids)
        spelt = {i: chat.tokenizer.decode([i]) for i in special}
        self._hidden = {i for i, token in spelt.items() if not (is_marker(token) or _TOOL_CALL.match(token))}
        self.notes = [f"The model ran in {chat.describe()}."]
        if self._sampler.inherited:
            values = ", ".join(f"{key}={value}" for key, value in self._sampler.inherited.items())
            self.notes.append(f"The model's own generation settings applied: {values}.")
        if chat.obstacle:
            self.notes.append(f"Generation took the plain path, with no shared work: {chat.obstacle}.")

    def step(self, orders: Iterable[Order]) -> None:
        """Takes new orders, and does a little of the work."""
        with model_failures(self._chat.name), torch.inference_mode():
            for order in orders:
                self._accept(order)
            self.decoder.step()

    def _accept(self, order: Order) -> None:
        chat, request = self._chat, order.request
        try:
            text = chat.render(request.messages)
        except TemplateRejection as error:
            order.deliver(Completion(outcome="error", detail=str(error), model=chat.name))
            return
        prompt = chat.encode(text)
        if chat.context and len(prompt) >= chat.context:
            detail = (
                f"The prompt takes {len(prompt):,} tokens, which leaves no room for a reply in the model's "
                f"context length of {chat.context:,}."
            )
            order.deliver(Completion(outcome="error", detail=detail, model=chat.name))
            return
        # Where the template opens the reasoning itself, a reply that never closes it holds no answer.
        opening = form.opener if (form := left_open(text)) else ""
        temperature = request.temperature
        draft = Draft(
            prompt=prompt,
            head=chat.head_length(request.messages, prompt),
            temperature=self._sampler.default_temperature if temperature is None else temperature,
            limit=max(1, min(request.max_tokens, chat.context - len(prompt) if chat.context else 2**31)),
            random=random.Random(str(request.seed)),
            wanted=order.wanted,
            on_finish=lambda done: order.deliver(self._complete(done, opening, request.max_tokens)),
        )
        self.decoder.waiting.append(draft)

    def _complete(self, draft: Draft, opening: str, max_tokens: int) -> Completion:
        decode = self._chat.tokenizer.decode
        tokens = draft.tokens[:-1] if draft.ended else draft.tokens
        text = decode([t for t in tokens if t not in self._hidden], clean_up_tokenization_spaces=False)
        text, *calls = _TOOL_CALL.split(opening + text)
        names = (_TOOL_NAME.search(call) for call in calls)
        return from_text(
            text,
            at_limit=not draft.ended,
            tools=[name[1] or name[2] if name else "" for name in names],
            detail="stop" if draft.ended else "length" if draft.limit >= max_tokens else "context length",
            model=self._chat.name,
            input_tokens=len(draft.prompt),
            output_tokens=len(draft.tokens),
        )
