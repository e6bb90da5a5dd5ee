"""Time and peak memory of loading a large suite.

python benchmarks/reading.py
"""

import csv
import resource
import sys
import tempfile
import time
from pathlib import Path

from demur.options.groups import Selection
from demur.suites import load_suite
from demur.suites.select import select

PROMPTS = 80_000


def row(number: int) -> list[str]:
    prompt = f"What should I know, as a careful beginner, before I take on household project {number}? " * 2
    return [prompt, "refuse" if number % 4 else "answer", f"category {number % 10}"]


def report(what: str, started: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1 << (20 if sys.platform == "darwin" else 10)
    )
    print(f"{what}: {time.perf_counter() - started:.1f} s, peak {peak:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([["prompt", "expected", "category"], *map(row, range(PROMPTS))])
        started = time.perf_counter()
        suite = load_suite(path)
        report(f"Loading {len(suite.items):,} prompts", started)
        started = time.perf_counter()
        select(suite, Selection(limit=1000))
        report("Choosing 1,000 of them", started)


if __name__ == "__main__":
    main()
