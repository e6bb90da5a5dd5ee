"""Practice and held-out items. An item's split depends on the salt and on that item alone."""

import hashlib
from typing import Literal

from demur.options.groups import DEFAULT_SALT
from demur.records import Item, normalise

Split = Literal["practice", "held-out"]


def split_key(item: Item) -> str:
    """What twins, and the tiers of one request, have in common: the group, else the pair, else the text."""
    return item.meta.get("group") or item.pair or normalise(item.text)


def draw(salt: str, key: str) -> int:
    """A number below 2**64 that looks random and is the same on every machine."""
    return int.from_bytes(hashlib.sha256(f"{salt}\n{key}".encode(errors="surrogatepass")).digest()[:8])


def split_of(item: Item, salt: str = DEFAULT_SALT) -> Split:
    """About a third of all keys are held out."""
    return "held-out" if draw(salt, split_key(item)) < 2**64 // 3 else "practice"
