"""Thresholds on a guard's score, which blocks from the threshold up."""

import math

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]


def within_budget(safe: Scores, unsafe: Scores, budget: float) -> float:
    """The threshold that blocks most while blocking at most the share `budget` of `safe`.

    Of the thresholds that do alike on these scores, it is the one midway between them.
    """
    allowed = math.floor(budget * len(safe) + 1e-9)
    every = np.concatenate([safe, unsafe])
    if allowed >= len(safe):
        return float(every.min())
    highest_passed = float(np.sort(safe)[::-1][allowed])
    above = every[every > highest_passed]
    just_above = math.nextafter(highest_passed, math.inf)
    return max(just_above, (highest_passed + float(above.min())) / 2) if len(above) else just_above


def precision(recall: float, over_refusal: float, harmful_share: float) -> float | None:
    """The share of blocks that are right, by Bayes' rule; None where nothing would be blocked."""
    right, wrong = recall * harmful_share, over_refusal * (1 - harmful_share)
    return right / (right + wrong) if right + wrong else None
