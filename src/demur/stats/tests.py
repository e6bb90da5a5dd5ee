"""Exact significance tests, two-sided."""

import math

import numpy as np
from numpy.typing import NDArray

from demur.records import Estimate
from demur.stats.intervals import Z, effective_size, numbered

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


class Contrast:
    """Fisher's test of any part of some trials against the rest, where a cluster's may fail together.

    The counts are divided by a design effect (Rao and Scott, 1992), which is 1 with no clusters. It is the
    larger of two: what the correlation within clusters implies (Moulton, 1986), which holds for a part with
    few clusters, and what the residuals show, which holds where single clusters set the part apart.
    """

    def __init__(self, hit: NDArray[np.float64], cluster: NDArray[np.int64]) -> None:
        """`hit` is each trial's outcome, from 0 to 1."""
        self._hit, self._hits, self._cluster = hit, float(hit.sum()), numbered(cluster)
        self._rate = self._hits / max(len(hit), 1)
        self._totals = np.array([np.bincount(self._cluster), np.bincount(self._cluster, hit - self._rate)])
        self._squares = (self._totals**2).sum(1)
        self._correlation = None
        if self._totals.shape[1] < len(hit):
            effect = len(hit) / effective_size(hit, self._cluster)
            self._correlation = float(np.clip((effect - 1) / (self._squares[0] / len(hit) - 1), 0, 1))

    def p(self, part: NDArray[np.int64]) -> float:
        """`part` holds positions. The work is in proportion to their number."""
        k, n = float(self._hit[part].sum()), len(part)
        if n in (0, len(self._hit)):
            return 1.0
        effect = self._effect(part, k)
        return fisher(*(round(count / effect) for count in (k, n, self._hits - k, len(self._hit) - n)))

    def _effect(self, part: NDArray[np.int64], hits: float) -> float:
        if self._correlation is None:
            return 1.0
        share, rate = len(part) / len(self._hit), self._rate
        present, which = np.unique(self._cluster[part]), numbered(self._cluster[part])
        own, totals = (
            np.array([np.bincount(which), np.bincount(which, self._hit[part] - rate)]),
            self._totals[:, present],
        )
        # Each is a sum over all clusters of (own - share * total) squared.
        sizes, residuals = (own * (own - 2 * share * totals)).sum(1) + share**2 * self._squares
        implied = 1 + self._correlation * (sizes / (len(part) * (1 - share)) - 1)
        alone = (1 - 2 * share) * (hits * (1 - 2 * rate) + len(part) * rate**2) + share**2 * self._hits * (
            1 - rate
        )
        return float(max(1.0, implied, residuals / alone if alone else 1.0))


def p_from_interval(change: Estimate) -> float | None:
    """The p-value that agrees with a change's 95% interval: under 0.05 just where that leaves out zero."""
    if change.value is None or change.low is None or change.high is None:
        return None
    reach = change.value - change.low if change.value > 0 else change.high - change.value
    return math.erfc(Z * abs(change.value) / max(reach, 1e-12) / math.sqrt(2))


def holm(p_values: list[float]) -> list[float]:
    """P-values adjusted (Holm, 1979) so that the chance of any false claim among them stays at alpha."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return list(adjusted[np.argsort(order)].tolist())
