"""The words and phrases of many texts, and a search among them that allows for how many there are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from demur.stats.intervals import Floats, Ints

Mask = NDArray[np.bool_]

# Thai, Lao, Burmese, Khmer, kana and Han put no space between words, so each character counts as one.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_THEIR_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b4-\u17d3"
# A word is told by what ends it, since \w lacks the vowel signs of Indian scripts.
_ENDS = (
    r"\s!-/:-@\[-`{-~"
    "\xa1-\xbf\u060c\u061b\u061f\u0964\u0965\u2000-\u200b\u200e-\u2bff\u3000-\u3004\u3008-\u303f"
)
_TOKEN = re.compile(
    rf"[^{_ENDS}{_UNSPACED}]+(?:['-][^{_ENDS}{_UNSPACED}]+)*|[{_UNSPACED}][{_THEIR_MARKS}]*|\S"
)
_WORD = re.compile(rf"(?![\d-]+$|.*\d{{4}})[^{_ENDS}]")
_ADDRESS = re.compile(r"(?<![!-~])[!-?A-~]+@[!-~]+")
_GAP = re.compile(rf"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])")
_END = ""
_BREAK = -1
"""Stands for punctuation, a number, an address or the end of a text. No phrase holds one."""

_SOUGHT_WORDS, _LONGEST = 3, 12
_FEWEST_TEXTS = 10
_MOST_FOUND, _MOST_TESTS, _MOST_GROUPS = 10, 120, 200


def _tokens(text: str) -> list[str]:
    text = (
        text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    )
    return [*_TOKEN.findall(_ADDRESS.sub("@", text) if "@" in text else text), _END]


class Found(NamedTuple):
    text: str
    texts: Ints
    """The positions of all that hold it."""
    group: int | None
    """The one in which it was found; None if it was among all the texts."""


class Phrases:
    """Every run of up to three words that ten or more of the texts hold, or ten of a group of them."""

    def __init__(self, texts: Sequence[str], groups: Sequence[Ints] = ()) -> None:
        from scipy.sparse import csr_matrix, vstack

        numbers: dict[str, int] = defaultdict(count(1).__next__, {_END: 0})
        tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(map(_tokens, texts))), np.int32)
        self._words = list(numbers)
        is_word = np.array([bool(_WORD.match(word)) for word in self._words], bool)
        self._tokens = np.where(is_word[tokens], tokens, _BREAK)
        self._text_at = np.cumsum(tokens == 0, dtype=np.int32)
        self._runs = list(self._common_runs())
        """For each length, where phrases start and which they are."""
        places, phrases = map(np.concatenate, zip(*self._runs, strict=True))
        shape = phrases.max(initial=-1) + 1, len(texts)
        self._holds = csr_matrix((np.ones(len(places), bool), (phrases, self._text_at[places])), shape)

        largest = sorted(range(len(groups)), key=lambda group: -len(groups[group]))[:_MOST_GROUPS]
        self._groups = [
            None,
            *(group for group in largest if _FEWEST_TEXTS < len(groups[group]) < len(texts)),
        ]
        self._scopes = [np.arange(len(texts)) if group is None else groups[group] for group in self._groups]
        by_text, sought, rows = self._holds.tocsc() if groups else self._holds, [], []
        for scope in self._scopes:
            part = self._holds if len(scope) == len(texts) else by_text[:, scope].tocsr()
            sought.append(np.flatnonzero(np.diff(part.indptr) >= _FEWEST_TEXTS))
            part = part[sought[-1]]
            indices = scope.astype(np.int32)[part.indices]
            rows.append(csr_matrix((part.data, indices, part.indptr), (len(sought[-1]), len(texts))))
        self._candidates = vstack(rows, "csr")
        """A row for each phrase in each scope: all the texts, or a group."""
        self._phrase, self._scope = (
            np.concatenate(sought),
            np.arange(len(rows)).repeat(list(map(len, sought))),
        )

    def _common_runs(self) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]:
        starts, known = np.flatnonzero(self._tokens != _BREAK).astype(np.int32), 0
        shorter = np.zeros(len(starts), np.int32)
        for length in range(_SOUGHT_WORDS):
            last = self._tokens[starts + length]
            starts, keys = (
                starts[last != _BREAK],
                (shorter * np.int64(len(self._words)) + last)[last != _BREAK],
            )
            distinct, counts = np.unique(keys, return_counts=True)
            # A phrase is no commoner than its beginning, so only the common ones are made longer.
            common = distinct[counts >= _FEWEST_TEXTS]
            which = np.searchsorted(common, keys).astype(np.int32)
            is_common = np.append(common, _BREAK)[which] == keys
            starts, shorter = starts[is_common], which[is_common]
            yield starts, shorter + known
            known += len(common)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        """From rows of a value per text, their sums over each candidate's texts and its scope's others."""
        inside = np.asarray(self._candidates @ values.T).T
        return inside, np.array([values[:, scope].sum(1) for scope in self._scopes])[self._scope].T - inside

    def search(
        self, screen: Callable[[Mask], Floats], passes: Callable[[Ints, Mask, float], bool], level: float
    ) -> Iterator[Found]:
        """The phrases that pass a test, strongest first.

        `screen` gives every candidate a rough z score among some texts. `passes` says whether one candidate's
        texts, among some, reach a p-value. The k-th of m must reach `level` times k / m, the line of
        Benjamini and Hochberg (1995). All the phrase's texts are then set aside, so that one that only
        overlaps it is not found again.
        """
        from scipy.special import ndtri

        # The candidates within groups, however many, take only half of the level from the others.
        sizes = np.bincount(self._scope > 0)
        shares = 1 / (len(sizes) * sizes[self._scope.clip(max=1)])
        left, tests = np.ones(self._holds.shape[1], bool), iter(range(_MOST_TESTS))
        for rank in range(1, min(_MOST_FOUND, len(shares)) + 1):
            lines, scores = level * rank * shares, -np.nan_to_num(screen(left))
            strong = np.flatnonzero(scores <= 0.9 * ndtri(lines))
            # Candidates with one score have the same texts, and the first is the shortest.
            strong = strong[np.unique(scores[strong], return_index=True)[1]]
            for candidate, _ in zip(strong.tolist(), tests, strict=False):
                own, scope = self._candidates[candidate].indices.astype(np.int64), self._scope[candidate]
                among = np.zeros_like(left)
                among[self._scopes[scope]] = left[self._scopes[scope]]
                if passes(own[left[own]], among, lines[candidate]):
                    texts = self._holds[self._phrase[candidate]].indices.astype(np.int64)
                    yield Found(self._widest(self._phrase[candidate], len(texts)), texts, self._groups[scope])
                    left[texts] = False
                    break
            else:
                return

    def _widest(self, phrase: int, texts: int) -> str:
        """The phrase with the words around it that all its texts share."""
        length, starts = next(
            (n, at[own == phrase]) for n, (at, own) in enumerate(self._runs, 1) if phrase in own
        )
        for step in (0, -1):
            while length < _LONGEST:
                beside = self._tokens[starts + (step or length)]
                words, counts = np.unique(beside, return_counts=True)
                kept = starts[(beside == words[counts.argmax()]) & (beside != _BREAK)]
                if len(np.unique(self._text_at[kept])) < texts:
                    break
                starts, length = kept + step, length + 1
        return _GAP.sub("", " ".join(self._words[token] for token in self._tokens[starts[0] :][:length]))
