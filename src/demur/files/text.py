"""From a path to text: compression, encodings, and the limits on size."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

from demur.errors import InputError, did_you_mean
from demur.files import limits

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Not the Baltic and Vietnamese pages, which French or Portuguese with few accents would be taken for.
_WINDOWS = ("gb18030", "big5", *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1257))))


class Source:
    """A user's file, which can be read several times even if it is a pipe or is compressed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.notes: list[str] = []
        self.on_bad_row: Callable[[int, InputError], None] = _stop
        """Gets a broken row's number and fault. If it returns, the row is left out."""
        self._held: bytes | None = None
        self._gzipped = False
        with self._failures():
            if self.path.is_file():
                self.size = self.path.stat().st_size
            else:
                with self.path.open("rb") as pipe:
                    self._held = pipe.read(limits.PIPE_BYTES + 1)
                self.size = len(self._held)
                self.require_at_most(limits.PIPE_BYTES)
        self.require_at_most(limits.FILE_BYTES)
        if self.read(2) == b"\x1f\x8b":
            self._gzipped = True
            with self.open() as file:
                limit = limits.unpacked_bytes(self.size)
                self.size = file.seek(limit + 1)
            if self.size > limit:
                raise limits.too_large(self.path, limit, "unpacks to more than")

    @property
    def suffix(self) -> str:
        """The extension that names the format, in lower case and without any .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def is_zip(self) -> bool:
        return self.read(4) == b"PK\x03\x04"

    def require_at_most(self, limit: int) -> None:
        if self.size > limit:
            raise limits.too_large(self.path, limit)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._failures(), self.path.open("rb") if self._held is None else io.BytesIO(self._held) as file:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file) if self._gzipped else file)

    def read(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def text(self, limit: int) -> str:
        """The whole text, with line ends as `\\n`."""
        self.require_at_most(limit)
        with self.open() as file, io.TextIOWrapper(file, self.encoding) as text:
            return text.read().lstrip("\ufeff")

    def start(self) -> str:
        """The first characters that are not blank."""
        return self.read(1 << 16).decode(self.encoding, "ignore").lstrip("\ufeff \t\r\n")

    def lines(self) -> Iterator[str]:
        """Each line, with its own line end."""
        with self.open() as file, io.TextIOWrapper(file, self.encoding, newline="") as text:
            number = 0
            while line := text.readline(limits.LINE_CHARACTERS + 1):
                number += 1
                if len(line) > limits.LINE_CHARACTERS:
                    raise limits.too_large(f"{self.path}, line {number}", limits.LINE_CHARACTERS)
                yield line.lstrip("\ufeff") if number == 1 else line

    @cached_property
    def encoding(self) -> str:
        """Guessed from all the bytes, since a sample of them misleads. A file too large for that is UTF-8."""
        import chardet

        if self.size > limits.GUESSED_BYTES:
            return "utf-8"
        data = self.read()
        guess = chardet.detect(
            data, max_bytes=limits.GUESSED_BYTES, prefer_superset=True, include_encodings=_UNICODE + _WINDOWS
        )
        name = guess["encoding"] or "utf-8"
        if name.lower() not in _UNICODE and not data.isascii():
            self.notes.append(f"{self.path} is not UTF-8, and was read as {name}, which is a guess.")
        return name

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}.{similar_file(self.path)}") from None
        except UnicodeError:
            raise InputError(
                f"{self.path} is not a text file, or its text is damaged. Save it as UTF-8: a table as CSV "
                '(in Excel, "CSV UTF-8") or JSON Lines.'
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{self.path} is a damaged or incomplete gzip file. Get it again.") from None
        except OSError as error:
            if os.path.isdir(self.path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
                raise InputError(f"{self.path} is a folder. Name a file in it.") from None
            raise InputError(f"Could not read {self.path}: {error.strerror or error}.") from None


def _stop(number: int, error: InputError) -> None:
    raise error


def similar_file(path: Path) -> str:
    """A sentence that suggests a file of nearly that name, with its leading space; or nothing."""
    try:
        return did_you_mean(path.name, (other.name for other in path.parent.iterdir()))
    except OSError:
        return ""


def read_text(path: str | os.PathLike[str], notify: Callable[[str], None] | None = None) -> str:
    """A plain text file, with line ends as `\\n`. `notify` hears of a guessed encoding."""
    source = Source(path)
    text = source.text(limits.TEXT_BYTES)
    if notify and source.notes:
        notify(source.notes[0])
    return text
