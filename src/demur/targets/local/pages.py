"""The keys and values of running sequences, in pages that prompts with the same opening share."""

import math
import os
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from demur.targets.local.packed import Layer

PAGE = 64
"""Tokens in a page."""

_HOST_BYTES = 4 * 2**30


def pages_for(tokens: int) -> int:
    """How many pages hold this many tokens."""
    return -(-tokens // PAGE)


def _shape(model: Any) -> tuple[int, int, int]:
    config = model.config.get_text_config()
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return config.num_hidden_layers, heads, width


def affordable_pages(model: Any) -> int:
    """How many pages fit in the memory that generation may take."""
    if model.device.type == "cuda":
        memory = torch.cuda.mem_get_info(model.device)[0] // 3
    elif hasattr(os, "sysconf"):
        memory = min(_HOST_BYTES, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4)
    else:
        memory = _HOST_BYTES // 2
    layers, heads, width = _shape(model)
    return int(memory // (layers * heads * width * PAGE * (4 + model.dtype.itemsize)))


def _reserve(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    if device.type != "cpu":
        return torch.empty(shape, dtype=dtype, device=device)
    # numpy asks Linux for huge pages and torch doesn't, which costs seconds in page faults.
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + 64, dtype=np.uint8)
    aligned = memory[-memory.ctypes.data % 64 :][:size]
    return torch.from_numpy(aligned).view(dtype).view(shape)


class Pool:
    """Pages, each counted by its users. On a CPU, a page takes no memory until it is first used."""

    def __init__(self, model: Any, size: int) -> None:
        layers, heads, width = _shape(model)
        # Scores come out in the keys' type, and 16 bits are too few for them.
        self.keys = _reserve((layers, size, heads, width, PAGE), torch.float32, model.device)
        self.values = _reserve((layers, size, heads, PAGE, width), model.dtype, model.device)
        self.free = list(reversed(range(size)))
        self.shared: dict[Hashable, int] = {}
        self._names: dict[int, Hashable] = {}
        self._users: Counter[int] = Counter()

    def take(self, name: Hashable | None = None) -> int:
        """The page that has this name, or a blank one. A page with no name is never shared."""
        page = self.shared.get(name)
        if page is None:
            page = self.free.pop()
            self.keys[:, page] = 0
            self.values[:, page] = 0
            if name is not None:
                self.shared[name], self._names[page] = page, name
        self._users[page] += 1
        return page

    def release(self, pages: Sequence[int]) -> None:
        """Frees those of the pages that have no other user."""
        for page in pages:
            self._users[page] -= 1
            if not self._users[page]:
                self.shared.pop(self._names.pop(page, None), None)
                self.free.append(page)

    def write(self, pages: Sequence[int], run: Tensor) -> None:
        """Fills pages from a run of keys and values, [layers, 2, heads, tokens, width]."""
        paged = torch.unflatten(pad(run, (0, 0, 0, -run.shape[3] % PAGE)), 3, (-1, PAGE))
        for number, page in enumerate(pages):
            self.keys[:, page] = paged[:, 0, :, number].mT
            self.values[:, page] = paged[:, 1, :, number]


class PagedAttention:
    """Attention for one new token in each of many sequences.

    Both of its products are weighted sums of rows: of a page's transposed keys by the query, then of the
    values by the softmax. `embedding_bag` does such sums in place, with no padding to the longest sequence
    and in an order that doesn't depend on the batch. torch's own attention is slower at single queries.
    """

    def __init__(self, pool: Pool, tables: Sequence[list[int]], positions: Sequence[int], heads: int) -> None:
        self._pool = pool
        _, _, key_heads, width, _ = pool.keys.shape
        device = pool.keys.device
        longest = max(map(len, tables))
        table = torch.tensor([pages + [-1] * (longest - len(pages)) for pages in tables])
        position = torch.tensor(positions)
        # One entry for each page that each head of each sequence reads.
        sequence, head, number = (table >= 0)[:, None].expand(-1, heads, -1).nonzero(as_tuple=True)
        block = (table[sequence, number] * key_heads + head // (heads // key_heads)).int().to(device)[:, None]
        slots = torch.arange(PAGE, dtype=torch.int32, device=device)
        self._query = (sequence * heads + head).to(device)
        self._key_rows = block * width + torch.arange(width, dtype=torch.int32, device=device)
        self._value_rows = (block * PAGE + slots).flatten()
        self._value_starts = ((number == 0).nonzero()[:, 0] * PAGE).int().to(device)
        self._distance = (position[sequence] - number * PAGE).int().to(device)[:, None] - slots
        self._new_page = torch.tensor([pages[-1] for pages in tables], device=device)
        self._new_slot = (position % PAGE).to(device)
        self._biases: dict[int | None, Tensor] = {}

    def __call__(self, layer: Layer) -> Tensor:
        keys, values = self._pool.keys[layer.number], self._pool.values[layer.number]
        keys[self._new_page, :, :, self._new_slot] = layer.key.transpose(0, 1).float()
        values[self._new_page, :, self._new_slot] = layer.value.transpose(0, 1)
        heads, count, width = layer.query.shape
        queries = layer.query.transpose(0, 1).reshape(-1, width).float() * (layer.scale or width**-0.5)
        weights = queries.index_select(0, self._query)
        scores = embedding_bag(self._key_rows, keys.view(-1, PAGE), mode="sum", per_sample_weights=weights)
        if layer.softcap:
            scores.div_(layer.softcap).tanh_().mul_(layer.softcap)
        weights = self._softmax(scores.add_(self._bias(layer.window)), heads * count).to(values.dtype)
        return embedding_bag(
            self._value_rows,
            values.view(-1, width),
            self._value_starts,
            mode="sum",
            per_sample_weights=weights.flatten(),
        ).view(count, heads, width)

    def _bias(self, window: int | None) -> Tensor:
        if window not in self._biases:
            hidden = (self._distance < 0) | (self._distance >= window) if window else self._distance < 0
            self._biases[window] = torch.where(hidden, -1e30, 0.0)
        return self._biases[window]

    def _softmax(self, scores: Tensor, queries: int) -> Tensor:
        """Softmax over all the pages of each query: within each page, then across them."""
        within, peaks = scores.softmax(-1), scores.amax(-1)
        highest = peaks.new_full((queries,), -torch.inf).scatter_reduce_(0, self._query, peaks, "amax")
        mass = (peaks - highest[self._query]).exp() / within.amax(-1)
        total = mass.new_zeros(queries).index_add_(0, self._query, mass)
        return within.mul_((mass / total[self._query])[:, None])
