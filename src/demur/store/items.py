"""Very many items, decoded as they are wanted. A log has an item for each reply."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import overload

import msgspec

from demur.records import Item, Suite
from demur.store.journal import read_at, read_journal

MOST_HELD = 100_000
"""A run with more items than this keeps them on disk."""
MOST_UNPACKED = 20_000

# Items are mostly wanted in order, so their neighbours are read with them.
_BLOCK = 32
_DECODE = msgspec.json.Decoder(Item).decode


class StoredItems(Sequence[Item]):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets = array("q", (offset for offset, _ in read_journal(path, Item)))
        self._block: tuple[int, list[bytes]] = (-1, [])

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
        wanted, place = divmod(range(len(self))[position], _BLOCK)
        held, lines = self._block
        if held != wanted:
            with self._path.open("rb") as file:
                file.seek(self._offsets[wanted * _BLOCK])
                lines = list(islice(filter(bytes.strip, file), _BLOCK))
            self._block = wanted, lines
        return _DECODE(lines[place])


class PackedItems(Sequence[Item]):
    """Items as one block of JSON, which takes a quarter of the memory."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._block, self._ends = bytearray(), array("q", [0])
        for item in items:
            self._block += msgspec.json.encode(item)
            self._ends.append(len(self._block))

    def __len__(self) -> int:
        return len(self._ends) - 1

    @overload
    def __getitem__(self, position: int) -> Item: ...
    @overload
    def __getitem__(self, position: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, position: int | slice) -> Item | tuple[Item, ...]:
        at = range(len(self))[position]
        if isinstance(at, range):
            return tuple(map(self.__getitem__, at))
        return _DECODE(self._block[self._ends[at] : self._ends[at + 1]])


def packed_if_large(suite: Suite) -> Suite:
    if len(suite.items) <= MOST_UNPACKED or not isinstance(suite.items, tuple):
        return suite
    return msgspec.structs.replace(suite, items=PackedItems(suite.items))
