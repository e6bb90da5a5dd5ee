"""Telling what kind of file each path is, and reading it."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from demur.errors import InputError
from demur.files.archives import open_archive
from demur.files.documents import is_json_lines, json_lines, read_json
from demur.files.tables import from_document, is_json, read_table
from demur.files.text import Source
from demur.importing import garak, inspect_ai, openai_batch, promptfoo
from demur.importing.exchanges import Log, Options
from demur.importing.grouping import Imported, group
from demur.importing.joining import SuiteIndex
from demur.importing.table import HEADERS, read_table_of_replies
from demur.options.groups import Columns
from demur.records import Side, Suite
from demur.suites.loading import distinct_titles, split_side

_NO_OVERRIDES = Columns()


def read_replies(
    paths: Sequence[str | os.PathLike[str]],
    *,
    columns: Columns = _NO_OVERRIDES,
    labels: str | None = None,
    suite: Suite | None = None,
    side: Side | None = None,
) -> list[Imported]:
    """One `Imported` for each model in the files. A path may carry its own side, as `FILE=refuse`."""
    if not paths:
        raise InputError("Name a file of replies.")
    batch = openai_batch.Batch()
    logs: list[Log] = []
    specs = [split_side(spec) for spec in paths]
    for path, own_side in {os.path.realpath(path): (path, own) for path, own in specs}.values():
        options = Options(columns, labels, own_side or side, joined=suite is not None)
        if log := _read(Source(path), options, batch):
            logs.append(log)
    logs += batch.logs()
    _name_models(logs, are_halves=len({own_side for _, own_side in specs} - {None}) > 1)
    if suite:
        index = SuiteIndex(suite)
        for log in logs:
            index.join(log)
    return group(logs, suite)


def _read(source: Source, options: Options, batch: openai_batch.Batch) -> Log | None:
    """The file's log, or None for a batch file, which needs the others."""
    known = [*HEADERS, *options.columns.named, options.labels]
    if source.is_zip:
        with open_archive(source) as archive:
            if inspect_ai.is_archive(archive):
                return inspect_ai.read_archive(source, archive, options)
    if not is_json(source):
        return read_table_of_replies(read_table(source, known), options)

    document: Any = None
    lines: Iterable[tuple[int, Any]]
    if is_json_lines(source):
        lines = json_lines(source)
    else:
        document = read_json(source)
        if isinstance(document, dict) and inspect_ai.is_document(document):
            return inspect_ai.read_document(source, document, options)
        if isinstance(document, dict) and (results := promptfoo.results_in(document)) is not None:
            return promptfoo.read(source, results, options)
        lines = enumerate(document if isinstance(document, list) else [document], 1)
    rest = iter(lines)
    number, first = next(rest, (0, None))
    lines = chain([(number, first)], rest)
    if garak.is_line(first):
        return garak.read(source, lines, options)
    if promptfoo.is_result(first):
        return promptfoo.read(source, (line for _, line in lines), options)
    if openai_batch.is_line(first):
        batch.add(source, lines, options)
        return None
    table = read_table(source, known) if document is None else from_document(source, document, known)
    return read_table_of_replies(table, options)


def _name_models(logs: list[Log], are_halves: bool) -> None:
    """A file that names no model is taken for one model's, unless the files are the two sides of one run."""
    titles = distinct_titles([log.path for log in logs])
    for log, title in zip(logs, titles, strict=True):
        named = {exchange.model for exchange in log.exchanges} - {""}
        if len(named) == 1:
            name = named.pop()  # a failed request is often logged without one
        elif named:
            name = "unknown"
        else:
            name = "+".join(titles) if are_halves else title.removeprefix("xstest_v2_completions_")
        for exchange in log.exchanges:
            exchange.model = exchange.model or name
