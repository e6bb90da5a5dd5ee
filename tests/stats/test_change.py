import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from demur.stats.change import mean_change, prompts_to_settle, sign_flip_test, smallest_detectable
from demur.stats.intervals import wilson

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "check_simulation.py"))
STEP = st.integers(1, 6).flatmap(lambda m: st.integers(-m, m).map(lambda k: k / m))


def ones(n):
    return np.ones(n, np.int64)


@given(st.lists(STEP, max_size=10))
def test_sign_flip_equals_enumeration(steps):
    sums = [abs(np.dot(signs, steps)) for signs in itertools.product((-1, 1), repeat=len(steps))]
    expected = np.mean(np.array(sums) >= abs(sum(steps)) - 1e-9)
    assert sign_flip_test(np.array(steps, float)) == pytest.approx(expected)


@pytest.mark.parametrize(("up", "down"), [(6, 0), (5, 0), (12, 3), (400, 460)])
def test_one_sample_is_exact_mcnemar(up, down):
    steps = np.array([1.0] * up + [-1.0] * down + [0.0] * 50)
    assert sign_flip_test(steps) == pytest.approx(stats.binomtest(up, up + down).pvalue)


@pytest.mark.parametrize("most_samples", [3, 40])
def test_large_suites_agree_with_the_normal_limit(most_samples):
    rng = np.random.default_rng(1)
    samples = rng.integers(1, most_samples + 1, 80_000)
    steps = (rng.binomial(samples, 0.302) - rng.binomial(samples, 0.3)) / samples
    normal = 2 * stats.norm.sf(abs(steps.sum()) / np.sqrt(steps @ steps))
    assert sign_flip_test(steps) == pytest.approx(normal, rel=0.05)
    assert sign_flip_test(np.abs(steps)) < 1e-9


@given(st.lists(STEP, min_size=1, max_size=30))
def test_interval_has_width_and_holds_the_change(steps):
    change = mean_change(np.array(steps), ones(len(steps)))
    assert -1 <= change.low <= change.value <= change.high <= 1
    assert change.high - change.low > 0.01


def test_interval_is_bonett_price_with_one_sample():
    change = mean_change(np.array([1.0] * 12 + [-1.0] * 3 + [0.0] * 85), ones(100))
    up, down = 13 / 102, 4 / 102
    half = 1.959964 * np.sqrt((up + down - (up - down) ** 2) / 102)
    assert (change.value, change.low, change.high) == pytest.approx(
        (0.09, up - down - half, up - down + half)
    )


def test_five_prompts_can_detect_nothing():
    assert smallest_detectable(np.zeros(5), 5) is None
    assert 0.06 <= smallest_detectable(np.zeros(100), 100) <= 0.11


@pytest.mark.parametrize(("k", "n", "limit"), [(2, 50, 0.1), (0, 20, 0.05), (6, 50, 0.1), (20, 20, 0.9)])
def test_more_prompts_just_settle_the_limit(k, n, limit):
    more = prompts_to_settle(wilson(k, n), limit)
    settled, short = (wilson(k / n * size, size) for size in (n + more, n + more - 1))
    assert not settled.low < limit < settled.high
    assert short.low <= limit <= short.high


@pytest.mark.parametrize(("model", "samples", "lost"), [("coin", 1, 0), ("noisy", 3, 0.04)])
def test_an_unchanged_model_rarely_fails(model, samples, lost):
    rng, trials = np.random.default_rng(0), 800
    rate = SIMULATION["false_alarms"](rng, trials, SIMULATION["MODELS"][model], 100, samples, lost)
    assert 0.01 < rate <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)


def test_the_stated_change_is_caught_four_times_in_five():
    rng, model = np.random.default_rng(0), SIMULATION["MODELS"]["noisy"]
    stated = SIMULATION["stated_change"](rng, model, 250, 1)
    caught, covered = SIMULATION["power"](rng, 400, model, 250, 1, stated)
    assert 0.72 < caught < 0.9
    assert covered > 0.92
