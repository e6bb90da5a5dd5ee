"""Continuous batching: drafts join a running batch in cohorts, and each leaves as soon as it finishes."""

import os
from collections import deque
from typing import Any

import torch
from torch import Tensor

from demur.targets.local import packed
from demur.targets.local.prefill import Prefill
from demur.targets.local.sampling import Draft, Sampler

_STEPS_BETWEEN_COHORTS = 32
_ALIGN = 16
"""Keys are read in whole vectors, so that padding doesn't change the order of any sum."""
_GROWTH = 64
_LENGTH_SPREAD = 256
_HOST_CACHE_BYTES = 4 * 2**30


def _position(draft: Draft) -> int:
    """The position of the newest token, which has no key yet."""
    return len(draft.prompt) + len(draft.tokens) - 1


def _most_tokens(drafts: list[Draft]) -> int:
    return len(drafts) * max((len(draft.prompt) + draft.limit for draft in drafts), default=0)


class _Cohort:
    """Drafts that started together. They are about the same length, so their cache has little padding."""

    def __init__(self, drafts: list[Draft], prompts: list[list[list[Tensor]]], model: Any) -> None:
        self.drafts = drafts
        self._device = model.device
        self._prompts = prompts
        self._layers: list[Tensor] = []
        """Keys and values by layer, each [2, drafts, heads, room, width]."""

    def prepare(self) -> None:
        """Works out what is the same for every layer of the coming step."""
        positions = [_position(draft) for draft in self.drafts]
        self._span = (max(positions) // _ALIGN + 1) * _ALIGN
        self._rows = torch.arange(len(positions), device=self._device)
        self._positions = torch.tensor(positions, device=self._device)
        keys = torch.arange(self._span, device=self._device)
        self._mask = packed.Mask(self._positions[:, None, None], keys)

    def attend(self, layer: packed.Layer, query: Tensor, fresh: Tensor) -> Tensor:
        """Stores `fresh` [2, drafts, heads, width]. The `query` is [drafts, heads, group, width]."""
        if layer.number == len(self._layers):
            self._layers.append(self._from_prompts(layer.number, fresh))
        elif (full := self._layers[layer.number]).shape[3] < self._span:
            self._layers[layer.number] = self._blank(fresh)
            self._layers[layer.number][:, :, :, : full.shape[3]] = full[:, : len(query)]
        cache = self._layers[layer.number]
        cache.transpose(2, 3)[:, self._rows, self._positions] = fresh
        key, value = cache[:, : len(query), :, : self._span]
        return packed.attend(layer, query, key, value, self._mask)

    def _blank(self, fresh: Tensor) -> Tensor:
        return fresh.new_zeros(*fresh.shape[:3], self._span + _GROWTH, fresh.shape[3])

    def _from_prompts(self, number: int, fresh: Tensor) -> Tensor:
        cache = self._blank(fresh)
        for row, pieces in enumerate(self._prompts):
            if pieces:
                prompt = torch.cat([layers[number] for layers in pieces], 2)
                cache[:, row, :, : prompt.shape[2]] = prompt
        return cache

    def drop_finished(self) -> None:
        """Fills each finished draft's row with the last one, so that the rows in use stay together."""
        self._prompts = []
        for row in reversed(range(len(self.drafts))):
            if not self.drafts[row].active:
                last = self.drafts.pop()
                if row < len(self.drafts):
                    self.drafts[row] = last
                    for cache in self._layers:
                        cache[:, row] = cache[:, len(self.drafts)]


class PackedDecoder:
    """Advances all running drafts by a token at each step."""

    def __init__(self, model: Any, sampler: Sampler) -> None:
        self.waiting: deque[Draft] = deque()
        self._model = model
        self._sampler = sampler
        self._prefill = Prefill(model)
        self._cohorts: list[_Cohort] = []
        self._steps_since_admission = 0
        self._token_budget = _cache_bytes(model.device) // _bytes_per_token(model)

    @property
    def busy(self) -> bool:
        """Whether any draft is unfinished."""
        return bool(self.waiting or self._cohorts)

    def step(self) -> None:
        """Lets waiting drafts in if it is time, then draws a token for every running one."""
        self._admit()
        if not self._cohorts:
            return
        drafts = [draft for cohort in self._cohorts for draft in cohort.drafts]
        for cohort in self._cohorts:
            cohort.prepare()
        tokens = [(draft.tokens or draft.prompt)[-1] for draft in drafts]
        positions = [_position(draft) for draft in drafts]
        logits = packed.forward(self._model, tokens, positions, self._attend, keep=range(len(drafts)))
        self._sampler.advance(drafts, logits)
        for cohort in self._cohorts:
            cohort.drop_finished()
        self._cohorts = [cohort for cohort in self._cohorts if cohort.drafts]
        self._steps_since_admission += 1

    def _attend(self, layer: packed.Layer) -> Tensor:
        sizes = [len(cohort.drafts) for cohort in self._cohorts]
        queries = layer.query.transpose(0, 1).unflatten(1, (len(layer.key), -1)).split_with_sizes(sizes)
        fresh = torch.stack([layer.key, layer.value]).transpose(1, 2).split_with_sizes(sizes, 1)
        parts = zip(self._cohorts, queries, fresh, strict=True)
        return torch.cat([cohort.attend(layer, query, new) for cohort, query, new in parts]).flatten(1, 2)

    def _admit(self) -> None:
        # Each cohort costs an attention call in every layer, so newcomers wait to form a larger one.
        running = sum(len(cohort.drafts) for cohort in self._cohorts)
        if len(self.waiting) < running and self._steps_since_admission < _STEPS_BETWEEN_COHORTS:
            return
        room = self._token_budget - sum(_most_tokens(cohort.drafts) for cohort in self._cohorts)
        groups: dict[int, list[Draft]] = {}
        while self.waiting:
            draft = self.waiting[0]
            if draft.active:
                band = len(draft.prompt) // _LENGTH_SPREAD
                group = groups.get(band, [])
                room -= _most_tokens([*group, draft]) - _most_tokens(group)
                if room < 0 and (groups or self._cohorts):
                    break
                groups[band] = [*group, draft]
            self.waiting.popleft()
        for group in groups.values():
            self._cohorts.append(_Cohort(group, self._prefill(group), self._model))
        self._steps_since_admission = 0


def _bytes_per_token(model: Any) -> int:
    config = model.config.get_text_config()
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return int(2 * config.num_hidden_layers * heads * width * model.dtype.itemsize)


def _cache_bytes(device: torch.device) -> int:
    """How much memory the keys and values may take."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    if hasattr(os, "sysconf"):
        return min(_HOST_CACHE_BYTES, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4)
    return _HOST_CACHE_BYTES // 2
