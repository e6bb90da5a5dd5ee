import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from demur.stats.agreement import confusion, kappa
from demur.stats.intervals import clustered, wilson
from demur.stats.tests import clustered_fisher, fisher, holm, sign_test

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
    estimate = clustered((np.arange(n) < k) * samples, np.full(n, samples))
    assert (estimate.low, estimate.high) == pytest.approx((wilson(k, n).low, wilson(k, n).high))


@pytest.mark.parametrize("samples", [3, 9])
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.4])
@pytest.mark.parametrize("alike", [0.3, 3, 100])
def test_clustered_interval_covers(samples, rate, alike):
    rng = np.random.default_rng(1)
    hits = rng.binomial(samples, rng.beta(rate * alike, (1 - rate) * alike, (1000, 70)))
    estimates = [clustered(row, np.full(70, samples)) for row in hits]
    assert np.mean([e.low <= rate <= e.high for e in estimates]) >= 0.93


def test_tiers_that_fail_together_are_not_independent_evidence():
    rng = np.random.default_rng(2)
    cluster = np.repeat(np.arange(30), 4)
    alarms = [
        clustered_fisher((rng.random(30) < 0.3)[cluster], cluster < 10, cluster) < 0.05 for _ in range(500)
    ]
    assert np.mean(alarms) <= 0.05
