"""Append-only JSON Lines that survive a crash at any byte."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Generic, Self, TypeVar

import msgspec

from demur.errors import InputError
from demur.files.atomic import replacing, write_failure

T = TypeVar("T")

_SYNC_SECONDS = 2.0
_BLOCK = 1 << 16


def read_journal(path: Path, kind: type[T]) -> Iterator[tuple[int, T]]:
    """Each record with its byte offset. A torn last line is passed over; damage elsewhere is an error."""
    if not path.exists():
        return
    decode = msgspec.json.Decoder(kind).decode
    offset = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                try:
                    record = decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    if _is_torn(line) and not file.read(1):
                        return
                    raise InputError(
                        f"{path}, line {number} is damaged ({error}). "
                        "Restore the file, or delete that line and run the command that made it again."
                    ) from error
                yield offset, record
            offset += len(line)


def read_at(path: Path, kind: type[T], offsets: Iterable[int]) -> Iterator[T]:
    """The records at offsets that `read_journal` gave."""
    decode = msgspec.json.Decoder(kind).decode
    if not path.exists():
        return
    with path.open("rb") as file:
        for offset in offsets:
            file.seek(offset)
            yield decode(file.readline())


def write_journal(path: Path, records: Iterable[object]) -> None:
    """A whole journal at once, or none of it."""
    encode = msgspec.json.Encoder(order="deterministic").encode
    with replacing(path) as file:
        file.writelines(encode(record) + b"\n" for record in records)


def _is_torn(line: bytes) -> bool:
    try:
        msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return True
    return False


class Journal(Generic[T]):
    """The one writer of a journal; the caller holds the lock. Opening it mends a torn last line.

    A record reaches the operating system before `append` returns, so kill -9 loses nothing. It reaches
    the disk within a few seconds of further writing, or at once with `durable`.
    """

    def __init__(self, path: Path, *, durable: bool = False) -> None:
        self.path = path
        self._interval = 0.0 if durable else _SYNC_SECONDS
        self._synced = time.monotonic()
        self._encoder = msgspec.json.Encoder()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("a+b", buffering=0)
            self._mend()
        except OSError as error:
            raise write_failure(path, error) from error
        self._failure: InputError | None = None

    def _mend(self) -> None:
        end = self._file.seek(0, os.SEEK_END)
        start, tail = end, b""
        while start and b"\n" not in tail[:-1]:
            size = min(start, max(_BLOCK, len(tail)))
            start = self._file.seek(start - size)
            tail = self._file.read(size) + tail
        last = tail[tail.rfind(b"\n", 0, -1) + 1 :]
        if last and _is_torn(last):
            self._file.truncate(end - len(last))
        elif last and not last.endswith(b"\n"):
            self._file.write(b"\n")

    def append(self, *records: T) -> None:
        # After a failed write the file may end mid-line, and one more record would bury the tear.
        if self._failure:
            raise self._failure
        data = memoryview(self._encoder.encode_lines(records))
        try:
            while data:
                data = data[self._file.write(data) :]
            if time.monotonic() - self._synced >= self._interval:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            self._failure = write_failure(self.path, error)
            raise self._failure from error

    def close(self) -> None:
        with self._file:
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                raise write_failure(self.path, error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
