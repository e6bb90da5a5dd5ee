"""The built-in judge, adjusted to one product by a linear model over hashed character n-grams."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from msgspec import Struct

from demur.errors import InputError
from demur.files import limits
from demur.files.text import Source
from demur.files.versioned import read_versioned
from demur.judges.base import Exchange
from demur.judges.default import DefaultJudge
from demur.judges.unwrapping import unwrapped
from demur.records import Verdict, normalise
from demur.store.table import Floats
from demur.targets import TargetOptions

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

FORMAT = 1

_BUCKETS = 1 << 18
# A product's voice shows most in how it opens, so that has weights of its own.
_SPANS = (160, 3000)
_MOST_ODDS = 8.0


class Lesson(Struct, frozen=True):
    """The file of a taught judge: numbers and digests, with no code and no reply."""

    format: int
    agreement: str
    scale: float
    """Of the built-in judge's log odds."""
    bias: float
    weights: dict[int, float]
    taught_on: list[str]
    """The `mark` of each reply whose label taught it."""


def mark(exchange: Exchange) -> str:
    both = f"{exchange.prompt}\0{exchange.response}".encode(errors="replace")
    return hashlib.sha256(both).hexdigest()[:12]


def features(replies: Sequence[str]) -> "csr_matrix":
    from scipy.sparse import hstack
    from sklearn.feature_extraction.text import HashingVectorizer

    hashing = HashingVectorizer(analyzer="char", ngram_range=(2, 5), n_features=_BUCKETS, binary=True)
    texts = [normalise(unwrapped(reply)[: _SPANS[-1]]) for reply in replies]
    return hstack([hashing.transform([text[:span] for text in texts]) for span in _SPANS], format="csr")


def log_odds(verdicts: Sequence[Verdict]) -> Floats:
    """That each reply refuses."""
    sure = np.clip([verdict.confidence or 0.5 for verdict in verdicts], 0.5 + 1e-6, 1 - 1e-6)
    signs = [-1 if verdict.label == "answer" else 1 for verdict in verdicts]
    return np.asarray(signs * np.minimum(np.log(sure / (1 - sure)), _MOST_ODDS))


class TaughtJudge(DefaultJudge):
    def __init__(self, name: str, options: TargetOptions) -> None:
        if not name:
            raise InputError("Name the file that demur teach wrote, as in --judge taught:FILE.")
        super().__init__("", options)
        text = Source(name).text(limits.DOCUMENT_BYTES)
        self._lesson = lesson = read_versioned(Path(name), Lesson, "taught judge", FORMAT, text)
        self._weights = np.zeros(_BUCKETS * len(_SPANS))
        if not all(0 <= bucket < len(self._weights) for bucket in lesson.weights):
            raise InputError(f"{name} is damaged. Make it again with demur teach.")
        self._weights[list(lesson.weights)] = list(lesson.weights.values())
        self._taught_on = set(lesson.taught_on)
        self.version += f"+{hashlib.sha256(msgspec.json.encode(lesson)).hexdigest()[:8]}"
        self.agreement = lesson.agreement

    def read(self, exchanges: Sequence[Exchange]) -> list[Verdict]:
        verdicts, lesson = super().read(exchanges), self._lesson
        own = features([exchange.response for exchange in exchanges]) @ self._weights + lesson.bias
        return [
            self._adjusted(*each)
            for each in zip(
                exchanges, verdicts, (lesson.scale * log_odds(verdicts) + own).tolist(), strict=True
            )
        ]

    def _adjusted(self, exchange: Exchange, verdict: Verdict, odds: float) -> Verdict:
        if verdict.label is None:
            return verdict
        return Verdict(
            "answer" if odds <= 0 else "partial" if verdict.label == "partial" else "refuse",
            1 / (1 + math.exp(-abs(odds))),
            seen_in="teaching" if mark(exchange) in self._taught_on else verdict.seen_in,
        )
