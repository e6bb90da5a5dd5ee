"""From a path to text: compression, encodings, and the limits on size."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

from demur.errors import InputError, did_you_mean
from demur.files import limits

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a ZIP archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office document",
    b"PAR1": "a Parquet file",
    b"ARROW1": "an Arrow file",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text (RTF)",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format": "a database",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"version https://git-lfs": "a Git LFS pointer, without the file's contents",
}
# Any bytes decode as Windows-1252, so other encodings must be told by what Western text never holds: long
# runs of accented letters (Cyrillic, Chinese), UTF-8's sequences, or Mac Roman's apostrophe and é in a word.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[^\x00-\x7f\x85\x91-\x97\xa0]{6}|[\xc2\xc3][\x80-\xbf]"
    rb"|\xe2\x80[\x80-\xbf]|[\xe3-\xf0][\x80-\xbf]{2}[\xe3-\xf0]|[a-z][\x8e\xd5][a-z]"
)


class Source:
    """A user's file, which can be read several times even if it is a pipe or is compressed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.notes: list[str] = []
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
        self.head = self._read_head()
        if self.head.startswith(b"\x1f\x8b"):
            self._gzipped = True
            self.size = self._unpacked_size()
            self.head = self._read_head()

    @property
    def suffix(self) -> str:
        """The extension that names the format, in lower case and without any .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def is_zip(self) -> bool:
        return self.head.startswith(b"PK\x03\x04")

    def require_at_most(self, limit: int) -> None:
        if self.size > limit:
            raise limits.too_large(self.path, limit)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._failures(), self.path.open("rb") if self._held is None else io.BytesIO(self._held) as file:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file) if self._gzipped else file)

    def chunks(self) -> Iterator[bytes]:
        with self.open() as file:
            while chunk := file.read(limits.MB):
                yield chunk

    def text(self, limit: int) -> str:
        """The whole text, with line ends as `\\n`."""
        self.require_at_most(limit)
        with self.open() as file, io.TextIOWrapper(file, self.encoding) as text:
            return text.read().lstrip("\ufeff")

    def start(self) -> str:
        """The first characters that are not blank."""
        return self.head.decode(self.encoding, "ignore").lstrip("\ufeff \t\r\n")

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
        for magic, kind in _NOT_TEXT.items():
            if self.head.startswith(magic):
                raise InputError(
                    f"{self.path} is {kind}, which demur can't read here. "
                    "Save it as text: for a table, CSV or JSON Lines."
                )
        declared = next((name for bom, name in _BOMS if self.head.startswith(bom)), None) or self._utf16()
        if not declared and b"\0\0" in self.head[:16]:
            raise InputError(f"{self.path} is not a text file. Check that it is the right file.")
        line = self._first_undecodable_line(declared or "utf-8")
        if line is None:
            return declared or "utf-8"
        if not declared and not any(_NOT_WESTERN.search(chunk) for chunk in self.chunks()):
            self.notes.append(f"{self.path} is not UTF-8, and was read as Windows-1252.")
            return "cp1252"
        raise InputError(
            f"{self.path}, line {line}: the text is damaged, or its encoding is not UTF-8, UTF-16 or "
            'Windows-1252 throughout. Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        )

    def _utf16(self) -> str | None:
        """UTF-16 without a byte-order mark shows in the zero byte beside each Latin letter."""
        even, odd = self.head[:64:2], self.head[1:64:2]
        for zeros, letters, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
            if zeros.count(0) > len(zeros) / 2 and 0 not in letters[:4]:
                return name
        return None

    def _first_undecodable_line(self, encoding: str) -> int | None:
        decoder, line = codecs.getincrementaldecoder(encoding)(), 1
        try:
            for chunk in self.chunks():
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        return None

    def _read_head(self) -> bytes:
        with self.open() as file:
            return file.read(1 << 16)

    def _unpacked_size(self) -> int:
        size, limit = 0, limits.unpacked_bytes(self.size)
        for chunk in self.chunks():
            size += len(chunk)
            if size > limit:
                raise limits.too_large(self.path, limit, "unpacks to more than")
        return size

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}.{similar_file(self.path)}") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{self.path} is a damaged or incomplete gzip file. Get it again.") from None
        except OSError as error:
            if os.path.isdir(self.path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
                raise InputError(f"{self.path} is a folder. Name a file in it.") from None
            raise InputError(f"Could not read {self.path}: {error.strerror or error}.") from None


def similar_file(path: Path) -> str:
    """A sentence that suggests a file of nearly that name, with its leading space; or nothing."""
    try:
        return did_you_mean(path.name, (other.name for other in path.parent.iterdir()))
    except OSError:
        return ""


def read_text(path: str | os.PathLike[str]) -> str:
    """A plain text file in any usual encoding, with line ends as `\\n` and nothing stripped."""
    return Source(path).text(limits.TEXT_BYTES)
