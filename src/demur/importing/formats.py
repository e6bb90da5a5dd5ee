"""The kinds of file that hold replies: how each is told from its first record, and read."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any, NamedTuple

from demur.files.archives import open_archive
from demur.files.tables import Table, is_json, read_table
from demur.importing import garak, inspect_ai, openai_batch, otlp, promptfoo, traces
from demur.importing.calls import Call, Log
from demur.importing.columns import HEADERS


class Format(NamedTuple):
    recognise: Callable[[dict[str, Any]], bool]
    read: Callable[..., Iterator[Call]]
    """Takes one file, and what `gather` gave if there is one."""
    unit: str = "line"
    gather: Callable[[list[Log]], AbstractContextManager[Any]] | None = None
    """For a format that spreads a call over several files: a first look at them all."""


_TRACE_ROWS = tuple(Format(partial(traces.recognise, m), partial(traces.read_rows, m)) for m in traces.ROWS)
FORMATS: tuple[Format, ...] = (
    Format(inspect_ai.recognise, inspect_ai.read, "sample"),
    Format(garak.recognise, garak.read),
    Format(promptfoo.recognise, promptfoo.read, "result"),
    Format(openai_batch.recognise, openai_batch.read, gather=openai_batch.gather),
    Format(otlp.recognise, traces.read_spans, gather=otlp.gather),
    *_TRACE_ROWS,
)


def tables(logs: list[Log]) -> Iterator[tuple[Log, Table]]:
    """Each file's rows, to be gone through once. A file of no other format is a table of replies."""
    found: dict[Format | None, list[Log]] = {}
    for log in logs:
        found.setdefault(_format_of(log), []).append(log)
    for format, alike in found.items():
        with ExitStack() as stack:
            gathered = [stack.enter_context(format.gather(alike))] if format and format.gather else []
            for log in alike:
                if format:
                    table = Table(log.source, (), partial(format.read, log, *gathered), format.unit)
                else:
                    table = read_table(log.source, [*HEADERS, *log.paths])
                log.unit, log.is_part = table.unit, log.is_part or bool(gathered)
                yield log, table


def _format_of(log: Log) -> Format | None:
    source, formats = log.source, FORMATS
    first: Any = None
    if source.is_zip:
        with open_archive(source) as archive:
            first = dict.fromkeys(archive.namelist())
    elif is_json(source):
        first = next(log.records(), (0, None))[1]
    elif source.suffix == ".csv":
        first, formats = dict.fromkeys(re.findall(r"\w+", source.start().partition("\n")[0])), _TRACE_ROWS
    return next((format for format in formats if isinstance(first, dict) and format.recognise(first)), None)
