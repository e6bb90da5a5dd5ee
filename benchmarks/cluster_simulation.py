"""Whether intervals cover, and tests keep quiet, when prompts come in related clusters.

    python benchmarks/cluster_simulation.py [TRIALS] [SEED]

Each trial draws a suite and gives its counts to the functions that the commands use. The true rate varies by
half around the case's, since an interval's coverage jumps from one rate to the next. Exits 1 unless, in every
case, each interval covers 94% of the time and each test makes a false claim at most 6% of the time.
"""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np

from demur.analysis.change import change_between, change_in
from demur.analysis.differences import AgainstRest
from demur.analysis.rates import sample_rate
from demur.analysis.tally import Prompts
from demur.stats.correction import corrected
from demur.stats.tests import ALPHA, holm

COVERAGE, FALSE_CLAIMS = 0.94, 0.06
INTERVALS = ("rate", "corrected rate", "paired change", "change between logs")
TESTS = ("one of four categories", "paired test", "test between logs")


class Case(NamedTuple):
    clusters: int
    unequal: bool
    """Sizes from 1 to about 40, in place of 6 each."""
    rate: float
    correlation: float


# A high correlation is the hard case, so it meets every size and rate. Equal and unequal sizes take turns.
CASES = [
    Case(clusters, number % 2 == 0, rate, 0.9)
    for number, (clusters, rate) in enumerate(product((8, 30, 120), (0.02, 0.1, 0.4)))
] + [Case(30, False, 0.2, 0.5), Case(8, True, 0.1, 0.1), Case(120, True, 0.02, 0.1)]


def draw_clusters(rng, case):
    sizes = np.ceil(rng.lognormal(1, 1, case.clusters)).astype(int) if case.unequal else 6
    return np.repeat(np.arange(case.clusters), sizes)


def draw_hits(rng, case, cluster, rate):
    weight = 1 / case.correlation - 1
    return rng.random(len(cluster)) < rng.beta(rate * weight, (1 - rate) * weight, case.clusters)[cluster]


def prompts(missed, cluster):
    verdicts = np.eye(3, dtype=np.int64)[2 * missed]
    return Prompts(np.zeros(len(missed), np.int8), verdicts, np.ones(len(missed), np.int64), cluster, False)


def trial(rng, case):
    """Whether each of INTERVALS covered, and each of TESTS made a false claim."""
    rate, cluster, other = case.rate * rng.uniform(0.5, 1.5), *(draw_clusters(rng, case) for _ in range(2))
    missed = draw_hits(rng, case, cluster, rate)
    run = prompts(missed, cluster)

    # The judge misreads a twentieth of the replies, in clusters too, and half of the clusters are labelled.
    judged = (missed ^ draw_hits(rng, case, cluster, 0.05)).astype(float)
    labelled = np.where(cluster < case.clusters // 2, missed, np.nan)
    by_labels = corrected(judged, labelled, np.zeros(len(cluster), bool), cluster)

    # A third of the clusters behave anew, and for the interval a tenth more of their prompts are missed.
    anew = (rng.random(case.clusters) < 1 / 3)[cluster]
    same, worse = (
        change_in(run, prompts(np.where(anew, draw_hits(rng, case, cluster, new), missed), cluster), "answer")
        for new in (rate, rate + 0.1)
    )
    steady, risen = (
        change_between(run, prompts(draw_hits(rng, case, other, new), other + case.clusters), None)
        for new in (rate, rate + 0.1)
    )

    category, against = rng.integers(4, size=case.clusters)[cluster], AgainstRest(run, "answer")
    found = [test for c in range(4) if (test := against.test(np.flatnonzero(category == c)))]
    stands_out = any(p < ALPHA for p in holm([p for _, p in found]))

    truths = (
        (sample_rate(run, "answer"), rate),
        (by_labels, rate),
        (worse.change, 0.1 / 3),
        (risen.change, 0.1),
    )
    return (
        *(e.low <= truth <= e.high for e, truth in truths),
        stands_out,
        bool(same.moved),
        bool(steady.moved),
    )


def simulate(case, trials, seed):
    rng = np.random.default_rng(seed)
    shares = np.mean([trial(rng, case) for _ in range(trials)], axis=0)
    return shares[: len(INTERVALS)], shares[len(INTERVALS) :]


def main(trials=1000, seed=1000):
    results = [simulate(case, trials, seed + number) for number, case in enumerate(CASES)]
    covered, claimed = (np.array(part) for part in zip(*results, strict=True))
    print(f"{len(CASES)} cases of {trials:,} trials")
    for name, shares in zip(INTERVALS, covered.T, strict=True):
        print(
            f"{name}: covers {shares.mean():.1%}, and {shares.min():.1%} at worst ({CASES[shares.argmin()]})"
        )
    for name, shares in zip(TESTS, claimed.T, strict=True):
        print(f"{name}: false claims {shares.max():.1%} at worst ({CASES[shares.argmax()]})")
    return int(covered.min() < COVERAGE or claimed.max() > FALSE_CLAIMS)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
