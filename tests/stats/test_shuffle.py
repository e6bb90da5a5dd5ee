"""Folds are dealt as Python deals them, however many the pairs."""

import random

import pytest

from demur.stats.shuffle import shuffled


@pytest.mark.parametrize("n", [0, 5, 4097, 8191, 8192, 8193, 20_000])
def test_the_order_is_pythons(n):
    for seed in range(5):
        random.Random(seed).shuffle(order := list(range(n)))
        assert shuffled(n, seed).tolist() == order
