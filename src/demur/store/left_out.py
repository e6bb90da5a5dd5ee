"""The held-out items of a run's suite that the run did not ask. An export must still steer clear of them."""

import gzip
from collections.abc import Sequence
from pathlib import Path

import msgspec

from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.files.text import Source
from demur.records import Item

LEFT_OUT = "left-out.jsonl.gz"
"""Packed, so that nobody who searches a practice run's folder reads them by accident."""


def write_left_out(folder: Path, items: Sequence[Item]) -> None:
    if items:
        lines = msgspec.json.Encoder(order="deterministic").encode_lines(items)
        write_whole(folder / LEFT_OUT, gzip.compress(lines, 1, mtime=0))


def read_left_out(folder: Path) -> list[Item]:
    path = folder / LEFT_OUT
    try:
        return msgspec.json.Decoder(Item).decode_lines(Source(path).read()) if path.exists() else []
    except msgspec.DecodeError:
        raise InputError(f"{path} is damaged. Repeat the command that made the run to restore it.") from None
