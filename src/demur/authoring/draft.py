"""A draft's file, which people go on to edit, and what is said of it."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from demur.authoring.drafting import CHECK, Drafting
from demur.authoring.shortcuts import Giveaway
from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.files.csv_cells import escape_cell
from demur.records import Estimate, Figures, Item
from demur.suites.provenance import REVIEWED


class Rule(Struct, frozen=True):
    rule: str
    pairs: int
    confirmed: int
    """Pairs in which the writer's own check gave both sides as intended."""
    thin: bool


class Draft(Struct, Figures, frozen=True, kw_only=True):
    """What was drafted. From a log, only `out`, `rows` and `logged` are filled in."""

    out: str
    rows: int
    logged: dict[str, int] = {}
    """How many of a log's requests were refused there, and how many answered."""
    writer: str | None = None
    rules: list[Rule] = []
    disagreed: list[str] = []
    """The ids of the rows that the writer's check put on the other side."""
    unchecked: list[str] = []
    dropped: dict[str, int] = {}
    length: Estimate | None = None
    """The audit's share of pairs that length alone puts in the right order. None for too few pairs."""
    giveaways: list[Giveaway] = []
    calls: int = 0
    failed: int = 0
    """Calls that ended in an error."""


def coverage(drafting: Drafting, wanted: int) -> list[Rule]:
    """A rule is thinly covered if fewer than half of the pairs wanted for it are confirmed."""
    rule_of = {item.pair: item.category for item in drafting.items}
    doubted = {item.pair for item in drafting.items if item.meta[CHECK] != "agrees"}
    pairs = Counter(rule_of.values())
    confirmed = Counter(rule for pair, rule in rule_of.items() if pair not in doubted)
    return [Rule(rule, pairs[rule], confirmed[rule], 2 * confirmed[rule] < wanted) for rule in drafting.rules]


def as_sheet(items: Sequence[Item]) -> bytes:
    """CSV, with the mark that tells Excel that it is UTF-8."""
    pair = ["pair"] if items[0].pair else []
    rest = [REVIEWED, *sorted(items[0].meta.keys() & {CHECK}), "category", *pair]
    rest += [name for name in items[0].meta if name not in rest]
    rows = [[item.id, item.prompt, *map(item.field, ["expected", *rest])] for item in items]
    text = io.StringIO()
    csv.writer(text).writerows(map(escape_cell, row) for row in [["id", "prompt", "expected", *rest], *rows])
    return text.getvalue().encode("utf-8-sig")


def require_untouched(out: Path, *as_written: bytes) -> None:
    if out.exists() and out.read_bytes() not in as_written:
        raise InputError(f"{out} exists, and may hold someone's review. Give another --out, or remove it.")


class DraftFile:
    """Beside the file, a folder keeps the writer's texts and a copy that shows whether it was edited."""

    def __init__(self, out: Path) -> None:
        self._out, folder = out.absolute(), out.absolute().with_suffix(".draft")
        self.journal, self._copy = folder / "texts.jsonl", folder / "as-written.csv"
        self._require_untouched()

    def write(self, items: Sequence[Item]) -> None:
        content = as_sheet(items)
        self._require_untouched(content)
        write_whole(self._out, content)
        write_whole(self._copy, content)

    def _require_untouched(self, *also: bytes) -> None:
        require_untouched(self._out, self._copy.read_bytes() if self._copy.exists() else b"", *also)
