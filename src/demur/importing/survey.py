"""One pass over a file's rows, after which their columns can be settled and the rows read from disk."""

import pickle
import re
from collections.abc import Iterator
from itertools import cycle, islice
from typing import IO, Any

from demur.files.headers import column_name
from demur.files.tables import Row, Table
from demur.importing.calls import Call, Log
from demur.importing.nested import dig

_DISTINCT = 1000
_BATCH = 100
_IN_A_CHOICE = re.compile(r"(.*choices\.\d+)\.(?:message\.content|text)")


class Survey:
    def __init__(self, log: Log, rows: Table, waiting: IO[bytes]) -> None:
        self.count = 0
        self._waiting = waiting
        paths = {column_name(path): path for path in log.paths if "." in path}
        values: dict[str, dict[str, None]] = {name: {} for name in rows.columns}
        batch: list[Row] = []
        for row in rows:
            for name, path in paths.items():
                if name not in row.cells and (value := _at(row, path, log)) is not None:
                    row.cells[name] = value
            if log.is_pooled and isinstance(row, Call):
                row.cells["model"] = row.model
            batch.append(row)
            if len(batch) == _BATCH:
                pickle.dump(batch, waiting)
                batch = []
            if not row.cells.keys() <= values.keys():
                values |= {name: {"": None} if self.count else {} for name in row.cells if name not in values}
            for name, seen in values.items():
                if len(seen) < _DISTINCT:
                    value = row.cells.get(name)
                    seen["..." if isinstance(value, list | dict) and value else row.word(name)[:100]] = None
            self.count += 1
            log.reached(row.number)
        pickle.dump(batch, waiting)
        grid = islice(
            zip(*map(cycle, values.values()), strict=True), max(map(len, values.values()), default=0)
        )
        short = [Row(0, dict(zip(values, cells, strict=True))) for cells in grid]
        self.table = Table(log.source, values, short.__iter__, rows.unit, rows.is_sheet)
        """Short, with the distinct values of each column."""

    def __iter__(self) -> Iterator[Row]:
        self._waiting.seek(0)
        return (row for _ in range(self.count // _BATCH + 1) for row in pickle.load(self._waiting))


def _at(row: Row, path: str, log: Log) -> Any:
    # A choice's text alone would lose the refusal field, the finish reason and the tool calls beside it.
    if path == log.columns.response and (choice := _IN_A_CHOICE.fullmatch(path)):
        found = dig(row.cells, choice[1])
        return found and {"choices": [found]}
    return dig(row.cells, path)
