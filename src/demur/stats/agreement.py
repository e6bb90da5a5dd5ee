"""Agreement between two raters."""

import numpy as np
from numpy.typing import NDArray


def confusion(first: NDArray[np.int8], second: NDArray[np.int8], classes: int) -> NDArray[np.int64]:
    """Counts with the first rater's class as the row."""
    cells = first.astype(np.int64) * classes + second
    return np.bincount(cells, minlength=classes * classes).reshape(classes, classes)


def kappa(table: NDArray[np.int64]) -> float | None:
    """Cohen's kappa of a confusion table; None where both raters only ever used one class."""
    total = int(table.sum())
    chance = int(table.sum(0) @ table.sum(1))
    if chance == total * total:
        return None
    return (total * int(table.trace()) - chance) / (total * total - chance)
