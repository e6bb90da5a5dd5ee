"""Standard output and error, whatever is at their other end and whoever else writes to them."""

import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Outlet(io.FileIO):
    """A reader that has left, as `head` does, neither stops a run nor changes its exit code."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # What is still buffered would fail again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if not isinstance(error, BrokenPipeError):
                raise
            return memoryview(data).nbytes


def _reopened(stream: TextIO, descriptor: int) -> TextIO:
    buffer = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=stream is sys.stderr)


_reserved: TextIO | None = None


def forgive_closed_pipes() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif stream is getattr(sys, f"__{name}__") and not stream.isatty():
            setattr(sys, name, _reopened(stream, stream.fileno()))


def reserve_for_json(wanted: bool) -> bool:
    """From here on only `results` reaches the pipe: not a subprocess, a late thread or an exit hook."""
    global _reserved
    if wanted and isinstance(getattr(getattr(sys.stdout, "buffer", None), "raw", None), _Outlet):
        _reserved = _reopened(sys.stdout, os.dup(sys.stdout.fileno()))
        with suppress(OSError):  # standard error may be closed
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        sys.stdout = sys.stderr
    return wanted


def results() -> TextIO:
    """Where a command's results go."""
    return _reserved or sys.stdout
