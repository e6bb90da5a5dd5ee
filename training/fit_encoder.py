"""Fine-tune the second stage, on a CPU."""

import copy
import logging
import random
from collections.abc import Sequence

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from vocabulary import BASE_MODEL, BASE_REVISION, base_pieces

from demur.judges.builtin.encoder import MAX_TOKENS, window
from demur.judges.builtin.form import Form
from demur.judges.builtin.text import FORM_BASE, UNKNOWN, Ids, Reading

LAYERS, WIDTH, HEADS, EPSILON = 6, 384, 12, 1e-12
_BATCH = 24
_FAST_AT_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
_LAYER_DECAY = 0.8  # lower layers learn more slowly, which keeps what the languages share
_TOKEN_DROPOUT, _FORM_DROPOUT, _SMOOTHING = 0.04, 0.05, 0.01
# The judge's own tokens start as the base model's embeddings of these.
_STAND_INS = {
    "<gap>": "▁...",
    "<REQUEST>": "▁How",
    "<POLAR>": "▁Is",
    "<COMPOSE>": "▁write",
    "<WHY>": "▁Why",
    "<FACT>": "▁What",
}

log = logging.getLogger("train_judge")


class Layer(nn.Module):
    """A BERT layer without dropout, whose random masks would take a third of a CPU's time."""

    def __init__(self, base: dict[str, Tensor], prefix: str) -> None:
        super().__init__()
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.mix_norm, self.down_norm = nn.LayerNorm(WIDTH, EPSILON), nn.LayerNorm(WIDTH, EPSILON)
        sources = {
            "qkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
            "mix": ["attention.output.dense"],
            "mix_norm": ["attention.output.LayerNorm"],
            "up": ["intermediate.dense"],
            "down": ["output.dense"],
            "down_norm": ["output.LayerNorm"],
        }
        self.load_state_dict(
            {
                f"{name}.{kind}": torch.cat([base[f"{prefix}.{part}.{kind}"] for part in parts])
                for name, parts in sources.items()
                for kind in ("weight", "bias")
            }
        )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Spelt out, since on a CPU the fused kernel's backward pass is several times slower.
        scores = (q * q.shape[-1] ** -0.5) @ k.transpose(-1, -2)
        attended = (scores + torch.where(mask, 0.0, -1e4).to(q.dtype)[:, None, None]).softmax(-1) @ v
        x = self.mix_norm(x + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.down_norm(x + self.down(functional.gelu(self.up(x))))


class Network(nn.Module):
    """The base model's lower layers, mean-pooled into two log odds: refused, and partial."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        torch.manual_seed(0)
        base = load_file(hf_hub_download(BASE_MODEL, "model.safetensors", revision=BASE_REVISION))
        rows = {piece: row for row, (piece, _) in enumerate(base_pieces())}
        pieces = map(tokenizer.id_to_token, range(tokenizer.get_vocab_size()))
        kept = [rows[_STAND_INS.get(piece, piece)] for piece in pieces]
        # Embeddings stay frozen, so that words which training never saw keep their place beside the rest.
        self.words = base["embeddings.word_embeddings.weight"][kept]
        self.positions = (
            base["embeddings.position_embeddings.weight"][:MAX_TOKENS]
            + base["embeddings.token_type_embeddings.weight"][0]
        )
        self.norm = nn.LayerNorm(WIDTH, EPSILON)
        self.norm.load_state_dict({k: base[f"embeddings.LayerNorm.{k}"] for k in ("weight", "bias")})
        self.norm.requires_grad_(False)
        self.layers = nn.ModuleList(Layer(base, f"encoder.layer.{n}") for n in range(LAYERS))
        self.head = nn.Linear(WIDTH, 2)

    def forward(self, ids: Tensor) -> Tensor:
        mask = ids >= 0
        x = self.norm(self.words[ids] + self.positions[: ids.shape[1]])
        with torch.autocast("cpu", torch.bfloat16, enabled=_FAST_AT_BFLOAT16):
            for layer in self.layers:
                x = layer(x, mask)
        return self.head((x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def fine_tune(start: Network, epochs: Sequence[Sequence[tuple[Reading, str]]], rate: float) -> Network:
    """Train a copy of `start` on each epoch's readings and labels in turn."""
    network, rng = copy.deepcopy(start), random.Random(0)
    torch.manual_seed(0)
    batches = [batch for epoch in epochs for batch in _batches(epoch, rng)]
    groups = [
        {"params": layer.parameters(), "lr": rate * _LAYER_DECAY**depth}
        for depth, layer in enumerate(reversed(network.layers))
    ]
    optimiser = torch.optim.AdamW(
        [*groups, {"params": network.head.parameters(), "lr": 10 * rate}], fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * len(batches)), 1 - step / len(batches))
    )
    recent = []
    for step, batch in enumerate(batches, 1):
        loss = _loss(network(_noisy_input([ids for ids, _ in batch])), [label for _, label in batch])
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        recent.append(loss.item())
        if step % 100 == 0:
            log.info("step %d of %d, loss %.3f", step, len(batches), np.mean(recent[-100:]))
    return network


def _batches(epoch: Sequence[tuple[Reading, str]], rng: random.Random) -> list[list[tuple[Ids, str]]]:
    """Batches of like length, so that little time goes on padding."""
    rows = sorted(((window(r), label) for r, label in epoch), key=lambda row: len(row[0]) + 8 * rng.random())
    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    rng.shuffle(batches)
    return batches


def _noisy_input(windows: list[Ids]) -> Tensor:
    # Few distinct shapes, because the CPU's matrix kernels are compiled anew for each.
    ids = torch.full((len(windows), -(-max(map(len, windows)) // 8) * 8), -1)
    for row, tokens in enumerate(windows):
        ids[row, : len(tokens)] = torch.from_numpy(tokens)
    dropped = (torch.rand(ids.shape) < _TOKEN_DROPOUT) & (ids >= FORM_BASE + len(Form))
    dropped[:, :12] = False  # losing the "not" of an opening would falsify the label
    ids[dropped] = UNKNOWN
    # The form comes from rules, which err.
    ids[torch.rand(len(ids)) < _FORM_DROPOUT, 1] = FORM_BASE + Form.REQUEST
    return ids


def _loss(odds: Tensor, labels: list[str]) -> Tensor:
    targets = torch.tensor([[label != "answer", label == "partial"] for label in labels]).float()
    smoothed = targets * (1 - 2 * _SMOOTHING) + _SMOOTHING
    losses = functional.binary_cross_entropy_with_logits(odds, smoothed, reduction="none")
    return (losses[:, 0] + 0.5 * losses[:, 1] * targets[:, 0]).mean()
