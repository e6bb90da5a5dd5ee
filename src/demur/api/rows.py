"""Lists of dicts and data frames, in the place of a file. They are read as the JSON Lines that they make."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from demur.errors import InputError


class RowsFile(str):
    """The path of a file that lasts only as long as the call."""


def _rows(value: Any) -> list[Any] | None:
    if hasattr(value, "to_dicts"):  # polars
        return list(value.to_dicts())
    if hasattr(value, "columns") and hasattr(value, "notna"):  # pandas
        frame = value.reset_index() if any(value.index.names) else value
        return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    if isinstance(value, list | tuple) and any(isinstance(row, Mapping) for row in value):
        return list(value)
    return None


def _plain(cell: Any) -> Any:
    if isinstance(cell, Mapping):
        return dict(cell)
    if method := getattr(cell, "tolist", None) or getattr(cell, "isoformat", None):
        return method()
    raise TypeError(f"a {type(cell).__name__} is no text, number, list or dict")


def _lines(rows: list[Any], name: str) -> Iterator[bytes]:
    for number, row in enumerate(rows, 1):
        try:
            yield msgspec.json.encode(row, enc_hook=_plain) + b"\n"
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"Row {number} of {name} can't be read: {error}. Convert that cell.") from None


@contextmanager
def rows_as_files() -> Iterator[Callable[[str, Any], Any]]:
    """Gives a function from an argument's name and value to that value, with a file in the place of rows."""
    names: dict[Path, str] = {}
    folder: list[tempfile.TemporaryDirectory[str]] = []

    def as_file(name: str, value: Any) -> Any:
        if (rows := _rows(value)) is None:
            return [as_file(name, each) for each in value] if isinstance(value, list | tuple) else value
        content = b"".join(_lines(rows, name))
        folder[:] = folder or [tempfile.TemporaryDirectory(prefix="demur-")]
        # The name becomes the run's, and its folder's, so other rows must give another.
        path = Path(folder[0].name, f"rows-{hashlib.sha256(content).hexdigest()[:6]}.jsonl")
        path.write_bytes(content)
        names[path] = f"the data in {name}"
        return RowsFile(path)

    try:
        yield as_file
    except InputError as error:
        for path, name in names.items():
            said = str(error).replace(f"{path}, line ", f"{path}, row ").replace(os.fspath(path), name)
            error.args = (said,)
        raise
    finally:
        for made in folder:
            made.cleanup()
