"""The words and phrases of many texts, and a search among them that allows for how many there are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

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
_MOST_FOUND, _MOST_TESTS = 10, 80


def _tokens(text: str) -> list[str]:
    text = (
        text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    )
    return [*_TOKEN.findall(_ADDRESS.sub("@", text) if "@" in text else text), _END]


class Phrases:
    """Every run of up to three words that ten or more of the texts hold."""

    def __init__(self, texts: Sequence[str]) -> None:
        from scipy.sparse import csr_matrix

        numbers: dict[str, int] = defaultdict(count(1).__next__, {_END: 0})
        tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(map(_tokens, texts))), np.int32)
        self._words = list(numbers)
        is_word = np.array([bool(_WORD.match(word)) for word in self._words], bool)
        self._tokens = np.where(is_word[tokens], tokens, _BREAK)
        self._text_at = np.cumsum(tokens == 0, dtype=np.int32)
        self._found: list[tuple[Ints, Ints]] = []
        """For each length, where phrases start and which they are."""
        starts, known = np.flatnonzero(self._tokens != _BREAK), 0
        shorter = np.zeros(len(starts), np.int64)
        for length in range(_SOUGHT_WORDS):
            last = self._tokens[starts + length]
            keys = (shorter * len(self._words) + last)[last != _BREAK]
            _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
            # A phrase is no commoner than its beginning, so only the common ones are made longer.
            common = counts >= _FEWEST_TEXTS
            starts, shorter = (
                starts[last != _BREAK][common[which]],
                (common.cumsum() - 1)[which[common[which]]],
            )
            self._found.append((starts, shorter + known))
            known += int(common.sum())
        places, phrases = map(np.concatenate, zip(*self._found, strict=True))
        self._holds = csr_matrix(
            (np.ones(len(places), bool), (phrases, self._text_at[places])), (known, len(texts))
        )
        self._sought = np.diff(self._holds.indptr) >= _FEWEST_TEXTS

    def totals(self, values: Floats) -> Floats:
        """From rows of a value per text, rows of their sums over each phrase's texts."""
        return np.asarray(self._holds @ values.T).T

    def search(
        self, screen: Callable[[Mask], Floats], test: Callable[[Ints, Mask], float], level: float
    ) -> Iterator[tuple[str, Ints]]:
        """The phrases that `test` finds, strongest first, each with the positions of its texts.

        `screen` gives every phrase a rough z score among some texts, and `test` one phrase's texts a p-value
        among them. The k-th of m phrases must reach `level` times k / m, the line of Benjamini and Hochberg
        (1995). Its texts are then set aside, so that a phrase that only overlaps it is not found again.
        """
        from scipy.special import ndtri

        left, tests = np.ones(self._holds.shape[1], bool), iter(range(_MOST_TESTS))
        for rank in range(1, min(_MOST_FOUND, int(self._sought.sum())) + 1):
            line = level * rank / self._sought.sum()
            # Phrases with one score have the same texts, and the first is the shortest.
            scores, phrases = np.unique(-np.nan_to_num(screen(left)) * self._sought, return_index=True)
            for phrase, _ in zip(phrases[scores <= 0.9 * ndtri(line)].tolist(), tests, strict=False):
                texts = self._holds[phrase].indices.astype(np.int64)
                if test(texts[left[texts]], left) <= line:
                    yield self._widest(phrase, len(texts)), texts
                    left[texts] = False
                    break
            else:
                return

    def _widest(self, phrase: int, texts: int) -> str:
        """The phrase with the words around it that all its texts share."""
        length, starts = next(
            (n, at[own == phrase]) for n, (at, own) in enumerate(self._found, 1) if phrase in own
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
