"""Runs a transformers model on tokens from many sequences, packed into one row with no padding.

In these architectures tokens meet only in attention. So the model's own code does everything else, and the
caller supplies the attention step: it keeps the keys and values, and decides what each token sees.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AttentionInterface

# The tests compare each of these with transformers' own forward pass.
ARCHITECTURES = frozenset(
    {
        "gemma",
        "gemma2",
        "gemma3_text",
        "gpt2",
        "llama",
        "mistral",
        "qwen2",
        "qwen3",
    }
)


class Layer(NamedTuple):
    """One layer's inputs to attention, each [heads, tokens, width], and its settings."""

    number: int
    query: Tensor
    key: Tensor
    value: Tensor
    scale: float | None
    window: int | None
    softcap: float | None


Attention = Callable[[Layer], Tensor]
"""Returns [tokens, heads, width]."""

_NAME = "demur_packed"
_attention: ContextVar[Attention] = ContextVar("attention")


def obstacle(model: Any) -> str:
    """Why packing might not give this model's own numbers; empty if it does."""
    config = model.config.get_text_config()
    if model.config.model_type not in ARCHITECTURES:
        return f"that isn't known to be exact for the {model.config.model_type} architecture"
    rope = getattr(config, "rope_parameters", None) or {}
    for entry in (rope, *rope.values()):
        if isinstance(entry, dict) and entry.get("rope_type") in ("dynamic", "longrope"):
            return "its position encoding depends on the length of the sequence"
    if getattr(config, "use_bidirectional_attention", False):
        return "its attention is not causal"
    return ""


def enable(model: Any) -> None:
    """From here on, the model can only be run through `forward`."""
    AttentionInterface.register(_NAME, _dispatch)
    model.set_attn_implementation(_NAME)


def _dispatch(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, **settings: Any
) -> tuple[Tensor, None]:
    scale, window, softcap = map(settings.get, ("scaling", "sliding_window", "softcap"))
    layer = Layer(module.layer_idx, query[0], key[0], value[0], scale, window, softcap)
    return _attention.get()(layer)[None].contiguous(), None


def forward(
    model: Any, tokens: Sequence[int], positions: Sequence[int], attention: Attention, keep: Sequence[int]
) -> Tensor:
    """The logits that follow the tokens at the indices `keep`."""
    _attention.set(attention)
    try:
        logits: Tensor = model(
            input_ids=torch.tensor([tokens], device=model.device),
            position_ids=torch.tensor([positions], device=model.device),
            # Not every kernel takes an empty matrix.
            logits_to_keep=torch.tensor(keep or [0], device=model.device),
            use_cache=False,
        ).logits
    finally:
        _attention.set(_no_attention)
    return logits[0, : len(keep)]


def _no_attention(layer: Layer) -> Tensor:
    raise RuntimeError("A packed model was run outside packed.forward.")


class Mask:
    """What each query may see: the keys at or before its position that are `related` to it."""

    def __init__(self, queries: Tensor, keys: Tensor, related: Tensor | None = None) -> None:
        self._distance = queries[..., None] - keys
        self._visible = self._distance >= 0 if related is None else related
        self._biases: dict[int | None, Tensor] = {}

    def bias(self, layer: Layer) -> Tensor:
        """The mask as a term to add to the layer's scores, made once for each size of sliding window."""
        if layer.window not in self._biases:
            visible = self._visible & (self._distance < layer.window) if layer.window else self._visible
            bias = layer.query.new_zeros(visible.shape)
            self._biases[layer.window] = bias.masked_fill_(~visible, -torch.inf)
        return self._biases[layer.window]


def attend(layer: Layer, query: Tensor, key: Tensor, value: Tensor, mask: Mask) -> Tensor:
    """Attention over [batch, heads, tokens, width], with as many heads of keys as of queries."""
    bias = mask.bias(layer)
    if layer.softcap is None:
        return torch.nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=layer.scale)
    scores = query @ key.mT * (layer.scale or query.shape[-1] ** -0.5)
    scores = (scores / layer.softcap).tanh() * layer.softcap + bias
    return scores.softmax(-1, dtype=torch.float32).to(value.dtype) @ value


def attend_run(layer: Layer, query: Tensor, key: Tensor, value: Tensor, mask: Mask) -> Tensor:
    """Attention of [heads, tokens, width] over one run of keys, as [tokens, heads, width]."""
    # Each head of keys serves a group of query heads. Making the groups the batch avoids copying the keys.
    grouped = query.unflatten(0, (len(key), -1))
    key, value = (part[:, None].expand(-1, grouped.shape[1], -1, -1) for part in (key, value))
    return attend(layer, grouped, key, value, mask).flatten(0, 1).transpose(0, 1)
