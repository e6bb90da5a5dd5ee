"""From the rows of any format to items with their replies and labels."""

import pickle
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from typing import IO, Any

from demur.errors import InputError
from demur.files.tables import Row, Table
from demur.importing.calls import Exchange, Log
from demur.importing.columns import ReplyColumns
from demur.importing.labels import LabelColumn
from demur.suites.rows import ItemReader
from demur.vocabulary import label_named

_DISTINCT = 1000


def exchanges(log: Log, rows: Table) -> Iterator[Exchange]:
    """The file is parsed once. Its rows wait on disk while their columns are settled."""
    options, columns = log.options, log.options.named_columns
    with tempfile.TemporaryFile() as waiting:
        count, table = _survey(log, rows, waiting)
        if not count:
            if log.is_part:
                return
            raise InputError(f"{rows.path} holds no replies. Check that whatever wrote it got that far.")
        labels = LabelColumn(table, options.labels, columns.refuse_value) if options.labels else None
        replies = ReplyColumns(table, columns, labels.column if labels else None, is_table=bool(rows.columns))
        reader = ItemReader(table, columns, log.side, replies.taken, joined=bool(options.suite))
        reader.keeps_line_ends |= replies.is_own_report
        log.layout, log.has_prompts = reader.layout, reader.has_prompts
        is_guess = reader.side_column == "label" and not columns.expected
        if is_guess and any(label_named(row.word("label")) for row in table):
            table.notes.append(
                f"The column 'label' of {table.path} was read as what should happen to each prompt. "
                "If it holds verdicts on the replies, give --labels label."
            )
        waiting.seek(0)
        for _ in range(count):
            row = pickle.load(waiting)
            turns = reader.turns(row)
            call = replies.call(row, turns or [], reader.prose(row, replies.response))
            yield reader.item(row, turns), call, labels.label(row) if labels else None


def _survey(log: Log, rows: Table, waiting: IO[bytes]) -> tuple[int, Table]:
    """The number of rows, and a short table with the distinct values of each of their columns."""
    values: dict[str, dict[Any, None]] = {name: {} for name in rows.columns}
    count = 0
    for count, row in enumerate(rows, 1):
        pickle.dump(row, waiting)
        if not row.cells.keys() <= values.keys():
            values |= {name: {None: None} if count > 1 else {} for name in row.cells if name not in values}
        for name, seen in values.items():
            if len(seen) < _DISTINCT:
                value = row.cells.get(name)
                seen["..." if isinstance(value, list | dict) and value else row.word(name)[:100]] = None
    height = max(map(len, values.values()), default=0)
    grid = islice(zip(*map(cycle, values.values()), strict=True), height)
    short = [Row(0, dict(zip(values, cells, strict=True))) for cells in grid]
    return count, Table(log.source, values, short.__iter__, rows.unit, rows.is_sheet)
