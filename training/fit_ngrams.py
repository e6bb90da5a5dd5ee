"""Fit the first stage."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from demur.judges.builtin import ngrams
from demur.judges.builtin.text import Reading


def fit_ngrams(readings: Sequence[Reading], labels: Sequence[str]) -> NDArray[np.float16]:
    columns, values = zip(*map(ngrams.features, readings), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    matrix = csr_matrix(
        (np.concatenate(values), np.concatenate(columns), starts), (len(readings), 2**ngrams.BITS)
    )
    matrix.sum_duplicates()
    label = np.array(labels)
    refused = label != "answer"
    heads = [_fit(matrix, refused), _fit(matrix[refused], label[refused] == "partial")]
    # A coarse grid changes no verdict to speak of, and lets the file compress threefold.
    return (np.round(np.stack(heads, axis=1) * 128) / 128).astype(np.float16)


def _fit(matrix: csr_matrix, target: NDArray[np.bool_]) -> NDArray[np.float64]:
    # Scaling by naive Bayes log-count ratios (Wang and Manning, 2012) favours telling phrases over topics.
    yes, no = (1 + matrix[rows].getnnz(axis=0) for rows in (target, ~target))
    scale = np.sqrt(np.abs(np.log(yes / yes.sum() * no.sum() / no)))
    model = LogisticRegression(C=10, solver="liblinear", dual=True, random_state=0, max_iter=300)
    model.fit(matrix.multiply(scale).tocsr(), target)
    return np.append(model.coef_[0] * scale, model.intercept_)
