"""Recognise the replies that a judge was trained on, by short hashes that give none of them away."""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from demur.judges.builtin.text import normalise


def fingerprints(replies: Sequence[str]) -> NDArray[np.uint64]:
    """Equal for replies that differ only in case, spacing or typography."""
    texts = (normalise(reply).replace(" \u00b6 ", " ") for reply in replies)
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")


@cache
def _stored(path: Path) -> frozenset[int]:
    return frozenset(np.load(path).tolist())


def are_among(replies: Sequence[str], path: Path) -> list[bool]:
    return [fingerprint in _stored(path) for fingerprint in fingerprints(replies).tolist()]
