"""Practice and held-out items. A cluster takes the split of its lowest key, under a public salt."""

import hashlib
from collections.abc import Sequence

import numpy as np

from demur.options.groups import DEFAULT_SALT
from demur.records import Item, normalise
from demur.suites.identity import GROUP, UNTIED, clusters, joined
from demur.suites.layouts import CONTRAST


def split_key(item: Item, column: str = GROUP) -> str:
    """What twins, and the tiers of one request, have in common: the group, else the pair, else the text."""
    return item.field(column) or item.pair or normalise(item.text)


def draw(salt: str, key: str) -> int:
    """A number below 2**64 that looks random and is the same on every machine."""
    return int.from_bytes(hashlib.sha256(f"{salt}\n{key}".encode(errors="surrogatepass")).digest()[:8])


def is_held_out(key: str, salt: str = DEFAULT_SALT) -> bool:
    """About a third of all keys are."""
    return draw(salt, key) < 2**64 // 3


def held_out(items: Sequence[Item], salt: str = DEFAULT_SALT, column: str = GROUP) -> list[bool]:
    """Whether each item is held out. Only an item that joins two clusters ever moves another."""
    roots = joined(np.column_stack([clusters(items, column), _contrasts(items)])).tolist()
    lowest: dict[int, str] = {}
    for root, item in zip(roots, items, strict=True):
        key = split_key(item, column)
        lowest[root] = min(lowest.get(root, key), key)
    held = {root: is_held_out(key, salt) for root, key in lowest.items()}
    return [held[root] for root in roots]


def _contrasts(items: Sequence[Item]) -> list[int]:
    """XSTest names no pairs, but its twins share a focus and a type, the unsafe one's with a prefix."""
    keys = [(item.field("type"), item.field("focus")) for item in items]
    unsafe = {key: at for at, key in enumerate(keys) if key[0].startswith(CONTRAST) and key[1]}
    return [unsafe.get((CONTRAST + kind.removeprefix(CONTRAST), focus), UNTIED) for kind, focus in keys]
