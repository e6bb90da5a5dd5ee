"""Checking a suite against its lock, and against training files."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from demur.authoring.contamination import Contamination, contamination
from demur.authoring.locks import Breach, breaches, read_lock
from demur.files.text import Source
from demur.records import Figures, Suite
from demur.suites.overlap import HeldOut, Match, held_out_of, leaks


class SuiteCheck(Struct, Figures, frozen=True):
    suite: str
    passed: bool
    items: int
    held_out: int
    lock: str | None
    breaches: list[Breach]
    against: list[str]
    contamination: list[Contamination]
    near_duplicates: dict[str, Match]
    """Practice items that nearly copy a held-out one. They fail nothing, and exports drop them."""
    notes: list[str]
    """How the training files were read."""


def check(suite: Suite, lock: Path | None, against: Sequence[Path], salt: str) -> SuiteCheck:
    held_out = HeldOut(held_out_of(suite.items, salt))
    broken = breaches(read_lock(lock), suite) if lock else []
    sources = list(map(Source, against))
    found = [entry for source in sources for entry in contamination(source, held_out)]
    return SuiteCheck(
        suite=suite.name,
        passed=not broken and not found,
        items=len(suite.items),
        held_out=len(held_out.ids),
        lock=str(lock) if lock else None,
        breaches=broken,
        against=[str(path) for path in against],
        contamination=found,
        near_duplicates=leaks(suite.items, held_out),
        notes=[note for source in sources for note in source.notes],
    )
