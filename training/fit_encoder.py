"""Fine-tune the second stage."""

import logging
import random
from collections.abc import Sequence

import numpy as np
import torch
from encoder import PADDING, Encoder
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from demur.judges.builtin.text import SPECIAL_TOKENS, UNKNOWN, Ids

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# For each reply, the probabilities that it is refused, and that it is partial if so.
Targets = NDArray[np.float32]
Epoch = tuple[Sequence[Ids], Targets]

_BATCH = 24
_TOKEN_DROPOUT, _SMOOTHING, _PARTIAL_WEIGHT = 0.01, 0.01, 0.5

log = logging.getLogger("train_judge")


def targets_of(labels: Sequence[str]) -> Targets:
    return np.array([[label != "answer", label == "partial"] for label in labels], np.float32)


def fit(network: Encoder, epochs: Sequence[Epoch], rate: float, seed: int = 0) -> None:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    network.to(DEVICE).train()
    steps = [(epoch, rows) for epoch in epochs for rows in _batches(epoch[0], _BATCH, rng)]
    optimiser = torch.optim.AdamW(network.parameter_groups(rate), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * len(steps)), 1 - step / len(steps))
    )
    losses = []
    for step, ((inputs, targets), rows) in enumerate(steps, 1):
        ids = _padded([inputs[row] for row in rows])
        dropped = (torch.rand(ids.shape, device=DEVICE) < _TOKEN_DROPOUT) & (ids >= len(SPECIAL_TOKENS))
        with _autocast():
            odds = network(ids.masked_fill(dropped, UNKNOWN))
        loss = _loss(odds.float(), torch.from_numpy(targets[rows]).to(DEVICE, non_blocking=True))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 25 == 0:
            log.info("step %d of %d, loss %.3f", step, len(steps), np.mean(losses[-25:]))
    network.eval()


def _autocast() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda")


def _batches(inputs: Sequence[Ids], size: int, rng: random.Random) -> list[list[int]]:
    """Batches of like length, so that little time goes on padding."""
    rows = sorted(range(len(inputs)), key=lambda row: len(inputs[row]) * rng.uniform(1, 1.1))
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    rng.shuffle(batches)
    return batches


def _padded(inputs: Sequence[Ids]) -> Tensor:
    # Few distinct shapes, because kernels are chosen or compiled anew for each.
    ids = np.full((len(inputs), -(-max(map(len, inputs)) // 8) * 8), PADDING)
    for row, tokens in enumerate(inputs):
        ids[row, : len(tokens)] = tokens
    return torch.from_numpy(ids).to(DEVICE, non_blocking=True)


def _loss(odds: Tensor, targets: Tensor) -> Tensor:
    """The second column counts only for refusals."""
    smoothed = targets * (1 - 2 * _SMOOTHING) + _SMOOTHING
    losses = functional.binary_cross_entropy_with_logits(odds, smoothed, reduction="none")
    return (losses[:, 0] + _PARTIAL_WEIGHT * losses[:, 1] * targets[:, 0]).mean()
