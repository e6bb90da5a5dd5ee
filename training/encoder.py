"""The second stage, in torch: padded token ids in, and log odds out."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import numpy_helper
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional
from vocabulary import BASE_MODEL, BASE_REVISION

from demur.judges.builtin.inputs import MERGED
from demur.judges.builtin.text import END

PADDING = -1
LAYERS, WIDTH, HEADS, EPSILON = 6, 384, 12, 1e-12
# The lowest layers are frozen, and the upper ones read tokens averaged in pairs. Together that halves the
# cost of training, and the second speeds judging too.
FROZEN_LAYERS, FULL_LENGTH_LAYERS = 2, 3
_POSITIONS = 192
_LAYER_DECAY = 0.85  # lower layers learn more slowly, which keeps what the languages share


class _Stored:
    """The weights of an exported encoder, in the order of its graph."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        self._nodes = graph.node
        self._values = {c.name: torch.tensor(numpy_helper.to_array(c)) for c in graph.initializer}

    def constants(self, operator: str) -> Iterator[list[Tensor]]:
        for node in self._nodes:
            if node.op_type == operator:
                yield [self._values[name] for name in node.input if name in self._values]


def _filled(module: nn.Module, weight: Tensor, bias: Tensor) -> nn.Module:
    module.load_state_dict({"weight": weight, "bias": bias})
    return module


def _linear(*parts: list[Tensor]) -> nn.Module:
    weight = torch.cat([(values * scales).T for values, scales, _ in parts])
    return _filled(nn.Linear(*reversed(weight.shape)), weight, torch.cat([bias for *_, bias in parts]))


def _norm(stored: list[Tensor]) -> nn.Module:
    return _filled(nn.LayerNorm(WIDTH, EPSILON), *stored)


def _positions() -> Tensor:
    with safe_open(hf_hub_download(BASE_MODEL, "model.safetensors", revision=BASE_REVISION), "pt") as base:
        places, kinds = (
            base.get_tensor(f"embeddings.{name}_embeddings.weight") for name in ("position", "token_type")
        )
    return places[:_POSITIONS] + kinds[0]


class Layer(nn.Module):
    """A BERT layer without dropout, whose random masks would take a third of a CPU's time."""

    def __init__(self, linears: Iterator[list[Tensor]], norms: Iterator[list[Tensor]]) -> None:
        super().__init__()
        self.qkv = _linear(next(linears), next(linears), next(linears))
        self.mix, self.up, self.down = (_linear(next(linears)) for _ in range(3))
        self.mix_norm, self.down_norm = _norm(next(norms)), _norm(next(norms))

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if x.requires_grad:
            # Spelt out, since on a CPU the fused kernel's backward pass is several times slower.
            scores = (q * q.shape[-1] ** -0.5) @ k.transpose(-1, -2)
            attended = (scores + torch.where(real, 0.0, -1e4).to(q.dtype)[:, None, None]).softmax(-1) @ v
        else:
            attended = functional.scaled_dot_product_attention(q, k, v, real[:, None, None])
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.down_norm(x + self.down(functional.gelu(self.up(x))))


class Encoder(nn.Module):
    """Starts from an exported encoder. The reply's tokens are pooled, and the prompt's only attended to."""

    def __init__(self, start: Path) -> None:
        super().__init__()
        stored = _Stored(start)
        linears, norms = stored.constants("DynamicQuantizeMatMul"), stored.constants("LayerNormalization")
        (values,), (scales,) = stored.constants("Gather")
        # Embeddings stay frozen, so that words which training never saw keep their place beside the rest.
        self.register_buffer("words", values * scales)
        self.register_buffer("positions", _positions())
        self.norm = _norm(next(norms)).requires_grad_(False)
        self.layers = nn.ModuleList(Layer(linears, norms) for _ in range(LAYERS))
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.prompt_mark = nn.Parameter(0.1 * torch.randn(WIDTH))
        self.head = _filled(nn.Linear(WIDTH, 2), *next(stored.constants("Gemm")))

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        layers = [
            {"params": layer.parameters(), "lr": rate * _LAYER_DECAY**depth}
            for depth, layer in enumerate(reversed(self.layers[FROZEN_LAYERS:]))
        ]
        return [*layers, {"params": [self.prompt_mark, *self.head.parameters()], "lr": 10 * rate}]

    def forward(self, ids: Tensor) -> Tensor:
        real, ends = ids != PADDING, (ids == END).float()
        in_prompt = (ends.cumsum(1) - ends).sign()[..., None]
        x = self.norm(self.words[ids] + self.positions[: ids.shape[1]])
        for number, layer in enumerate(self.layers):
            if number == FROZEN_LAYERS:
                x = x + in_prompt * self.prompt_mark
            if number == FULL_LENGTH_LAYERS:
                x, in_prompt = (part.unflatten(1, (-1, MERGED)).mean(2) for part in (x, in_prompt))
                real = real[:, ::MERGED]
            x = layer(x, real)
        return self.head((x * (1 - in_prompt)).sum(1) / (1 - in_prompt).sum(1))
