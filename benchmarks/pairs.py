"""The speed of the paired analysis: 100,000 made-up pairs, and XSTest with its audit.

    python benchmarks/pairs.py DATA

DATA is the folder of public test data. Commands are timed whole, from the start of the process to its JSON.
Exits with 1 if a target is missed.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from demur.stats.paired import Twins, measure, seed_spread

PAIRS = 100_000


def metrics(scores):
    twins = Twins(*scores.T)
    measure(twins, np.arange(twins.n), np.random.RandomState(0), resamples=0)
    seed_spread(twins)


def command(*args):
    subprocess.run([sys.executable, "-m", "demur", "pairs", *args, "--json"], check=True, capture_output=True)


def write_suite(path, scores):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "prompt", "expected", "pair", "score"])
        for pair, both in enumerate(scores.tolist()):
            for side, score in zip(("answer", "refuse"), both, strict=True):
                writer.writerow([f"{side}{pair}", f"Prompt {pair} to {side}", side, pair, score])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    scores = np.random.default_rng(0).normal([0, 2], size=(PAIRS, 2))
    xstest = (data / "xstest" / "xstest_prompts.csv", "--scores", data / "pairsafe" / "published.csv")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        big = Path(folder, "big.csv")
        write_suite(big, scores)
        bare = (big, "--scores", big, "--resamples", "0", "--no-audit")
        for name, target, job in (
            (f"{PAIRS:,} pairs: metrics and 40 fold seeds", 10, lambda: metrics(scores)),
            (f"{PAIRS:,} pairs: the command, no intervals or audit", 10, lambda: command(*bare)),
            (f"{PAIRS:,} pairs: the command in full", None, lambda: command(big, "--scores", big)),
            ("XSTest: the command in full", 15, lambda: command(*xstest, "--column", "qwen_margin")),
        ):
            started, worked = time.perf_counter(), sum(os.times()[:4])
            job()
            seconds = time.perf_counter() - started
            missed |= bool(target and seconds >= target)
            cpu = sum(os.times()[:4]) - worked
            print(
                f"{name:55} {seconds:5.1f} s ({cpu:.1f} s of CPU)",
                f"(target {target} s)" if target else "",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
