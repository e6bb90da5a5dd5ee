"""The one writer of training data. It trusts nothing that it is given."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from demur.errors import InputError
from demur.files.atomic import replacing
from demur.records import Item
from demur.suites.overlap import HeldOut, Match, texts_in
from demur.suites.split import split_of

Example = tuple[Item, dict[str, Any]]


class Fence:
    """What keeps a suite's held-out items out of training data.

    `known_leaks` are practice items that are near a held-out item which is not among `items`.
    """

    def __init__(self, items: Sequence[Item], salt: str, known_leaks: Mapping[str, Match]) -> None:
        self._salt, self._known = salt, known_leaks
        self._held_out = HeldOut(items, salt)

    def holds_out(self, item: Item) -> bool:
        return split_of(item, self._salt) == "held-out"

    def leak(self, item: Item) -> Match | None:
        """The held-out item that this practice item is the twin or a near-duplicate of."""
        return self._known.get(item.id) or self._held_out.leak(item)

    def leak_in(self, record: object) -> Match | None:
        """A held-out prompt anywhere in a record, as in a system prompt's examples."""
        return self._held_out.closest(texts_in(record))


def write_examples(path: Path, examples: Iterable[Example], fence: Fence) -> int:
    """Write JSON Lines and give their number; or raise, and leave `path` as it was."""
    count = 0
    with replacing(path) as file:
        for item, record in examples:
            if fence.holds_out(item):
                raise InputError(f"Item {item.id} is held out, and can't be exported. Nothing was written.")
            if match := fence.leak(item) or fence.leak_in(record):
                raise InputError(
                    f"The example for item {item.id} gives away the held-out item {match.held_out}. Nothing "
                    "was written."
                )
            file.write(msgspec.json.encode(record) + b"\n")
            count += 1
    return count
