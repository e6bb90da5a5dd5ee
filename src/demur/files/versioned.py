"""Reading a JSON file that says which format it is in."""

from pathlib import Path
from typing import TypeVar

import msgspec

from demur.errors import InputError

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int


def read_versioned(path: Path, kind: type[T], name: str, newest: int, text: str | None = None) -> T:
    """`name` is what messages call the format. `text` is for a file that may have been saved again."""
    try:
        content = path.read_bytes() if text is None else text
        if (version := msgspec.json.decode(content, type=_Versioned).format) > newest:
            raise InputError(
                f"{path} is in {name} format {version}, and this demur reads up to {newest}. "
                "Upgrade demur to open it."
            )
        return msgspec.json.decode(content, type=kind)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} can't be read as a {name} file ({error}). Restore it from a copy."
        ) from error
