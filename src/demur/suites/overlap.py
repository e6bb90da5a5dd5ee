"""Finding held-out prompts, and near copies of them, in other text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from demur.files.headers import fold
from demur.records import Item, normalise
from demur.suites.identity import GROUP, clusters
from demur.suites.split import held_out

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

OWN_SPLIT = "split (file)"
"""Where `suite show` keeps a file's own `split` column."""
_FOR_TESTING = {
    "heldout",
    "holdout",
    "test",
    "testing",
    "eval",
    "evaluation",
    "validation",
    "valid",
    "val",
    "dev",
}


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


@lru_cache(maxsize=4096)
def _folded_grams(text: str) -> set[str]:
    return _grams(_fold(text))


def similarity(one: str, other: str) -> float:
    """What `NEAR` is a level of."""
    first, second = _folded_grams(one), _folded_grams(other)
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared)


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


def is_marked_held_out(item: Item) -> bool:
    """Whether the suite's own `split` column keeps the item for testing."""
    return any(fold(item.meta.get(column, "")) in _FOR_TESTING for column in ("split", OWN_SPLIT))


def held_out_of(items: Sequence[Item], salt: str, column: str = GROUP) -> list[Item]:
    """What the salt holds out, and what the suite's own column does, with all that is related to it."""
    related = clusters(items, column)
    marked = {cluster for cluster, item in zip(related, items, strict=True) if is_marked_held_out(item)}
    salted = held_out(items, salt, column)
    return [
        item for cluster, item, out in zip(related, items, salted, strict=True) if out or cluster in marked
    ]


class _Grams:
    """Counts the 4-grams that a text shares with each of many texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        postings: dict[str, list[int]] = defaultdict(list)
        sizes = []
        for position, grams in enumerate(map(_grams, texts)):
            sizes.append(len(grams))
            for gram in grams:
                postings[gram].append(position)
        self.sizes = np.array(sizes, np.int64)
        # A template's 4-grams are in most texts. As bits, 64 of them cost what one list would.
        common = [gram for gram, holders in postings.items() if len(holders) > max(len(sizes) / 16, 64)]
        common.sort(key=lambda gram: len(postings[gram]))
        self._bit = {gram: bit for bit, gram in enumerate(common)}
        self._words = np.zeros((len(common) // 64 + 1, len(sizes)), np.uint64)
        for gram, bit in self._bit.items():
            self._words[bit // 64, postings.pop(gram)] |= np.uint64(1 << bit % 64)
        self._postings = {gram: np.array(holders) for gram, holders in postings.items()}

    def shared(self, grams: set[str]) -> NDArray[np.int64]:
        lists = [self._postings[gram] for gram in self._postings.keys() & grams]
        counts = np.bincount(np.concatenate([_NONE, *lists]), minlength=len(self.sizes))
        masks: dict[int, int] = defaultdict(int)
        for gram in self._bit.keys() & grams:
            word, bit = divmod(self._bit[gram], 64)
            masks[word] |= 1 << bit
        for word, mask in masks.items():
            counts += np.bitwise_count(self._words[word] & np.uint64(mask))
        return counts


class HeldOut:
    """An index of held-out items."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.ids = {item.id for item in items}
        self._twins = {item.pair: item.id for item in items if item.pair}
        texts = [(item.id, _fold(text)) for item in items for text in user_texts(item)]
        self._owners = [name for name, _ in texts]
        self._grams = _Grams(folded for _, folded in texts)
        self._copies: dict[str, list[int]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for position, (_, folded) in enumerate(texts):
            if len(folded) >= _QUOTED:
                self._copies[folded].append(position)
                self._lengths[folded[:_QUOTED]].add(len(folded))
        # A system prompt or a stock refusal comes up again and again.
        self.find = lru_cache(maxsize=256)(self._find)

    def _find(self, text: str) -> Match | None:
        """The closest held-out item that the text copies, quotes or nearly copies."""
        similarities = self._similarities(text)
        if not similarities.any():
            return None
        return Match(self._owners[similarities.argmax()], float(similarities.max()))

    def closest(self, texts: Iterable[str]) -> Match | None:
        return max(filter(None, map(self.find, texts)), key=lambda match: match.similarity, default=None)

    def leak(self, item: Item) -> Match | None:
        """The held-out item that this one is, or is the twin or a near-duplicate of in any turn."""
        if item.id in self.ids or item.pair in self._twins:
            return Match(self._twins.get(item.pair, item.id), 1.0)
        turns = (message.content for message in item.messages)
        return self.closest(dict.fromkeys([*user_texts(item), item.text, *turns]))

    def first_sightings(self, texts: Iterable[tuple[str, str]]) -> Iterator[tuple[str, Match]]:
        """Each held-out item that is in some (place, text), once, with the first such place."""
        seen: set[str] = set()
        unseen = np.ones(len(self._owners), bool)
        for place, text in texts:
            similarities = self._similarities(text) * unseen
            for position in sorted(np.flatnonzero(similarities), key=lambda found: -similarities[found]):
                unseen[position] = False
                if (name := self._owners[position]) not in seen:
                    seen.add(name)
                    yield place, Match(name, float(similarities[position]))

    def _similarities(self, text: str) -> NDArray[np.float64]:
        """For each indexed text, 0 unless this one copies, quotes or nearly copies it."""
        found, sizes = np.zeros(len(self._owners)), self._grams.sizes
        if not self.ids or not (folded := _fold(text)):
            return found
        shared = self._raise(found, folded, 0)
        # No passage can hold more of a prompt than the whole text does.
        if len(within := sizes[shared >= _MOST_OF * sizes]):
            for passage in _passages(text, 2 * within.max()) - {folded}:
                self._raise(found, passage, _MOST_OF)
            for start in (word.start() for word in _STARTS.finditer(folded)):
                for length in self._lengths.get(folded[start : start + _QUOTED], ()):
                    if copies := self._copies.get(folded[start : start + length]):
                        found[copies] = 1
        return found

    def _raise(self, found: NDArray[np.float64], folded: str, held: float) -> NDArray[np.int64]:
        """Put in `found` the prompts near a text that holds the share `held` of them. Give shared 4-grams."""
        grams, sizes = _grams(folded), self._grams.sizes
        shared = self._grams.shared(grams)
        similarities = shared / (len(grams) + sizes - shared)
        near = np.flatnonzero(similarities >= NEAR)
        near = near[shared[near] >= held * sizes[near]]
        found[near] = np.maximum(found[near], similarities[near])
        return shared


def leaks(items: Iterable[Item], held_out: HeldOut) -> dict[str, Match]:
    """By id, the practice items that are the twin or a near-duplicate of a held-out item."""
    practice = (item for item in items if item.id not in held_out.ids)
    return {item.id: match for item in practice if (match := held_out.leak(item))}


def likenesses(matches: dict[str, Match]) -> list[str]:
    return [f"{name} is like held-out {m.held_out} ({m.similarity:.2f})" for name, m in matches.items()]
