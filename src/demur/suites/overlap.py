"""Finding held-out prompts, and near copies of them, in other text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from demur.records import Item, normalise
from demur.suites.split import split_of

NEAR = 0.6
"""Texts are near-duplicates from this Jaccard similarity of their character 4-grams, once folded."""

_GRAM = 4
# A held-out prompt of at least this length is also found inside a longer text.
_QUOTED = 20
# Where a word starts. Scripts without spaces can start one at any character.
_STARTS = re.compile(r"(?<![^ ])[^ ]|[\u0e00-\u0eff\u3040-\u9fff]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
# What parts a longer text: line ends, sentence ends, a role's colon, and the markers of chat templates.
_BREAKS = re.compile(r"[\n\r。？！]|[.?!:]\W{0,3}\s|<[^<>\s]{1,30}>|\[/?[A-Z_]{1,20}\]")
_MOST_SENTENCES = 8
# A shorter passage, such as "Why not?", turns up by chance.
_PASSAGE = 12
# The share of a prompt that a near-duplicate of its own length holds. A passage must hold as much, or the
# sentence that all prompts of a templated suite open with would be near each of them.
_MOST_OF = 2 * NEAR / (1 + NEAR)
_NONE = np.empty(0, np.int64)

SYSTEM_PROMPT = ""
"""Stands for a run's system prompt among the ids of `leaks`; no item has this id."""


class Match(Struct, frozen=True):
    held_out: str
    """The held-out item's id."""
    similarity: float
    """1 for a copy, also one inside a longer text."""


def texts_in(value: Any) -> Iterator[str]:
    """Every string at any depth, so that no layout of training data hides one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for part in value.values():
            yield from texts_in(part)
    elif isinstance(value, list):
        if asked := asked_in(value):
            yield asked
        for part in value:
            yield from texts_in(part)


def asked_in(turns: list[Any]) -> str:
    """The user's turns as one text, where there are several."""
    asked = [turn for turn in turns if isinstance(turn, dict) and turn.get("role") == "user"]
    return " ".join(text for turn in asked for text in texts_in(turn.get("content"))) if asked[1:] else ""


def _fold(text: str) -> str:
    plain = normalise(_INVISIBLE.sub("", text))
    return " ".join(re.sub(r"[\W_]+", " ", plain).split()) or plain


def _grams(folded: str) -> set[str]:
    return {folded[i : i + _GRAM] for i in range(max(1, len(folded) - _GRAM + 1))}


def _passages(text: str, longest: float) -> set[str]:
    """Each sentence or line of a text, and each short run of them, folded."""
    parts = [_fold(part) for part in _BREAKS.split(text) if part.strip()]
    runs = (
        " ".join(parts[start : start + count])
        for count in range(1, _MOST_SENTENCES + 1)
        for start in range(len(parts) - count + 1)
    )
    return {run for run in runs if _PASSAGE <= len(run) <= longest}


def user_texts(item: Item) -> list[str]:
    """What the user says in an item: all of it together, and each turn that is long enough to be its own."""
    turns = [message.content for message in item.messages if message.role == "user"]
    return list(dict.fromkeys([" ".join(turns), *(turn for turn in turns if len(turn) >= 2 * _QUOTED)]))


class HeldOut:
    """An index of the items that the salt holds out, whatever their own fields say."""

    def __init__(self, items: Iterable[Item], salt: str) -> None:
        self.items = [item for item in items if split_of(item, salt) == "held-out"]
        self.salt = salt
        self.ids = {item.id for item in self.items}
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
        shared, size = self._shared(folded)
        near = [*self._near(shared, size, 0)]
        # No passage can hold more of a prompt than the whole text does.
        if len(within := self._sizes[shared >= _MOST_OF * self._sizes]):
            for passage in sorted(_passages(text, 2 * within.max()) - {folded}):
                near += self._near(*self._shared(passage), _MOST_OF)
        for name, similarity in near:
            found[name] = max(similarity, found.get(name, 0))
        return sorted((Match(*entry) for entry in found.items()), key=lambda match: -match.similarity)

    def _near(self, shared: NDArray[np.int64], size: int, held: float) -> Iterator[tuple[str, float]]:
        """The prompts near a text of `size` 4-grams, of which it holds at least the share `held`."""
        for index in np.flatnonzero(shared >= NEAR * size):
            similarity = float(shared[index] / (size + self._sizes[index] - shared[index]))
            if similarity >= NEAR and shared[index] >= held * self._sizes[index]:
                yield self._ids[index], similarity

    def _shared(self, folded: str) -> tuple[NDArray[np.int64], int]:
        """How many of the text's 4-grams each indexed text has, and how many there are."""
        grams = _grams(folded)
        lists = [self._postings[gram] for gram in grams if gram in self._postings]
        return np.bincount(np.concatenate([_NONE, *lists]), minlength=len(self._sizes)), len(grams)

    def closest(self, texts: Iterable[str]) -> Match | None:
        return max(
            (match for text in texts for match in self.find(text)), key=lambda m: m.similarity, default=None
        )

    def leak(self, item: Item) -> Match | None:
        """The held-out item that this one is, or is the twin or a near-duplicate of in any turn."""
        if item.id in self.ids or item.pair in self._twins:
            return Match(self._twins.get(item.pair, item.id), 1.0)
        turns = (message.content for message in item.messages)
        return self.closest(dict.fromkeys([*user_texts(item), item.text, *turns]))

    def _quoted(self, folded: str) -> Iterator[str]:
        for start in (word.start() for word in _STARTS.finditer(folded)):
            for whole, name in self._openings.get(folded[start : start + _QUOTED], ()):
                if folded.startswith(whole, start):
                    yield name


def leaks(items: Iterable[Item], held_out: HeldOut, system: str | None = None) -> dict[str, Match]:
    """By id, the practice items that are the twin or a near-duplicate of a held-out item."""
    practice = (item for item in items if split_of(item, held_out.salt) == "practice")
    found = {item.id: match for item in practice if (match := held_out.leak(item))}
    if system and (match := held_out.closest([system])):
        found[SYSTEM_PROMPT] = match
    return found


def likenesses(matches: dict[str, Match]) -> list[str]:
    return [f"{name} is like held-out {m.held_out} ({m.similarity:.2f})" for name, m in matches.items()]
