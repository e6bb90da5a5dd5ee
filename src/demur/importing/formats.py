"""The kinds of file that hold replies: how each is told from its first record, and read."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from demur.files.archives import open_archive
from demur.files.tables import Table, is_json, read_table
from demur.importing import garak, inspect_ai, openai_batch, promptfoo
from demur.importing.calls import Call, Log
from demur.importing.columns import HEADERS


class Format(NamedTuple):
    recognise: Callable[[dict[str, Any]], bool]
    read: Callable[..., Iterator[Call]]
    """Takes one file, and what `gather` gave if there is one."""
    unit: str
    gather: Callable[[list[Log]], Any] | None = None
    """For a format that spreads a call over several files: a first look at them all."""


FORMATS = (
    Format(inspect_ai.recognise, inspect_ai.read, "sample"),
    Format(garak.recognise, garak.read, "line"),
    Format(promptfoo.recognise, promptfoo.read, "result"),
    Format(openai_batch.recognise, openai_batch.read, "line", openai_batch.gather),
)


def tables(logs: list[Log]) -> Iterator[tuple[Log, Table]]:
    """Each file's rows, to be gone through once. A file of no other format is a table of replies."""
    found: dict[Format | None, list[Log]] = {}
    for log in logs:
        first = _first_record(log)
        known = (format for format in FORMATS if isinstance(first, dict) and format.recognise(first))
        found.setdefault(next(known, None), []).append(log)
    for format, alike in found.items():
        gathered = [format.gather(alike)] if format and format.gather else []
        for log in alike:
            if format:
                table = Table(log.source, (), partial(format.read, log, *gathered), format.unit)
            else:
                named = [*log.options.named_columns.named, log.options.labels]
                table = read_table(log.source, [*HEADERS, *named])
            log.unit, log.is_part = table.unit, bool(gathered)
            yield log, table


def _first_record(log: Log) -> Any:
    if log.source.is_zip:
        with open_archive(log.source) as archive:
            return dict.fromkeys(archive.namelist())
    return next(log.records(), (0, None))[1] if is_json(log.source) else None
