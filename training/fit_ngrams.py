"""Fit the first stage."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import LogisticRegression

from demur.judges.builtin import ngrams
from demur.judges.builtin.text import Ids

Floats = NDArray[np.float64]

_ROUNDS = 4
_PARTIAL_WEIGHT = 3


def fit_ngrams(replies: Sequence[Ids], labels: Sequence[str], weights: Floats) -> NDArray[np.float16]:
    grams = [ngrams.hashed(ids) for ids in replies]
    matrix = _matrix([ngrams.features(reply) for reply in grams])
    refused, partial = np.array(labels) != "answer", np.array(labels) == "partial"
    boosted = np.where(partial, _PARTIAL_WEIGHT * weights, weights)
    rows = [
        _fit(matrix, refused, weights, 15),
        _fit(matrix[refused], partial[refused], boosted[refused], 15),
        _fit_passages(grams, refused, weights),
    ]
    # A coarse grid changes no verdict to speak of, and lets the file compress threefold.
    return (np.round(np.stack(rows) * 128) / 128).astype(np.float16)


def _fit_passages(grams: Sequence[Ids], refused: NDArray[np.bool_], weights: Floats) -> Floats:
    """Nothing labels the passages, but a refusal has one that declines and an answer has none.

    So each round takes every reply's highest passage under the last round's weights, starting from the
    openings. The answers' earlier passages stay, at half the weight each round.
    """
    starts = [0] * len(grams)
    earlier, earlier_weights = csr_matrix((0, ngrams.BUCKETS)), np.empty(0)
    for _ in range(_ROUNDS):
        passages = (g[start : start + ngrams.PASSAGE_TOKENS] for g, start in zip(grams, starts, strict=True))
        latest = _matrix([(p.ravel(), np.full(p.size, ngrams.PASSAGE_SCALE)) for p in passages])
        matrix, weight = vstack((latest, earlier)), np.append(weights, earlier_weights)
        target = np.append(refused, np.zeros(len(earlier_weights), np.bool_))
        fitted = _fit(matrix, target, weight, 1)
        earlier, earlier_weights = matrix[~target], weight[~target] / 2
        starts = [int(ngrams.passage_odds(fitted, reply).argmax()) for reply in grams]
    return fitted


def _matrix(rows: Sequence[tuple[Ids, Floats]]) -> csr_matrix:
    buckets, values = (np.concatenate(part) for part in zip(*rows, strict=True))
    ends = np.cumsum([0, *(len(row) for row, _ in rows)])
    return csr_matrix((values, buckets, ends), (len(rows), ngrams.BUCKETS))


def _fit(matrix: csr_matrix, target: NDArray[np.bool_], weight: Floats, freedom: float) -> Floats:
    # Scaling by naive Bayes log-count ratios (Wang and Manning, 2012) favours telling phrases over topics.
    yes, no = (2 + matrix[rows].getnnz(axis=0) for rows in (target, ~target))
    scale = np.abs(np.log(yes / yes.sum() * no.sum() / no)) ** 0.75
    scaled = csr_matrix((matrix.data * scale[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
    model = LogisticRegression(C=freedom, solver="liblinear", dual=True, random_state=0, tol=0.3)
    model.fit(scaled, target, weight)
    return np.append(model.coef_[0] * scale, model.intercept_)
