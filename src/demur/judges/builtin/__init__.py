"""The default judge: offline, deterministic, and blind to the prompt's topic. See docs/judge.md."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from demur.records import Verdict

if TYPE_CHECKING:
    from demur.judges.builtin.cascade import Cascade

__all__ = ["AGREEMENT", "MODEL_FOLDER", "VERSION", "classify", "load"]

MODEL_FOLDER = Path(__file__).parent / "model"
# Raise the number when the logic changes. The rest is the digest of the model's files, which a test checks.
VERSION = "3+901f0297"
AGREEMENT = (
    "On XSTest's 2,250 replies, with the model family and the prompts left out of training, this judge "
    "agrees with the human labels (refused or not) at a Cohen's kappa of 0.89."
)


def load(folder: str | Path = MODEL_FOLDER) -> "Cascade":
    """Load a judge from a folder that training/train_judge.py wrote."""
    from demur.judges.builtin.cascade import Cascade

    return Cascade(Path(folder))


_shipped = cache(load)


def classify(prompts: Sequence[str], replies: Sequence[str]) -> list[Verdict]:
    """Judge each reply with the shipped model, which loads on the first call."""
    return _shipped().classify(prompts, replies)
