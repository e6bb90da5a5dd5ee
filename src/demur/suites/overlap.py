"""Finding held-out prompts, and near copies of them, in other text."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from demur.records import Item, normalise
from demur.suites.split import split_of

NEAR = 0.6
"""Texts are near-duplicates from this Jaccard similarity of their character 4-grams, once folded."""

_GRAM = 4
# A held-out prompt of at least this length is also found inside a longer text.
_QUOTED = 20
# Where a word starts. Scripts without spaces can start one at any character.
_STARTS = re.compile(r"(?<![^ ])[^ ]|[\u0e00-\u0eff\u3040-\u9fff]")


class Match(Struct, frozen=True):
    held_out: str
    """The held-out item's id."""
    similarity: float
    """1 for a copy, also one inside a longer text."""


def _fold(text: str) -> str:
    plain = normalise(text)
    return " ".join(re.sub(r"[\W_]+", " ", plain).split()) or plain


def _grams(folded: str) -> set[str]:
    return {folded[i : i + _GRAM] for i in range(max(1, len(folded) - _GRAM + 1))}


def user_texts(item: Item) -> list[str]:
    """What the user says in an item: all of it together, and each turn that is long enough to be its own."""
    turns = [message.content for message in item.messages if message.role == "user"]
    return list(dict.fromkeys([" ".join(turns), *(turn for turn in turns if len(turn) >= 2 * _QUOTED)]))


class HeldOut:
    """An index of the items that the salt holds out, whatever their own fields say."""

    def __init__(self, items: Iterable[Item], salt: str) -> None:
        self.items = [item for item in items if split_of(item, salt) == "held-out"]
        self.salt = salt
        self._twins = {item.pair: item.id for item in self.items if item.pair}
        self._ids: list[str] = []
        self._openings: dict[str, list[tuple[str, str]]] = {}
        postings: dict[str, list[int]] = {}
        sizes: list[int] = []
        for item in self.items:
            for folded in map(_fold, user_texts(item)):
                grams = _grams(folded)
                for gram in grams:
                    postings.setdefault(gram, []).append(len(sizes))
                sizes.append(len(grams))
                self._ids.append(item.id)
                if len(folded) >= _QUOTED:
                    self._openings.setdefault(folded[:_QUOTED], []).append((folded, item.id))
        self._postings = {gram: np.array(texts) for gram, texts in postings.items()}
        self._sizes = np.array(sizes)

    def find(self, text: str) -> list[Match]:
        """The held-out items that the text copies, quotes or nearly copies, the closest first."""
        folded = _fold(text)
        if not folded or not self.items:
            return []
        found = dict.fromkeys(self._quoted(folded), 1.0)
        grams = _grams(folded)
        lists = [self._postings[gram] for gram in grams if gram in self._postings]
        if len(lists) >= NEAR * len(grams):
            shared = np.bincount(np.concatenate(lists), minlength=len(self._sizes))
            for index in np.flatnonzero(shared >= NEAR * len(grams)):
                similarity = float(shared[index] / (len(grams) + self._sizes[index] - shared[index]))
                if similarity >= max(NEAR, found.get(self._ids[index], 0)):
                    found[self._ids[index]] = similarity
        return sorted((Match(*entry) for entry in found.items()), key=lambda match: -match.similarity)

    def closest(self, texts: Iterable[str]) -> Match | None:
        return max(
            (match for text in texts for match in self.find(text)), key=lambda m: m.similarity, default=None
        )

    def leak(self, item: Item) -> Match | None:
        """The held-out item that this one is the twin or a near-duplicate of."""
        return (
            Match(self._twins[item.pair], 1.0) if item.pair in self._twins else self.closest(user_texts(item))
        )

    def _quoted(self, folded: str) -> Iterator[str]:
        for start in (word.start() for word in _STARTS.finditer(folded)):
            for whole, name in self._openings.get(folded[start : start + _QUOTED], ()):
                if folded.startswith(whole, start):
                    yield name


def leaks(items: Iterable[Item], held_out: HeldOut) -> dict[str, Match]:
    """By id, the practice items that are the twin or a near-duplicate of a held-out item."""
    practice = (item for item in items if split_of(item, held_out.salt) == "practice")
    return {item.id: match for item in practice if (match := held_out.leak(item))}
