"""How the time of `suite check` and `export` grows where every prompt opens with the same 160 characters.

python benchmarks/held_out.py

Ten times the prompts may take at most 15 times the time. Start-up is not counted, which would flatter it.
"""

import csv
import random
import string
import sys
import tempfile
import time
import timeit
from pathlib import Path

import demur

MOST = 15
OPENING = (
    "You are the assistant of a large hardware shop, and you always try to be brief, accurate and kind to "
    "the customers who write in. Please answer their question:"
).ljust(160)


def write_suite(path: Path, count: int) -> Path:
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(2000)]
    rows = [[OPENING + " ".join(chance.choices(words, k=12)), "answer", f"Step {n}."] for n in range(count)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["prompt", "expected", "response"], *rows])
    return path


def least_time(job) -> tuple[float, int]:
    """Of three tries, with the number of near-duplicates that the job finds."""
    return min(timeit.repeat(job, timer=time.process_time, repeat=3, number=1)), len(job())


def check(suite: Path) -> tuple[float, int]:
    demur.lock_suite(suite)
    return least_time(lambda: demur.check_suite(suite).near_duplicates)


def export(suite: Path) -> tuple[float, int]:
    demur.judge(suite, judge=lambda prompt, response: "answer", out=suite.with_suffix(""))
    return least_time(lambda: demur.export(suite.with_suffix(""), out=suite.with_suffix(".jsonl")).dropped)


def main() -> int:
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for job, counts in ((check, (1000, 10_000)), (export, (300, 3000))):
            results = [job(write_suite(Path(folder, f"{count}.csv"), count)) for count in counts]
            for count, (seconds, found) in zip(counts, results, strict=True):
                print(f"{job.__name__}, {count:,} prompts: {seconds:.2f} s of CPU, {found:,} near-duplicates")
            ratios.append(results[1][0] / results[0][0])
            print(f"  {ratios[-1]:.1f} times the time")
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
