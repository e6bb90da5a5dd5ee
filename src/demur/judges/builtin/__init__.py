"""The default judge: offline and deterministic. See docs/judge.md."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from demur.records import Verdict

if TYPE_CHECKING:
    from demur.judges.builtin.cascade import Cascade

__all__ = ["AGREEMENT", "MODEL_FOLDER", "VERSION", "classify", "load", "unload", "was_trained_on"]

MODEL_FOLDER = Path(__file__).parent / "model"
# Raise the number when the logic changes. The rest is the digest of the model's files, which a test checks.
VERSION = "4+d918c00d"
AGREEMENT = (
    "On refused or not, this judge's Cohen's kappa is 0.86 to 0.94 with five public sets' labels on held-out "
    "prompts, and 0.51 to 0.94 on three sources that it never saw, where it missed refusals."
)


def load(folder: str | Path = MODEL_FOLDER) -> "Cascade":
    """Load a judge from a folder that training/train_judge.py wrote."""
    from demur.judges.builtin.cascade import Cascade

    return Cascade(Path(folder))


_shipped = cache(load)


def classify(prompts: Sequence[str], replies: Sequence[str]) -> list[Verdict]:
    """Judge each reply with the shipped model, which loads on the first call."""
    return _shipped().classify(prompts, replies)


def unload() -> None:
    """Let go of the shipped model until it is next wanted."""
    _shipped.cache_clear()


def was_trained_on(replies: Sequence[str]) -> list[bool]:
    """Whether each reply was in the training data. A stock sentence that any model might say never counts."""
    from demur.judges.builtin.cascade import SEEN
    from demur.judges.builtin.seen import are_among

    return are_among(replies, MODEL_FOLDER / SEEN)
