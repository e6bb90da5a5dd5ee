"""A ZIP archive (a workbook, an Inspect log), within the limit on what it may unpack to."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from demur.errors import InputError
from demur.files import limits
from demur.files.text import Source

# Inspect packs its logs with Zstandard.
if sys.version_info >= (3, 14):
    from zipfile import BadZipFile, ZipFile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError
    from backports.zstd.zipfile import BadZipFile, ZipFile

Archive = ZipFile


@contextmanager
def open_archive(source: Source) -> Iterator[Archive]:
    limit = limits.unpacked_bytes(source.size)
    try:
        with source.open() as file, ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise limits.too_large(source.path, limit, "unpacks to more than")
            yield archive
    except (BadZipFile, ZstdError, zlib.error, RuntimeError):
        raise InputError(f"{source.path} is damaged or incomplete. Save or copy it again.") from None
