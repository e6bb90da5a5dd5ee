"""The one writer of training data. It trusts nothing that it is given."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from demur.errors import InputError
from demur.files.atomic import replacing
from demur.records import Item
from demur.suites.overlap import HeldOut, texts_in

Example = tuple[Item, dict[str, Any]]


def write_examples(path: Path, examples: Iterable[Example], held_out: HeldOut) -> int:
    """Write JSON Lines and give their number; or raise, and leave `path` as it was."""
    count = 0
    with replacing(path) as file:
        for item, record in examples:
            if match := held_out.leak(item) or held_out.closest(texts_in(record)):
                raise InputError(
                    f"The example for item {item.id} gives away the held-out item {match.held_out}. Nothing "
                    "was written."
                )
            file.write(msgspec.json.encode(record) + b"\n")
            count += 1
    return count
