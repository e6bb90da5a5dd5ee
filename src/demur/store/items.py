"""A run's items, read from disk as they are wanted. A log has an item for each reply."""

from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import overload

from demur.records import Item
from demur.store.journal import read_at, read_journal

MOST_HELD = 100_000
"""A run with more items than this keeps them on disk."""


class StoredItems(Sequence[Item]):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets = array("q", (offset for offset, _ in read_journal(path, Item)))

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Item]:
        return (item for _, item in read_journal(self._path, Item))

    @overload
    def __getitem__(self, position: int) -> Item: ...
    @overload
    def __getitem__(self, position: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, position: int | slice) -> Item | tuple[Item, ...]:
        if isinstance(position, slice):
            return tuple(read_at(self._path, Item, self._offsets[position]))
        (item,) = read_at(self._path, Item, [self._offsets[position]])
        return item
