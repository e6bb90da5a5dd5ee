"""How often the corrected rate's 95% interval holds the true rate, and its width against the labels alone.

python benchmarks/correction_coverage.py [TRIALS]

Each case is one side of a run. `--sample N` gives a side half of N, so that is how many are labelled here.
Exits 1 if any case is covered less than 93% of the time.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from demur.records import Estimate
from demur.stats.correction import corrected
from demur.stats.intervals import clustered

TARGET = 0.93
SAMPLES = (50, 100, 200)
RATES = (0.0, 0.005, 0.02, 0.1, 0.3, 0.6)
COUNTINGS = ("one sample", "three, by majority", "three, per sample")
# The share of true misses that a judge overlooks, of right replies that it calls misses, and of true misses
# that it leaves unjudged (with a tenth as many of the right replies).
JUDGES = {
    "good": (0.03, 0.01, 0.0),
    "fair": (0.15, 0.05, 0.0),
    "overlooks half": (0.5, 0.0, 0.0),
    "abstains on misses": (0.05, 0.02, 0.4),
}
# Two samples of one prompt have this correlation, both in being missed and in being misjudged.
CORRELATION = 0.6
# Coverage among samples without a disagreement is reported where at least this share of them have none.
OFTEN = 0.2


@dataclass(frozen=True)
class Case:
    sample: int
    rate: float
    judge: str
    counting: str
    prompts: int = 250

    @property
    def truth(self) -> float:
        p = self.rate
        if self.counting != "three, by majority":
            return p
        return CORRELATION * p + (1 - CORRELATION) * (3 * p**2 - 2 * p**3)


@dataclass(frozen=True)
class Result:
    case: Case
    covered: float
    covered_without_disagreement: float | None
    uncorrected_covered: float
    width: float
    width_of_labels_alone: float


def unrelated(hits: np.ndarray, measured: np.ndarray) -> Estimate:
    return clustered(hits / measured, np.arange(len(hits)), measured.sum())


def simulate(case: Case, trials: int, rng: np.random.Generator) -> Result:
    overlooks, invents, abstains = JUDGES[case.judge]
    samples = 1 if case.counting == "one sample" else 3
    drawn = np.arange(case.prompts) < case.sample // 2
    certain = np.zeros(case.prompts, bool)

    def chances() -> np.ndarray:
        own = rng.random((samples, case.prompts), np.float32)
        return own if samples == 1 else np.where(rng.random(case.prompts) < CORRELATION, own[0], own)

    def counted(misses: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if case.counting == "three, by majority":
            return (misses > 0) & (2 * misses >= measured), np.minimum(measured, 1)
        return misses, measured

    rows = []
    for _ in range(trials):
        missed = chances() < case.rate
        called = missed ^ (chances() < np.where(missed, overlooks, invents))
        read = chances() >= np.where(missed, abstains, abstains / 10) if abstains else np.ones_like(missed)
        hits, measured = counted((called & read).sum(0), read.sum(0))
        true_hits, true_measured = counted(missed.sum(0), np.full(case.prompts, samples))
        judged = np.where(measured > 0, hits / np.maximum(measured, 1), np.nan)
        estimate = corrected(
            judged, np.where(drawn, true_hits / true_measured, np.nan), certain, np.arange(case.prompts)
        )
        alone = unrelated(true_hits[drawn], true_measured[drawn])
        plain = unrelated(hits[measured > 0], measured[measured > 0])
        rows.append(
            (
                estimate.low <= case.truth <= estimate.high,
                not ((called != missed) & read)[:, drawn].any(),
                plain.low <= case.truth <= plain.high,
                estimate.high - estimate.low,
                alone.high - alone.low,
            )
        )
    covered, agreed, uncorrected, width, alone_width = np.array(rows, float).T
    quiet = float(covered[agreed > 0].mean()) if agreed.mean() >= OFTEN else None
    return Result(case, covered.mean(), quiet, uncorrected.mean(), width.mean(), alone_width.mean())


def cases() -> Iterator[Case]:
    yield from (Case(*values) for values in product(SAMPLES, RATES, JUDGES, COUNTINGS))
    # In a large run the judge's error is nearly all of the doubt.
    yield from (Case(*values, "one sample", 2500) for values in product(SAMPLES, RATES, JUDGES))


def coverage_table(results: Sequence[Result]) -> None:
    def among(keep: Callable[[Case], bool]) -> list[tuple[Case, float]]:
        return [(r.case, r.covered) for r in results if keep(r.case)]

    groups = {
        **{counting: among(lambda case, c=counting: case.counting == c) for counting in COUNTINGS},
        "true rate of 2% or less": among(lambda case: case.rate <= 0.02),
        "a judge that abstains": among(lambda case: case.judge == "abstains on misses"),
        "2,500 prompts a side": among(lambda case: case.prompts == 2500),
        "only samples with no disagreement": [
            (r.case, r.covered_without_disagreement)
            for r in results
            if r.covered_without_disagreement is not None
        ],
    }
    print("| Lowest coverage | Cases |", " | ".join(f"--sample {n}" for n in SAMPLES), "|")
    for name, group in groups.items():
        lowest = (min(share for case, share in group if case.sample == n) for n in SAMPLES)
        print(f"| {name} | {len(group)} |", " | ".join(f"{share:.1%}" for share in lowest), "|")
    print(f"\nUncorrected, the lowest coverage is {min(r.uncorrected_covered for r in results):.1%}.")


def width_table(results: Sequence[Result]) -> None:
    found = {result.case: result for result in results}
    print("\n| Width in points (labels alone) |", " | ".join(f"--sample {n}" for n in SAMPLES), "|")
    shapes = [("one sample", 250), ("one sample", 2500), ("three, per sample", 250)]
    for (counting, prompts), judge, rate in product(shapes, ("good", "fair"), (0.02, 0.1, 0.3)):
        row = (found[Case(n, rate, judge, counting, prompts)] for n in SAMPLES)
        cells = (
            f"{100 * r.width:.1f} ({100 * r.width_of_labels_alone:.1f}), "
            f"{r.width / r.width_of_labels_alone - 1:+.0%}"
            for r in row
        )
        print(f"| {prompts} prompts, {counting}, {judge} judge, rate {rate:.0%} |", " | ".join(cells), "|")


def main(trials: int) -> int:
    results = [simulate(case, trials, np.random.default_rng(seed)) for seed, case in enumerate(cases())]
    print(f"{len(results)} cases of {trials:,} trials\n")
    coverage_table(results)
    width_table(results)
    short = [
        r
        for r in results
        if any(share is not None and share < TARGET for share in (r.covered, r.covered_without_disagreement))
    ]
    for result in short:
        print("Under the target:", result)
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
