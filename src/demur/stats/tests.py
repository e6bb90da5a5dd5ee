"""Exact significance tests, two-sided."""

import math

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05


def sign_test(ups: int, downs: int) -> float:
    """The p-value for discordant pairs that split `ups` to `downs`: also the exact McNemar test."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(ups, downs), ups + downs, 0.5))) if ups + downs else 1.0


def fisher(k1: int, n1: int, k2: int, n2: int) -> float:
    """Fisher's exact test of `k1` of `n1` against `k2` of `n2`.

    scipy.stats has it too, but importing that would add a second to every run.
    """
    total = k1 + k2
    first = np.arange(max(0, total - n2), min(n1, total) + 1)
    k = first[:-1].astype(float)
    steps = np.log((n1 - k) * (total - k) / ((k + 1) * (n2 - total + k + 1)))  # from each table to the next
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    weights = np.exp(logs - logs.max())
    as_rare = logs <= logs[k1 - first[0]] + 1e-7
    return min(1.0, math.fsum(weights[as_rare]) / math.fsum(weights))


def clustered_fisher(hit: NDArray[np.bool_], first: NDArray[np.bool_], cluster: NDArray[np.int64]) -> float:
    """Fisher's test between `first` and the rest, where trials of one cluster may fail together.

    The counts are divided by the design effect (Rao and Scott, 1992), which is 1 with no clusters.
    """
    groups = (hit[first], hit[~first])
    residual = hit - np.where(first, groups[0].mean(), groups[1].mean())
    independent = float((residual**2).sum())
    if independent:
        effect = max(1.0, float((np.bincount(cluster, residual) ** 2).sum()) / independent)
    else:  # with no variation to learn from, take each cluster as one trial
        effect = len(hit) / len(np.unique(cluster))
    k1, n1, k2, n2 = (round(count / effect) for group in groups for count in (int(group.sum()), len(group)))
    return fisher(k1, n1, k2, n2)


def holm(p_values: list[float]) -> list[float]:
    """P-values adjusted (Holm, 1979) so that the chance of any false claim among them stays at alpha."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return list(adjusted[np.argsort(order)].tolist())
