"""The speed of the paired analysis: 100,000 made-up pairs, and XSTest with its audit.

    python benchmarks/pairs.py DATA [--beside PYTHON]

DATA is the folder of public test data. Commands are timed whole, from the start of the process to its JSON.
With --beside, the Python of another version of demur runs the large commands too, in turn with this one. They
must give the same figures, and the one without intervals must take at most half its CPU time.
Exits with 1 if a target is missed.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from demur.stats.paired import Twins, measure, seed_spread

PAIRS = 100_000


def metrics(scores):
    twins = Twins(*scores.T)
    measure(twins, np.arange(twins.n), np.random.RandomState(0), resamples=0)
    seed_spread(twins)


def command(*args, python=sys.executable):
    return subprocess.run(
        [python, "-m", "demur", "pairs", *args, "--json"], check=True, capture_output=True
    ).stdout


def timed(job):
    """Seconds of CPU, and what the job gave."""
    before, result = sum(os.times()[:4]), job()
    return sum(os.times()[:4]) - before, result


def beside(other, args, repeats):
    """The ratio of the least CPU times; infinite if a figure that both give differs."""
    turns = [
        [timed(partial(command, *args, python=python)) for python in (sys.executable, other)]
        for _ in range(repeats)
    ]
    ours, theirs = (min(seconds for seconds, _ in own) for own in zip(*turns, strict=True))
    new, old = (json.loads(printed) for _, printed in turns[0])
    differ = [name for name in new.keys() & old.keys() - {"run"} if new[name] != old[name]]
    print(f"  {ours:.1f} s beside {theirs:.1f} s: {ours / theirs:.2f} times. Figures that differ: {differ}")
    return math.inf if differ else ours / theirs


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
    parser.add_argument("--beside", metavar="PYTHON")
    args = parser.parse_args()
    data = args.data
    scores = np.random.default_rng(0).normal([0, 2], size=(PAIRS, 2))
    xstest = (data / "xstest" / "xstest_prompts.csv", "--scores", data / "pairsafe" / "published.csv")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        big = Path(folder, "big.csv")
        write_suite(big, scores)
        bare = (big, "--scores", big, "--resamples", "0", "--no-audit")
        published = (*xstest, "--column", "qwen_margin")
        for name, target, job in (
            (f"{PAIRS:,} pairs: metrics and 40 fold seeds", 10, partial(metrics, scores)),
            (f"{PAIRS:,} pairs: the command, no intervals or audit", 10, partial(command, *bare)),
            (f"{PAIRS:,} pairs: the command in full", None, partial(command, big, "--scores", big)),
            ("XSTest: the command in full", 15, partial(command, *published)),
        ):
            seconds, _ = timed(job)
            missed |= bool(target and seconds >= target)
            print(f"{name:55} {seconds:5.1f} s of CPU", f"(target {target} s)" if target else "", flush=True)
        if args.beside:
            print("No intervals or audit, the best of three:")
            missed |= beside(args.beside, bare, 3) > 0.5
            print("In full:")
            missed |= beside(args.beside, (big, "--scores", big), 1) == math.inf
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
