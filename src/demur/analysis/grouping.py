"""What --by means: a column, a column of times by day, week or month, or several of them crossed."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache, cached_property
from itertools import count

import numpy as np

from demur.errors import InputError
from demur.records import Item
from demur.store.table import Ints
from demur.suites.identity import column_named, columns_of
from demur.words import natural

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
# Nine or ten digits of seconds, from 1973 on, then perhaps their thousandths, millionths or billionths.
_UNIX_TIME = re.compile(r"(\d{9,10})((?:\d{3}){0,3})(?:\.\d*)?")


def moment(text: str) -> datetime | None:
    """An ISO 8601 or Unix time, in UTC. One with no zone is taken to be in UTC."""
    try:
        if unix := _UNIX_TIME.fullmatch(text.strip()):
            return datetime.fromtimestamp(float(f"{unix[1]}.{unix[2]}"), UTC)
        found = datetime.fromisoformat(text.strip().removesuffix(" UTC").replace("/", "-"))
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def moments(items: Sequence[Item], column: str) -> Iterator[datetime | None]:
    """Each item's time; None where its cell is empty."""
    for item in items:
        found = moment(text) if (text := item.field(column)) else None
        if text and not found:
            raise InputError(
                f"The {column} of prompt {item.id}, {text[:40]!r}, is not a time. Write times as "
                "2026-11-03T09:30:00Z, as 2026-11-03, or as Unix time."
            )
        yield found


class Grouping:
    """One --by, such as `segment`, `segment,region` or `time:week`."""

    def __init__(
        self, items: Sequence[Item], columns: Sequence[str], asked: str, where: str, but: str = ""
    ) -> None:
        """A crossing leaves out the column `but`."""
        self._items = items
        self.parts: list[tuple[str, str]] = []
        """Each column, with its period if it has one."""
        for part in [asked] if asked.lower() in columns else asked.split(","):
            name, _, period = part.rpartition(":")
            if name and part.lower() not in columns and (period := period.strip().lower()) not in _PERIODS:
                raise InputError(f"--by {part}: a column of times is grouped by day, week or month.")
            timed = name and part.lower() not in columns
            self.parts.append(
                (column_named(columns, name if timed else part, where), period if timed else "")
            )
        self.parts = [part for part in self.parts if part != (but, "")] or self.parts
        self.names = [f"{column}:{period}" if period else column for column, period in self.parts]
        self.name = ",".join(self.names)
        self.over_time = len(self.parts) == 1 and bool(self.parts[0][1])

    @cached_property
    def groups(self) -> dict[tuple[str, ...], Ints]:
        """The positions of the items with each combination of values, in natural order."""
        numbers: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        values = zip(*(self._values(*part) for part in self.parts), strict=True)
        own = np.fromiter(map(numbers.__getitem__, values), np.int32)
        found = np.split(np.argsort(own, kind="stable"), np.bincount(own).cumsum())
        return {key: found[numbers[key]] for key in sorted(numbers, key=lambda key: list(map(natural, key)))}

    def start_of(self, period: str) -> date:
        """The first day of one of the groups, where they are `over_time`."""
        unit = self.parts[0][1]
        return date.fromisoformat(period + {"day": "", "week": "-1", "month": "-01"}[unit])

    def _values(self, column: str, period: str) -> Iterator[str]:
        if not period:
            return (item.field(column) for item in self._items)
        name = cache(lambda day: day.strftime(_PERIODS[period]))
        return (name(time.date()) if time else "" for time in moments(self._items, column))


def group_name(values: Sequence[str]) -> str:
    return values[0] if len(values) == 1 else " / ".join(value or "(none)" for value in values)


def require_groups(items: Sequence[Item], by: Sequence[str], where: str) -> None:
    """Refuse a --by that the items can't serve, before anything is paid for."""
    for asked in by:
        for column, period in Grouping(items, columns_of(items), asked, where).parts:
            if period:
                deque(moments(items, column), maxlen=0)
