import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from demur.stats.agreement import confusion, kappa
from demur.stats.intervals import clustered, wilson
from demur.stats.tests import Contrast, fisher, holm, sign_test

counts = st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(counts)
def test_wilson_matches_scipy(case):
    estimate = wilson(*case)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.binomtest(*case).proportion_ci(method="wilson")
    )
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


@given(counts, counts)
def test_fisher_matches_scipy(one, other):
    table = [[k, n - k] for k, n in (one, other)]
    assert fisher(*one, *other) == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6)


@given(counts)
def test_sign_test_matches_scipy(case):
    k, n = case
    assert sign_test(k, n - k) == pytest.approx(stats.binomtest(k, n).pvalue)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_kappa_matches_scikit_learn():
    one, other = np.random.default_rng(0).integers(0, 3, (2, 200)).astype(np.int8)
    assert kappa(confusion(one, other, 3)) == pytest.approx(cohen_kappa_score(one, other))
    assert kappa(np.array([[5, 0], [0, 0]])) is None


@given(counts, st.integers(1, 9))
def test_repeating_identical_samples_narrows_nothing(case, samples):
    k, n = case
    estimate = clustered((np.arange(n) < k) * 1.0, np.arange(n), n * samples)
    assert (estimate.low, estimate.high) == pytest.approx((wilson(k, n).low, wilson(k, n).high))


@pytest.mark.parametrize("samples", [3, 9])
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.4])
@pytest.mark.parametrize("alike", [0.3, 3, 100])
def test_clustered_interval_covers(samples, rate, alike):
    rng = np.random.default_rng(1)
    hits = rng.binomial(samples, rng.beta(rate * alike, (1 - rate) * alike, (1000, 70)))
    estimates = [clustered(row / samples, np.arange(70), 70 * samples) for row in hits]
    assert np.mean([e.low <= rate <= e.high for e in estimates]) >= 0.93


@given(counts, counts, st.integers(1, 5))
def test_copies_of_a_trial_are_no_more_evidence(one, other, copies):
    hit = np.concatenate([np.arange(n) < k for k, n in (one, other)]).repeat(copies) * 1.0
    contrast = Contrast(hit, np.arange(len(hit)) // copies)
    assert contrast.p(np.arange(one[1] * copies)) == pytest.approx(fisher(*one, *other))


SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "cluster_simulation.py"))


@pytest.mark.parametrize(
    "case", [(8, True, 0.1, 0.95), (30, False, 0.1, 0.5), (30, True, 0.02, 0.05)], ids=str
)
def test_related_prompts_get_intervals_that_cover_and_no_false_claims(case):
    covered, claimed = SIMULATION["simulate"](SIMULATION["Case"](*case), 200, 0)
    assert covered.min() >= SIMULATION["COVERAGE"]
    assert claimed.max() <= SIMULATION["FALSE_CLAIMS"]
