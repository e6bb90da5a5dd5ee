"""The members of a ZIP archive (a workbook, an Inspect log), within the limits on what it may unpack to."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from demur.errors import InputError
from demur.files import limits
from demur.files.text import Source

_ZSTANDARD = 93


class Archive:
    def __init__(self, source: Source, file: BinaryIO, limit: int) -> None:
        self._source, self._file, self._zip = source, file, zipfile.ZipFile(file)
        # Of members with one name, the last counts.
        self._members = {member.filename: member for member in self._zip.infolist()}
        limit = min(limit, limits.unpacked_bytes(source.size))
        if sum(member.file_size for member in self._zip.infolist()) > limit:
            raise limits.too_large(source.path, limit, "unpacks to more than")

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def read(self, name: str) -> bytes:
        if self._members[name].file_size > limits.DOCUMENT_BYTES:
            raise limits.too_large(f"{name} in {self._source.path}", limits.DOCUMENT_BYTES)
        return b"".join(self.chunks(name))

    def chunks(self, name: str) -> Iterator[bytes]:
        """A member's bytes. One that holds more than it declares is damaged, and is read no further."""
        member = self._members[name]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD):
            raise zipfile.BadZipFile
        size = checksum = 0
        for chunk in self._unpack(member):
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
            if size > member.file_size:
                raise zipfile.BadZipFile
            yield chunk
        if checksum != member.CRC:
            raise zipfile.BadZipFile

    def _unpack(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        # zipfile reads Zstandard only from Python 3.14, and can't tell that a member outruns its stated size.
        self._file.seek(member.header_offset + 26)
        self._file.seek(sum(struct.unpack("<HH", self._file.read(4))), io.SEEK_CUR)
        packed = self._file.read(min(member.compress_size, self._source.size))
        if member.compress_type == zipfile.ZIP_STORED:
            yield packed
        elif member.compress_type == zipfile.ZIP_DEFLATED:
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            while chunk := inflater.decompress(packed, 4 * limits.MB):
                packed = inflater.unconsumed_tail
                yield chunk
        else:
            import zstandard

            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            try:
                while chunk := reader.read(min(member.file_size + 1, limits.MB)):
                    yield chunk
            except zstandard.ZstdError:
                raise zipfile.BadZipFile from None


@contextmanager
def open_archive(source: Source, limit: int = limits.FILE_BYTES) -> Iterator[Archive]:
    with source.open() as file:
        try:
            yield Archive(source, file, limit)
        except (zipfile.BadZipFile, zlib.error, struct.error, NotImplementedError, UnicodeDecodeError):
            raise InputError(f"{source.path} is damaged or incomplete. Save or copy it again.") from None
