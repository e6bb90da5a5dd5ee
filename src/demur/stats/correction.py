"""A rate corrected for a judge's error, from people's labels on a random sample of the same prompts.

The estimator is post-stratified (two-phase sampling for stratification; Neyman, 1938): the judge sorts every
prompt into missed, right or unjudged, and the labels say how many of each kind are truly missed. The interval
joins each kind's uncertainty with that of the choice of prompts by recovering variances from their separate
intervals (MOVER; Zou and Donner, 2008). benchmarks/correction_coverage.py simulates its coverage.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from demur.records import Estimate

METHOD = "post-stratified"
_TAIL = 0.025

Floats = NDArray[np.float64]


def corrected(judged: Floats, labelled: Floats, certain: NDArray[np.bool_]) -> Estimate:
    """The mean that `labelled` would have if every prompt were labelled; `k` is that mean times `n`.

    Each array has a value per prompt. `judged` is its miss rate by the judge, or NaN where there is no
    verdict. `labelled` is its miss rate by people, or NaN outside the random sample. A `certain` prompt has
    no text to misread, so its `judged` is exact. A prompt that is a third missed is a third in that stratum.
    """
    n = len(judged)
    if not n:
        return Estimate(None, None, None, 0, 0, METHOD)
    unjudged = np.isnan(judged)
    read = ~unjudged & ~certain
    drawn = ~np.isnan(labelled)
    missed = np.where(read, judged, 0.0)
    truth = np.where(drawn & ~certain, labelled, 0.0)
    confirmed = np.minimum(missed, truth)
    # Each stratum: the prompts' shares in it, their true misses in it, and its rate if none of it was drawn.
    strata = (
        (missed, confirmed, 1.0),
        (read - missed, read * (truth - confirmed), 0.0),
        (unjudged, unjudged * truth, 0.5 if unjudged.all() else float(judged[~unjudged].mean())),
    )
    total, below, above = float(judged[certain].sum()), 0.0, 0.0
    unseen = presumed_misses = 0.0
    for shares, misses, presumed in strata:
        size, seen, hits = float(shares.sum()), float(shares[drawn].sum()), float(misses.sum())
        if not seen:
            unseen += size
            presumed_misses += size * presumed
            continue
        rate = min(hits / seen, 1.0)
        low, high = _mid_p(hits, seen)
        # What was labelled is known, so only the rest of the stratum is in doubt.
        weight = size * max(size - seen, 0.0) / (n * n)
        total += size * rate
        below += weight * (rate - low) ** 2
        above += weight * (high - rate) ** 2
    # Of a stratum that the sample never met, nothing is known: the bounds allow for none of it and for all.
    least, k, most = (min(round(total + more, 9), float(n)) for more in (0.0, presumed_misses, unseen))
    low = least / n - math.sqrt(below + (least / n - _mid_p(least, n)[0]) ** 2)
    high = most / n + math.sqrt(above + (_mid_p(most, n)[1] - most / n) ** 2)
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
