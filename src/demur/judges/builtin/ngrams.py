"""The first stage: logistic regression on hashed token n-grams."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from demur.judges.builtin.text import END, START, Ids, Reading

BITS = 19
_MIX = np.int64(-7046029254386353131)  # 2**64 over the golden ratio; products wrap round
# The same words mean more at the start of a reply, so each of these spans has its own weights.
_SPANS = (10, 40, np.inf)
_OPENING = 24  # tokens whose weights also depend on the form of the prompt
_GROUP_SCALES = np.array([1, 1, 1, 0.5, 0.5])  # of the three spans, the opening and the shape
_CHUNK = 64  # replies whose features fit the processor's cache together


def features(readings: Sequence[Reading]) -> tuple[Ids, Ids, NDArray[np.float64]]:
    """Return the rows, columns and values of the replies' sparse feature matrix, in row order."""
    keys = np.sort(
        np.concatenate(
            [
                (rows * len(_GROUP_SCALES) + group) << BITS | _bucket(hashes, group)
                for group, (rows, hashes) in enumerate(_groups(readings))
            ]
        )
    )
    # Each bucket counts once, so that a reply which loops weighs no more than one that doesn't.
    keys = keys[np.concatenate(([True], keys[1:] != keys[:-1]))]
    sizes = np.bincount(keys >> BITS).reshape(len(readings), -1)
    values = np.repeat(_GROUP_SCALES / np.sqrt(sizes), sizes.ravel())
    return np.repeat(np.arange(len(readings)), sizes.sum(axis=1)), keys & (2**BITS - 1), values


def _groups(readings: Sequence[Reading]) -> list[tuple[Ids, Ids]]:
    """For each group of features, the reply that each hash is from, and the hash."""
    tokens = np.concatenate([part for reading in readings for part in ([START], reading.ids, [END])])
    lengths = np.array([len(reading.ids) + 2 for reading in readings])
    forms = np.array([reading.form for reading in readings])
    replies, starts = np.arange(len(readings)), np.cumsum(lengths) - lengths
    row = np.repeat(replies, lengths)
    place = np.arange(len(tokens)) - starts[row]
    grams = [(tokens + 1) * _MIX]
    for step in (1, 2):
        grams.append((grams[-1] ^ (grams[-1] >> 29) ^ np.roll(tokens, -step)) * _MIX)

    def starting_before(span: float, longest: int) -> tuple[Ids, Ids]:
        kept = [place < np.minimum(span, lengths - n)[row] for n in range(longest)]
        hashes = [gram[mask] for gram, mask in zip(grams, kept, strict=False)]
        return np.concatenate([row[mask] for mask in kept]), np.concatenate(hashes)

    groups = [starting_before(span, 3) for span in _SPANS]
    rows, hashes = starting_before(_OPENING, 2)
    groups.append((rows, hashes * (2 * forms[rows] + 3)))
    # How the reply opens and how long it is, given the form of the prompt.
    full = lengths > 2
    rows = np.concatenate((replies, replies[full], replies))
    shape = np.concatenate((grams[1][starts], grams[2][starts[full]], np.frexp(lengths)[1]))
    groups.append((np.tile(rows, 2), np.concatenate((shape, (shape + 1) * (2 * forms[rows] + 65)))))
    return groups


def _bucket(hashes: Ids, salt: int) -> Ids:
    buckets: Ids = (((hashes ^ (hashes >> 31)) + salt) * _MIX >> (64 - BITS)) & (2**BITS - 1)
    return buckets


def log_odds(weights: NDArray[np.float32], readings: Sequence[Reading]) -> NDArray[np.float64]:
    """For each reply, log odds that it refuses and that a refusal is partial. The last row is the bias."""
    odds = np.empty((len(readings), 2))
    for start in range(0, len(readings), _CHUNK):
        rows, columns, values = features(readings[start : start + _CHUNK])
        for head, chosen in enumerate(weights.take(columns, axis=0).T):
            odds[start : start + _CHUNK, head] = np.bincount(rows, chosen * values) + weights[-1, head]
    return odds
