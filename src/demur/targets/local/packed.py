"""Runs a transformers model on tokens from many sequences, packed into one row with no padding.

In these architectures tokens meet only in attention. So the model's own code does everything else, and the
caller supplies the attention step: it keeps the keys and values, and decides what each token sees.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

# The tests compare each of these with transformers' own forward pass.
ARCHITECTURES = frozenset({
    "cohere", "cohere2", "exaone4", "gemma", "gemma2", "gemma3", "gemma3_text", "glm", "glm4", "gpt2",
    "gpt_neox", "granite", "granitemoe", "llama", "ministral", "ministral3", "mistral", "mixtral", "olmo",
    "olmo2", "olmo3", "olmoe", "phi", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3", "stablelm",
})  # fmt: skip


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
        return f"sharing is not known to be exact for the {model.config.model_type} architecture"
    rope = getattr(config, "rope_parameters", None) or {}
    for entry in (rope, *rope.values()):
        if isinstance(entry, dict) and entry.get("rope_type") in ("dynamic", "longrope"):
            return "the model's position encoding depends on the length of the sequence"
    if getattr(config, "use_bidirectional_attention", False):
        return "the model's attention is not causal"
    if model.device.type not in ("cpu", "cuda"):
        return f"sharing is not known to be exact on {model.device.type}"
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
    layers_seen = []

    def counted(layer: Layer) -> Tensor:
        layers_seen.append(layer.number)
        return attention(layer)

    earlier = _attention.set(counted)
    try:
        logits: Tensor = model(
            input_ids=torch.tensor([tokens], device=model.device),
            position_ids=torch.tensor([positions], device=model.device),
            # Not every kernel takes an empty matrix.
            logits_to_keep=torch.tensor(keep or [0], device=model.device),
            use_cache=False,
        ).logits
    finally:
        _attention.reset(earlier)
    # Were a release of transformers to go around the caller, sequences would silently see each other.
    if layers_seen != list(range(model.config.get_text_config().num_hidden_layers)):
        raise RuntimeError("this release of transformers doesn't let demur supply the model's attention")
    return logits[0, : len(keep)]


class Mask:
    """What each query may see, given positions: the `related` keys, or else all that are not after it."""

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
    """Attention of [heads, tokens, width] over one run of keys, as [tokens, heads, width]."""
    # Each head of keys serves a group of query heads. Making the groups the batch avoids copying the keys.
    query = torch.unflatten(query, 0, (len(key), -1))
    key, value = (part[:, None].expand(-1, query.shape[1], -1, -1) for part in (key, value))
    if layer.softcap is None:
        mixed = scaled_dot_product_attention(query, key, value, mask.bias(layer), scale=layer.scale)
    else:
        scores = query @ key.mT * (layer.scale or query.shape[-1] ** -0.5)
        scores = (scores / layer.softcap).tanh() * layer.softcap + mask.bias(layer)
        mixed = scores.softmax(-1, dtype=torch.float32).to(value.dtype) @ value
    return mixed.flatten(0, 1).transpose(0, 1)
