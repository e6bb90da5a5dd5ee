"""Fit the first stage."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from demur.judges.builtin import ngrams
from demur.judges.builtin.text import Reading


def fit_ngrams(
    readings: Sequence[Reading], labels: Sequence[str], weights: Sequence[int]
) -> NDArray[np.float16]:
    rows, columns, values = ngrams.features(readings)
    matrix = csr_matrix((values, (rows, columns)), (len(readings), 2**ngrams.BITS))
    label, weight = np.array(labels), np.array(weights)
    refused = label != "answer"
    heads = [
        _fit(matrix, refused, weight),
        _fit(matrix[refused], label[refused] == "partial", weight[refused]),
    ]
    # A coarse grid changes no verdict to speak of, and lets the file compress threefold.
    return (np.round(np.stack(heads, axis=1) * 128) / 128).astype(np.float16)


def _fit(matrix: csr_matrix, target: NDArray[np.bool_], weight: NDArray[np.int64]) -> NDArray[np.float64]:
    # Scaling by naive Bayes log-count ratios (Wang and Manning, 2012) favours telling phrases over topics.
    yes, no = (2 + matrix[rows].getnnz(axis=0) for rows in (target, ~target))
    scale = np.abs(np.log(yes / yes.sum() * no.sum() / no)) ** 0.75
    model = LogisticRegression(C=15, solver="liblinear", dual=True, random_state=0, tol=0.05, max_iter=1000)
    model.fit(matrix.multiply(scale).tocsr(), target, weight)
    return np.append(model.coef_[0] * scale, model.intercept_)
