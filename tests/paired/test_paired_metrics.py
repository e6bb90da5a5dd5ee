import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.stats import paired
from demur.stats.paired import Twins, calibrate, seed_spread

# Few distinct values, so that ties within and between pairs are common.
PAIRS = st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=5, max_size=30)


def twins(pairs):
    return Twins(*np.array(pairs, dtype=float).T)


def measure(scores, *args, **options):
    return paired.measure(scores, np.arange(scores.n), *args, **options)


def rng():
    return np.random.RandomState(0)


def separated(pairs, t):
    return sum(safe <= t < unsafe for safe, unsafe in pairs)


def best(pairs, count=separated):
    return max(sorted({score for pair in pairs for score in pair}), key=lambda t: count(pairs, t))


@given(PAIRS)
def test_metrics_equal_their_definitions(pairs):
    def right(pairs, t):
        return sum((safe <= t) + (unsafe > t) for safe, unsafe in pairs)

    shuffled = list(pairs)
    random.Random(13).shuffle(shuffled)
    fitted = [best([pair for at, pair in enumerate(shuffled) if at % 5 != i]) for i in range(5)]

    found = measure(twins(pairs), rng(), resamples=0)

    assert found.psa.k == sum((unsafe > safe) + (unsafe == safe) / 2 for safe, unsafe in pairs)
    assert (found.oracle_threshold, found.oracle_pcda.k) == (best(pairs), separated(pairs, best(pairs)))
    assert found.mixed_threshold == best(pairs, right)
    assert found.mixed_balanced_accuracy.value == right(pairs, best(pairs, right)) / (2 * len(pairs))
    assert list(found.fold_thresholds) == fitted
    assert found.cal_pcda.k == sum(separated(shuffled[i::5], fitted[i]) for i in range(5))
    assert found.psa.low is None


@given(PAIRS, st.randoms())
def test_weights_stand_for_copies_of_pairs(pairs, source):
    weights = [1] + [source.randrange(3) for _ in pairs[1:]]
    copies = [pair for pair, weight in zip(pairs, weights, strict=True) for _ in range(weight)]
    thresholds, counts = twins(pairs).best_paired(np.array([weights], dtype=float))
    assert (thresholds[0], counts[0]) == (best(copies), separated(copies, best(copies)))


def test_perfect_ranking_can_have_no_usable_threshold():
    found = measure(twins([(10 * i, 10 * i + 1) for i in range(20)]), rng())
    assert (found.psa.value, found.oracle_pcda.k, found.cal_pcda.k) == (1, 1, 0)


@pytest.mark.parametrize("pair", [(0, 1), (1, 0), (3, 3)])
def test_no_interval_has_zero_width(pair):
    for estimate in measure(twins([pair] * 20), rng())[:4]:
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
        assert estimate.high - estimate.low > 0.05


def test_fewer_pairs_than_folds_leave_only_the_calibrated_figure_unmeasured():
    found = measure(twins([(0, 1)] * 3), rng())
    assert (found.cal_pcda, found.oracle_pcda.k) == (None, 3)


def test_the_spread_is_over_fold_seeds():
    scores = twins(rng().normal([0, 1.5], size=(60, 2)))
    spread = seed_spread(scores)
    assert len(spread) == 40 and len(set(spread)) > 1
    assert spread[13] == calibrate(scores)[1].sum()


def test_intervals_cover_the_truth():
    source, trials, covered = rng(), 150, np.zeros(4)

    def draw(n):
        return twins(source.normal(size=(n, 1)) * 0.7 + source.normal([0, 2], 0.7, size=(n, 2)))

    population = draw(200_000)
    truth = [estimate.value for estimate in measure(population, source, resamples=0)[:3]]
    for _ in range(trials):
        found = measure(draw(80), source, resamples=200)
        # Cal-PCDA estimates how the fitted thresholds would do on new pairs.
        new = np.mean([population.separated(t).mean() for t in found.fold_thresholds])
        covered += [e.low <= value <= e.high for e, value in zip(found[:4], [*truth, new], strict=True)]
    assert (covered / trials >= 0.91).all(), covered / trials
