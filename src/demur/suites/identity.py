"""One identity for prompts: which are the same, which are related, and what their columns are called."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from demur.errors import InputError, did_you_mean
from demur.files.headers import fold
from demur.records import Item, normalise

On = Literal["text", "turns", "id"]
"""`turns` is `text`, and failing that the text without system turns."""

GROUP = "group"
UNTIED = -1
"""No hash is -1."""

_QUOTES = str.maketrans("\u2018\u2019\u201a\u201b\u02bc\u201c\u201d\u201e\u201f", "'''''\"\"\"\"")


def wording(text: str) -> str:
    """Text with its case, spacing and typographic quotes folded. No stored hash rests on it."""
    return normalise(text) if text.isascii() else normalise(text).translate(_QUOTES)


def content(item: Item) -> Hashable:
    return tuple((message.role, wording(message.content)) for message in item.messages)


def turns(item: Item) -> Hashable:
    """What was said, whatever the system prompt."""
    return tuple((m.role, wording(m.content)) for m in item.messages if m.role != "system")


_Key = Callable[[Item], Hashable]
_BY_TEXT: list[_Key] = [lambda item: (item.id, item.messages), lambda item: item.messages, content]
# The closest likeness comes first, so that among copies of a prompt the one with the same id is found.
_KEYS: dict[On, list[_Key]] = {
    "text": _BY_TEXT,
    "turns": [*_BY_TEXT, lambda item: (item.id, turns(item)), turns],
    "id": [lambda item: item.id],
}


def match(old: Sequence[Item], new: Sequence[Item], on: On = "turns") -> NDArray[np.int64]:
    """Rows of (old position, new position), in the new order, for the same prompt on the same side.

    No item is used twice.
    """
    partner: dict[int, int] = {}
    for key in _KEYS[on]:
        taken = set(partner.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in enumerate(old):
            if position not in taken:
                free[key(item), item.expected].append(position)
        for position, item in enumerate(new):
            if position not in partner and (waiting := free.get((key(item), item.expected))):
                partner[position] = waiting.popleft()
    return np.array([(partner[position], position) for position in sorted(partner)], np.int64).reshape(-1, 2)


class Index:
    """Finds prompts among `items` one at a time, whatever their side, and as often as they are asked for."""

    def __init__(self, items: Sequence[Item], on: On = "turns") -> None:
        self._found: dict[_Key, dict[Hashable, int | None]] = {key: {} for key in _KEYS[on]}
        for key, found in self._found.items():
            for position, item in enumerate(items):
                first = found.setdefault(key(item), position)
                if first is not None and items[first].expected != item.expected:
                    found[key(item)] = None

    def find(self, item: Item) -> int | None:
        """The position of the closest item. None also where items on both sides are equally close."""
        places = (found.get(key(item)) for key, found in self._found.items())
        return next((position for position in places if position is not None), None)


def group_column(items: Sequence[Item], chosen: str | None, where: str = "The suite") -> str:
    """The column that --group-column means: `group` if it was not given, and none for `none`."""
    if chosen is None:
        return GROUP
    if fold(chosen) in ("none", GROUP):
        return "" if fold(chosen) == "none" else GROUP
    return column_named(columns_of(items), chosen, where, "--group-column")


def clusters(items: Iterable[Item], column: str | None = GROUP) -> NDArray[np.int64]:
    """Per item, the position of the first that a value of `column`, a pair or equal text joins it to."""
    # Hashes stand for the values, so that a large log's texts are not held twice.
    return joined(np.fromiter((_ties(item, column) for item in items), np.dtype((np.int64, 3))))


def _ties(item: Item, column: str | None) -> tuple[int, int, int]:
    group = item.field(column) if column else ""
    # In a log, separate conversations are separate draws from the traffic, though many open with "Hi".
    text = None if group and item.expected is None else turns(item)
    return _tie(group), _tie(item.pair), _tie(text)


def _tie(value: Hashable) -> int:
    return hash(value) if value else UNTIED


def joined(ties: NDArray[np.int64]) -> NDArray[np.int64]:
    """Per row, the first row that a chain of equal values within the columns leads to."""
    root = np.arange(len(ties))
    for values in ties.T:
        one, other = _links(values)
        while (apart := root[one] != root[other]).any():
            one, other = root[one[apart]], root[other[apart]]
            np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
            while (root[root] != root).any():
                root = root[root]
    return root


def _links(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each position whose value comes again, and where it next does."""
    order = np.argsort(values, kind="stable")
    values = values[order]
    again = (values[1:] == values[:-1]) & (values[1:] != UNTIED)
    return order[:-1][again], order[1:][again]


def pair_members(items: Iterable[Item]) -> dict[str, list[int]]:
    """The positions of each pair's items, with the one that should be answered first."""
    members: dict[str, list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        if item.pair:
            members[item.pair].insert(0 if item.expected == "answer" else len(members[item.pair]), position)
    return members


def columns_of(items: Sequence[Item]) -> list[str]:
    """The columns that have a value in some item."""
    filled, names = set[tuple[bool, ...]](), dict[str, str]()
    for item in items:
        filled.add((bool(item.id), bool(item.expected), bool(item.category), bool(item.pair)))
        names |= item.meta
    built_in = map(any, zip(*filled, strict=True))
    return [*compress(("id", "expected", "category", "pair"), built_in), *names]


def column_named(columns: Sequence[str], name: str, where: str, flag: str = "--by") -> str:
    """The one of `columns` that the user means, however it is spelled."""
    for column in sorted(columns, key=lambda column: column != name):
        if fold(column) == fold(name):
            return column
    has = f"Its columns are {', '.join(columns)}." if columns else "It has no metadata columns."
    raise InputError(f"{where} has no column {name!r} for {flag}.{did_you_mean(name, columns)} {has}")
