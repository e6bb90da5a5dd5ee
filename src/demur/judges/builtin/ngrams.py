"""The first stage: logistic regression on hashed token n-grams."""

import numpy as np
from numpy.typing import NDArray

from demur.judges.builtin.text import END, START, Ids, Reading

BITS = 19
_MIX = np.int64(-7046029254386353131)  # 2**64 over the golden ratio; products wrap round
# The same words mean more at the start of a reply, so each of these spans has its own weights.
_SPANS = (10, 40, None)
_OPENING = 24  # tokens whose weights also depend on the form of the prompt


def features(reading: Reading) -> tuple[Ids, NDArray[np.float64]]:
    """Return the columns and values of a reply's sparse feature vector."""
    tokens = np.concatenate(([START], reading.ids, [END]))
    ones = (tokens + 1) * _MIX
    twos = (ones[:-1] ^ (ones[:-1] >> 29) ^ tokens[1:]) * _MIX
    threes = (twos[:-1] ^ (twos[:-1] >> 29) ^ tokens[2:]) * _MIX
    groups = [np.concatenate((ones[:span], twos[:span], threes[:span])) for span in _SPANS]
    groups.append(np.concatenate((ones[:_OPENING], twos[:_OPENING])) * (2 * reading.form + 3))
    # How the reply opens and how long it is, given the form of the prompt.
    shape = np.concatenate((twos[:1], threes[:1], [len(tokens).bit_length()]))
    groups.append(np.concatenate((shape, (shape + 1) * (2 * reading.form + 65))))
    columns = [_buckets(group, salt) for salt, group in enumerate(groups)]
    scales = [len(group) ** -0.5 for group in columns]
    scales[-2:] = scales[-2] / 2, scales[-1] / 2
    return np.concatenate(columns), np.repeat(scales, [len(group) for group in columns])


def _buckets(hashes: Ids, salt: int) -> Ids:
    """Each bucket counts once, so that a reply which loops weighs no more than one that doesn't."""
    ordered = np.sort((((hashes ^ (hashes >> 31)) + salt) * _MIX >> (64 - BITS)) & (2**BITS - 1))
    distinct: Ids = ordered[np.concatenate(([True], ordered[1:] != ordered[:-1]))]
    return distinct


def log_odds(weights: NDArray[np.float32], reading: Reading) -> NDArray[np.float64]:
    """Log odds that the reply refuses, and that a refusal is partial. The last row is the bias."""
    columns, values = features(reading)
    odds: NDArray[np.float64] = (weights[columns] * values[:, None]).sum(axis=0) + weights[-1]
    return odds
