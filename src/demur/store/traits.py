"""Notes on a run's replies other than verdicts, each kind in traits/NAME.jsonl."""

from pathlib import Path

from msgspec import Struct

from demur.store.journal import read_journal
from demur.store.run import Run
from demur.store.table import Ints, ReplyTable

TRAITS = "traits"


class StoredTraits(Struct, frozen=True, gc=False):
    """It counts if `check` is that of the reply. A trait that could not be measured is absent."""

    item: str
    sample: int
    check: int
    values: dict[str, float]


def tone_path(run: Run) -> Path:
    """A run has its tone measured if this file exists."""
    return run.folder / TRAITS / "tone.jsonl"


def traits_of(path: Path, table: ReplyTable, rows: Ints) -> list[dict[str, float] | None]:
    stored = {(t.item, t.sample, t.check): t.values for _, t in read_journal(path, StoredTraits)}
    ids = (table.run.items[position].id for position in table.item[rows].tolist())
    return list(
        map(stored.get, zip(ids, table.sample[rows].tolist(), table.check[rows].tolist(), strict=True))
    )
