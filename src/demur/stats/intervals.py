"""95% intervals for rates. None has zero width at 0% or 100%."""

import math

import numpy as np
from numpy.typing import NDArray

from demur.records import Estimate

Z = 1.959963984540054

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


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


def whole_if_so(total: float) -> int | float:
    total = round(float(total), 9) + 0.0
    return int(total) if total.is_integer() else total


def numbered(cluster: Ints) -> Ints:
    """The same clusters, numbered from 0 with no gaps."""
    if not len(cluster) or cluster.min() < 0 or cluster.max() > 16 * len(cluster):
        return np.unique(cluster, return_inverse=True)[1]
    # Where the numbers are dense, marking them takes far less time and memory than sorting.
    present = np.zeros(cluster.max() + 1, bool)
    present[cluster] = True
    if present.all():
        return cluster
    return np.asarray((present.cumsum(dtype=np.int32) - 1)[cluster], np.int64)


def effective_size(rates: Floats, cluster: Ints, weights: Floats | None = None) -> float:
    """How many independent trials would tell as much about the mean of `rates` (Korn and Graubard, 1998).

    It comes from the variance between clusters, which must be `numbered`. That is shrunk towards that of
    all-or-nothing clusters by a few imagined ones, since a suite can miss the rare cluster that always fails.
    """
    weights = np.broadcast_to(1.0, len(rates)) if weights is None else weights
    sizes, rate = np.bincount(cluster, weights), float(np.average(rates, weights=weights))
    all_or_nothing = float(sizes.sum() ** 2 / (sizes @ sizes))
    if not 0 < rate < 1 or len(sizes) == 1:
        return all_or_nothing
    # A large cluster pulls the mean towards itself, which hides part of its residual.
    leverage = (1 - 1 / len(sizes)) / (1 - sizes / sizes.sum())
    residuals = np.bincount(cluster, weights * (rates - rate)) * leverage
    share = float(residuals @ residuals / (sizes @ sizes)) / (rate * (1 - rate))
    evidence = all_or_nothing * min(rate, 1 - rate)
    return all_or_nothing * (evidence + Z * Z) / (evidence * share + Z * Z)


def clustered_bounds(rate: float, size: float) -> tuple[float, float]:
    """Wilson's bounds at an effective size, but Poisson's after three events or fewer.

    There Wilson's are too narrow (Brown, Cai and DasGupta, 2001), and few clusters often have so few.
    """
    from scipy.special import gammaincinv

    def reach(share: float) -> float:
        return float(gammaincinv(share * size, 0.05)) / size if 0 < share * size < 3 + 1e-9 else 1.0

    low, high = wilson_bounds(rate, size)
    return min(low, reach(rate)), max(high, 1 - reach(1 - rate))


def clustered(rates: Floats, cluster: Ints, samples: int | None = None) -> Estimate:
    """The mean of the prompts' own `rates`, which rest on `samples` in all, or on one each.

    `k` is their sum and `n` their number. Unrelated prompts with one sample each give plain Wilson.
    """
    n, k, cluster = len(rates), whole_if_so(rates.sum()), numbered(cluster)
    related = bool(n and cluster.max() + 1 < n)
    if samples is None and not related:
        return wilson(k, n)
    if not n:
        return Estimate(None, None, None, 0, 0, "clustered-wilson")
    rate, size = float(rates.mean()), min(effective_size(rates, cluster), samples or n)
    return Estimate(
        rate, *(clustered_bounds if related else wilson_bounds)(rate, size), k, n, "clustered-wilson"
    )


def difference(base: Estimate, new: Estimate, slack: float = 0.0, correlation: float = 0.0) -> Estimate:
    """`new` minus `base`, from their separate intervals (MOVER; with Wilson's it is Newcombe's, 1998)."""
    if base.value is None or new.value is None:
        return Estimate(None, None, None, 0, 0, "mover")
    assert base.low is not None and base.high is not None and new.low is not None and new.high is not None
    value = new.value - base.value

    def reach(one: float, other: float) -> float:
        return slack + math.sqrt(one**2 + other**2 - 2 * correlation * one * other)

    low = value - reach(new.value - new.low, base.high - base.value)
    high = value + reach(new.high - new.value, base.value - base.low)
    return Estimate(value, max(low, -1.0), min(high, 1.0), whole_if_so(value * new.n), new.n, "mover")
