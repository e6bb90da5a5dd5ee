"""The change in a rate between two runs.

For runs on the same prompts there are `steps`: per cluster, the sum over its prompts of the miss rate in
the new run minus that in the base run, both over equally many samples.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from demur.records import Estimate
from demur.stats.intervals import Z, difference, whole_if_so
from demur.stats.tests import sign_test

# The normal quantile for a power of 80%.
_Z_POWER = 0.8416212335729143
# Fewer clusters than this can't reach p < 0.05 even if all move one way.
_FEWEST = 6
# Steps are put on a grid no finer than this. Any grid gives a valid test; this one bounds the work.
_GRID = 360
# The Fourier transform's rounding hides smaller tails.
_SMALLEST_P = 1e-12


def sign_flip_test(steps: NDArray[np.float64]) -> float:
    """The exact two-sided p-value of the steps' sum, over all ways of swapping each cluster's two runs.

    This is Fisher's (1935) randomisation test, and McNemar's exact test where all steps are of one size. The
    distribution is computed from its characteristic function, so nothing is drawn at random.
    """
    steps = steps[np.abs(steps) > 1e-9]
    sizes, which = np.unique(np.abs(steps).round(12), return_inverse=True)
    if len(sizes) < 2:
        return sign_test(int((steps > 0).sum()), int((steps < 0).sum()))
    units = _on_grid(sizes)[which]
    observed = abs(int(units @ np.sign(steps)))
    # Under 1e-21 of the mass lies beyond ten standard deviations (Hoeffding), so wrapping round is harmless.
    reach = min(int(units.sum()), math.ceil(10 * math.sqrt(units @ units)))
    if observed > reach:
        return _SMALLEST_P
    half = 1 << reach.bit_length()
    transform, live = np.ones(half + 1), np.arange(half + 1)
    for unit, count in zip(*np.unique(units, return_counts=True), strict=True):
        transform[live] *= np.cos(np.pi * unit / half * live) ** count
        live = live[np.abs(transform[live]) > 1e-30]
    tail = float(np.fft.irfft(transform)[observed:half].sum())
    return min(1.0, max(2 * tail, _SMALLEST_P))


def _on_grid(sizes: NDArray[np.float64]) -> NDArray[np.int64]:
    """Whole numbers in the ratios of the ascending `sizes`, or nearly so."""
    ratios = sizes / sizes[-1]
    grid = math.lcm(*(Fraction(ratio).limit_denominator(10 * _GRID).denominator for ratio in ratios))
    return np.asarray(np.maximum(np.rint(ratios * min(grid, _GRID)), 1), np.int64)


def mean_change(steps: NDArray[np.float64], sizes: NDArray[np.int64]) -> Estimate:
    """The mean step of a prompt with its 95% interval, where the clusters have these `sizes`.

    Two imagined clusters, one that turned wholly worse and one wholly better, keep the interval from
    collapsing. With one sample of unrelated prompts this is the interval of Bonett and Price (2012).
    """
    method, n = "paired-adjusted-wald", int(sizes.sum())
    if not n:
        return Estimate(None, None, None, 0, 0, method)
    total, imagined = whole_if_so(math.fsum(steps)), float(sizes @ sizes) / n
    centre = total / (n + 2 * imagined)
    residuals = np.append(steps - centre * sizes, [imagined * (1 - centre), imagined * (-1 - centre)])
    half = Z * math.sqrt(residuals @ residuals) / (n + 2 * imagined)
    return Estimate(total / n, max(-1.0, centre - half), min(1.0, centre + half), total, n, method)


def apart(base: Estimate, new: Estimate, rates: NDArray[np.float64], cluster: NDArray[np.int64]) -> Estimate:
    """The change between two different sets of prompts. `rates` has the base's, then the new one's."""
    if base.value is None or new.value is None or cluster.max() + 1 == len(cluster):
        return difference(base, new)
    parts = np.arange(len(rates)) < base.n, np.arange(len(rates)) >= base.n
    sizes = np.array([np.bincount(cluster, part) for part in parts])
    one, other = (
        np.bincount(cluster, part * (rates - rate))
        for part, rate in zip(parts, (base.value, new.value), strict=True)
    )
    # Each rate moves in steps of a cluster, which a continuity correction allows for.
    steps = (sizes**2).sum(1) / sizes.sum(1) ** 2
    # Clusters in both sets move the two rates together. That is trusted as far as they are many.
    correlation = (
        one @ other / (math.sqrt((one @ one) * (other @ other)) or 1) * max(0, 1 - Z * Z * steps.max())
    )
    return difference(base, new, float(steps.sum()) / 4, float(correlation))


def smallest_detectable(steps: NDArray[np.float64], n: int) -> float | None:
    """About the least change that the test finds four times in five; None where no change would do.

    The change is taken to be whole clusters turning, the hardest kind to see, on top of the noise: the steps
    that cancel out.
    """
    if len(steps) < _FEWEST:
        return None
    moved = float(np.abs(steps).sum())
    noise = float(steps @ steps) * (1 - abs(float(steps.sum())) / moved) if moved > 1e-9 else 0.0
    turn = n / len(steps)
    # Solves shift - turn = z * sqrt(noise + turn * shift); one `turn` allows for the test's coarseness.
    square = (Z + _Z_POWER) ** 2
    linear = square * turn
    shift = turn + linear / 2 + math.sqrt(linear**2 / 4 + square * (noise + turn**2))
    return min(1.0, shift / n)


def detectable_from(change: Estimate) -> float | None:
    """The same, from a change's interval."""
    if change.low is None or change.high is None:
        return None
    return min(1.0, (change.high - change.low) / 2 * (Z + _Z_POWER) / Z)


def prompts_to_settle(rate: Estimate, limit: float) -> int | None:
    """About how many more prompts would take a Wilson interval clear of `limit`, if the rate held.

    None where the rate is the limit itself.
    """
    value = rate.value
    if value is None or rate.low is None or rate.high is None or math.isclose(value, limit, abs_tol=1e-9):
        return None

    def size_reaching(bound: float) -> float:
        return bound * (1 - bound) / (bound - value) ** 2

    now = size_reaching(rate.high if value < 0.5 else rate.low)
    return max(1, math.ceil(rate.n * size_reaching(limit) / now) - rate.n)
