"""The estimator that corrects a rate for the judge's error."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.stats.correction import corrected

simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "correction_coverage.py"))
Case = simulation["Case"]


@pytest.mark.parametrize(
    "case",
    [
        Case(50, 0.0, "good", "one sample"),
        Case(50, 0.02, "good", "one sample"),
        Case(50, 0.005, "abstains on misses", "one sample", 2500),
        Case(100, 0.1, "overlooks half", "one sample"),
        Case(100, 0.1, "fair", "three, per sample"),
        Case(200, 0.3, "fair", "three, by majority"),
    ],
    ids=str,
)
def test_intervals_cover(case):
    result = simulation["simulate"](case, 800, np.random.default_rng(0))
    assert result.covered >= 0.93
    assert result.covered_without_disagreement is None or result.covered_without_disagreement >= 0.93


def test_a_good_judge_narrows_the_interval():
    result = simulation["simulate"](Case(100, 0.3, "good", "one sample"), 200, np.random.default_rng(0))
    assert result.width < 0.75 * result.width_of_labels_alone


def test_with_everything_labelled_the_judge_does_not_matter():
    estimate = corrected(np.arange(20) % 2.0, np.zeros(20), np.zeros(20, bool), np.arange(20))
    # With no miss in n, the mid-p bound solves (1 - p)^n = 0.05.
    assert (estimate.value, estimate.low, estimate.high) == (0, 0, pytest.approx(1 - 0.05 ** (1 / 20)))


RATE = st.sampled_from([0, 1 / 3, 0.5, 2 / 3, 1, np.nan])


@given(st.lists(st.tuples(RATE, RATE, st.booleans()), min_size=1, max_size=30))
def test_any_sample_gives_an_ordered_interval_that_mirrors(prompts):
    judged, labelled, certain = (np.array(column) for column in zip(*prompts, strict=True))
    certain = certain & ~np.isnan(judged)
    cluster = np.arange(len(judged)) // 2
    one, mirror = (
        corrected(judged, labelled, certain, cluster),
        corrected(1 - judged, 1 - labelled, certain, cluster),
    )
    assert 0 <= one.low <= one.value <= one.high <= 1 and one.low < one.high
    assert (one.low, one.value) == pytest.approx((1 - mirror.high, 1 - mirror.value), abs=1e-6)
