"""A rate corrected for a judge's error, from people's labels on a random sample of the same prompts.

The estimator is post-stratified (two-phase sampling for stratification; Neyman, 1938): the judge sorts every
prompt into missed, right or unjudged, and the labels say how many of each kind are truly missed. The interval
joins each kind's uncertainty with that of the choice of prompts by recovering variances from their separate
intervals (MOVER; Zou and Donner, 2008). benchmarks/correction_coverage.py simulates its coverage.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from demur.records import Estimate
from demur.stats.intervals import Floats, numbered

METHOD = "post-stratified"
_TAIL = 0.025

Mask = NDArray[np.bool_]


class _Stratum(NamedTuple):
    shares: Floats
    """Each prompt's share in it. A prompt that is a third missed is a third in that stratum."""
    misses: Floats
    """The true misses in it, of the prompts that were labelled."""
    seen: float
    rate: float
    """Where none of it was labelled, what the judge's verdicts suggest."""


def _strata(judged: Floats, labelled: Floats, certain: Mask) -> Iterator[_Stratum]:
    unjudged, drawn = np.isnan(judged), ~np.isnan(labelled)
    read = ~unjudged & ~certain
    missed = np.where(read, judged, 0.0)
    truth = np.where(drawn & ~certain, labelled, 0.0)
    confirmed = np.minimum(missed, truth)
    for shares, misses, presumed in (
        (missed, confirmed, 1.0),
        (read - missed, read * (truth - confirmed), 0.0),
        (unjudged * 1.0, unjudged * truth, 0.5 if unjudged.all() else float(judged[~unjudged].mean())),
    ):
        seen = float(shares[drawn].sum())
        yield _Stratum(shares, misses, seen, min(float(misses.sum()) / seen, 1.0) if seen else presumed)


def imputed(judged: Floats, labelled: Floats, certain: Mask) -> Floats:
    """Each prompt's rate by its labels or, lacking them, by those of prompts that the judge read alike."""
    likely = sum(stratum.shares * stratum.rate for stratum in _strata(judged, labelled, certain))
    return np.select([certain, np.isnan(labelled)], [judged, likely], labelled)


def corrected(judged: Floats, labelled: Floats, certain: Mask, cluster: NDArray[np.int64]) -> Estimate:
    """The mean that `labelled` would have if every prompt were labelled; `k` is that mean times `n`.

    Each array has a value per prompt. `judged` is its miss rate by the judge, or NaN where there is no
    verdict. `labelled` is its miss rate by people, or NaN outside the random sample. A `certain` prompt has
    no text to misread, so its `judged` is exact. A judge's errors are too few to show how alike the prompts
    of a cluster are, so they are taken to be wholly alike.
    """
    n, cluster = len(judged), numbered(cluster)
    if not n:
        return Estimate(None, None, None, 0, 0, METHOD)

    def design_effect(shares: Floats) -> float:
        return round(float((np.bincount(cluster, shares) ** 2).sum() / (shares @ shares)), 9)

    total, below, above = float(judged[certain].sum()), 0.0, 0.0
    unseen = presumed_misses = 0.0
    for shares, misses, seen, rate in _strata(judged, labelled, certain):
        size = float(shares.sum())
        if not seen:
            unseen += size
            presumed_misses += size * rate
            continue
        effect = design_effect(shares * ~np.isnan(labelled))
        low, high = _mid_p(float(misses.sum()) / effect, seen / effect)
        # What was labelled is known, so only the rest of the stratum is in doubt.
        weight = size * max(size - seen, 0.0) / (n * n)
        total += size * rate
        below += weight * (rate - low) ** 2
        above += weight * (high - rate) ** 2
    # Of a stratum that the sample never met, nothing is known: the bounds allow for none of it and for all.
    least, k, most = (min(round(total + more, 9), float(n)) for more in (0.0, presumed_misses, unseen))
    effect = design_effect(np.ones(n))
    low = least / n - math.sqrt(below + (least / n - _mid_p(least / effect, n / effect)[0]) ** 2)
    high = most / n + math.sqrt(above + (_mid_p(most / effect, n / effect)[1] - most / n) ** 2)
    return Estimate(k / n, max(low, 0.0), min(high, 1.0), k, n, METHOD)


@lru_cache(maxsize=4096)
def _mid_p(hits: float, trials: float) -> tuple[float, float]:
    """The mid-p interval (Lancaster, 1961), for counts that need not be whole.

    A judge's errors are a handful of events, and at such counts Wilson's interval can cover under 90%.
    """
    return _lower_bound(hits, trials), 1 - _lower_bound(trials - hits, trials)


def _lower_bound(hits: float, trials: float) -> float:
    from scipy.optimize import brentq
    from scipy.special import betainc

    rest = trials - hits
    if hits < 1e-9:
        return 0.0

    def excess(rate: float) -> float:
        more = betainc(hits + 1, rest, rate) if rest > 1e-9 else 0.0
        return float(betainc(hits, rest + 1, rate) + more) / 2 - _TAIL

    return float(brentq(excess, 0.0, min(hits / trials, 1.0), xtol=1e-12))
