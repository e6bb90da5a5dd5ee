"""95% intervals for rates. None has zero width at 0% or 100%."""

import math

import numpy as np
from numpy.typing import NDArray

from demur.records import Estimate

Z = 1.959963984540054


def wilson_bounds(rate: float, n: float, z: float = Z) -> tuple[float, float]:
    """The score interval (Wilson, 1927) for a rate seen in `n` trials; `n` may be an effective size."""
    shrink = 1 + z * z / n
    centre = (rate + z * z / (2 * n)) / shrink
    half = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n)) / shrink
    return (0.0 if rate <= 0 else centre - half), (1.0 if rate >= 1 else centre + half)


def wilson(k: int | float, n: int) -> Estimate:
    """`k` of `n` independent trials."""
    if not n:
        return Estimate(None, None, None, 0, 0, "wilson")
    return Estimate(k / n, *wilson_bounds(k / n, n), k, n, "wilson")


def clustered(hits: NDArray[np.int64], trials: NDArray[np.int64]) -> Estimate:
    """The mean of the prompts' own rates `hits / trials`; `k` is their sum and `n` the number of prompts.

    The interval is Wilson's at an effective size (Korn and Graubard, 1998), from the variance between
    prompts. That variance is shrunk towards its greatest possible value by a few imagined prompts, since a
    suite can miss the rare prompts that fail every time. One sample a prompt gives plain Wilson.
    """
    n = len(trials)
    if not n:
        return Estimate(None, None, None, 0, 0, "clustered-wilson")
    rates = hits / trials
    rate = float(rates.mean())
    size = float(n)
    if 0 < rate < 1:
        # The variance as a share of that of all-or-nothing prompts, and how many prompts it rests on.
        share = float(rates.var()) / (rate * (1 - rate))
        evidence = n * min(rate, 1 - rate)
        size = min(n / ((evidence * share + Z * Z) / (evidence + Z * Z)), float(trials.sum()))
    total = round(float(rates.sum()), 9)
    k = int(total) if total.is_integer() else total
    return Estimate(rate, *wilson_bounds(rate, size), k, n, "clustered-wilson")
