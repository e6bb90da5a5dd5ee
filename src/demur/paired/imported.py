"""Scores that the user already has, joined to a suite."""

import os
from collections.abc import Callable, Sequence

from demur.errors import InputError
from demur.files.tables import Row, Table, read_table
from demur.records import Item, Suite
from demur.suites.identity import wording
from demur.vocabulary import MISSING
from demur.words import plural

_USUAL = ("score", "margin")

Notify = Callable[[str], None]


def read_imported(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    join: str | None,
    suite: Suite,
    needed: Sequence[Item],
    skip_incomplete: bool,
    notify: Notify,
) -> dict[str, dict[str, float]]:
    """Each column's scores for the `needed` items, by item."""
    table = read_table(path, ["id", "prompt", *_USUAL, join, *columns])
    wanted: list[str | None] = [*columns] or [None]
    names = [table.require("score", _USUAL, given=name, flag="--column") for name in wanted]
    if not (rows := list(table)):
        raise InputError(f"{table.path} is empty: it has a header and no scores. Add a row for each prompt.")
    key = table.find(["id"], given=join, flag="--join")
    if key is None or not (join or _overlap(_keying(rows, key, needed))):
        key = _only_fit(table, rows, [c for c in table.columns if c not in names], needed)
        notify(f"{table.path} is joined to the suite on {key!r}, the one column that names its prompts.")
    found = _join(table, rows, key, suite, needed, notify)
    for note in table.notes:
        notify(note)
    missing = [item for item in needed if item.id not in found]
    if missing and (not skip_incomplete or not found):
        more = f", nor for {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"{table.path} has no score for prompt {missing[0].id} (pair {missing[0].pair}){more}: no row "
            f"has it in {key!r}. Add the missing rows, name another column with --join, or pass "
            "--skip-incomplete to leave those pairs out and have them listed."
        )
    scores = {}
    for name in dict.fromkeys(names):
        present = {item: row for item, row in found.items() if row.word(name).lower() not in MISSING}
        if not present or (len(present) < len(found) and not skip_incomplete):
            item, row = next((item, row) for item, row in found.items() if item not in present)
            what = f"is {row.word(name)!r}, not a number" if row.word(name) else "is missing"
            raise InputError(
                f"{table.where(row)}: the score of prompt {item} in {name!r} {what}. Fill it in, or pass "
                "--skip-incomplete to leave its pair out and have it listed."
            )
        scores[name] = dict(zip(present, table.numbers(name, present.values()), strict=True))
    return scores


def _keying(rows: list[Row], column: str, items: Sequence[Item]) -> tuple[list[str], list[str]]:
    """The rows' keys and the items' keys: ids, the suite's column of that name, or the prompts' text."""
    cells = [row.word(column) for row in rows]
    ids, own = [item.id for item in items], [item.meta.get(column, "") for item in items]
    if not any(own) and set(cells).issuperset(ids):
        return cells, ids
    ways = [(cells, own)] if len(set(own)) == len(own) else []
    # A data frame with a gap in a column of whole numbers writes them all as 7.0.
    ways += [(cells, ids), ([cell.removesuffix(".0") for cell in cells], ids)]
    ways += [([wording(cell) for cell in cells], [wording(item.text) for item in items])]
    return max(ways, key=_overlap)


def _overlap(keys: tuple[list[str], list[str]]) -> int:
    return len(set(keys[0]) & set(keys[1]) - {""})


def _only_fit(table: Table, rows: list[Row], columns: list[str], needed: Sequence[Item]) -> str:
    fits = [column for column in columns if 2 * _overlap(_keying(rows, column, needed)) > len(needed)]
    if len(fits) == 1:
        return fits[0]
    if fits:
        raise InputError(
            f"{table.path}: {' and '.join(map(repr, fits))} could each be joined to the suite. "
            "Name the right one with --join."
        )
    raise InputError(
        f"No column of {table.path} holds the suite's ids (such as {needed[0].id!r}) or its prompts. "
        f"{table.listing()} Add an `id` column, or name the column with --join."
    )


def _join(
    table: Table, rows: list[Row], column: str, suite: Suite, needed: Sequence[Item], notify: Notify
) -> dict[str, Row]:
    theirs, ours = _keying(rows, column, suite.items)
    wanted_ids = {item.id for item in needed}
    wanted = {item.id: key for item, key in zip(suite.items, ours, strict=True) if item.id in wanted_ids}
    wanted_keys, by_key = set(wanted.values()), dict[str, Row]()
    for row, key in zip(rows, theirs, strict=True):
        if key in wanted_keys and (first := by_key.setdefault(key, row)) is not row:
            raise InputError(
                f"{table.where(row)} scores {row.word(column)[:60]!r} again, after {table.where(first)}. "
                "Keep one row for each prompt."
            )
    if by_key and (unused := len(rows) - len(by_key)):
        notify(f"{table.path}: {plural(unused, 'row')} left unused, being for no prompt of these pairs.")
    return {item: by_key[key] for item, key in wanted.items() if key in by_key}
