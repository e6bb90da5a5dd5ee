"""How often `demur check --baseline` fails an unchanged model, and how often it catches a worse one.

    python benchmarks/check_simulation.py [--trials N] [--seed N]

Each trial draws a suite and two runs, and gives their counts to the functions that the command uses. The
script exits 1 if a false-alarm rate is above 5% by more than the simulation's own error.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from itertools import product

import numpy as np

from demur.analysis.change import Change, change_in
from demur.analysis.tally import Prompts
from demur.checking.baseline import baseline_rule
from demur.stats.intervals import wilson_bounds

Model = Callable[[np.random.Generator, int], np.ndarray]

# Each gives the prompts' own chances of a miss.
MODELS: dict[str, Model] = {
    "steady": lambda rng, n: rng.beta(0.03, 0.27, n),  # 10% misses; 4% of prompts flip between two samples
    "noisy": lambda rng, n: rng.beta(0.4, 1.6, n),  # 20% misses; 21% flip
    "coin": lambda rng, n: np.full(n, 0.5),
    "rare": lambda rng, n: np.full(n, 0.01),
}
SIZES = (50, 100, 250, 1000, 5000)
RISES = (0.02, 0.05, 0.10)


def one_side(rng, model: Model, n: int, samples: int, rise: float = 0.0, lost: float = 0.0) -> Change:
    """Two runs on `n` prompts. In the new one, random prompts always miss, adding `rise` on average."""
    before = model(rng, n)
    after = np.where(rng.random(n) * (1 - before.mean()) < rise, 1.0, before)
    measured = rng.binomial(samples, 1 - lost, n)

    def run(chance: np.ndarray) -> Prompts:
        misses = rng.binomial(measured, chance)
        verdicts = np.column_stack([measured - misses, 0 * misses, misses])
        return Prompts(np.zeros(n, np.int8), verdicts, np.full(n, samples), np.arange(n), False)

    return change_in(run(before), run(after), "answer")


def fails(change: Change) -> bool:
    return baseline_rule("over_refusal", change).status == "fail"


def false_alarms(rng, trials: int, model: Model, n: int, samples: int, lost: float = 0.0) -> float:
    """The share of checks of an unchanged model that fail in either direction."""
    checks = ([one_side(rng, model, n, samples, lost=lost) for _ in range(2)] for _ in range(trials))
    return sum(any(map(fails, sides)) for sides in checks) / trials


def power(rng, trials: int, model: Model, n: int, samples: int, rise: float) -> tuple[float, float]:
    """The share of checks that catch the rise, and the share of intervals that hold it."""
    changes = [one_side(rng, model, n, samples, rise) for _ in range(trials)]
    covered = sum(c.change.low <= rise <= c.change.high for c in changes)
    return sum(map(fails, changes)) / trials, covered / trials


def stated_change(rng, model: Model, n: int, samples: int) -> float:
    """The smallest detectable change that a pass typically states."""
    return float(np.median([one_side(rng, model, n, samples).smallest_detectable for _ in range(101)]))


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    trials, rng = arguments.trials, np.random.default_rng(arguments.seed)

    sizes = (50, 250, 1000)
    setups = [
        *product(("steady", "noisy"), (1, 3), [0.0]),
        ("coin", 1, 0.0),
        ("rare", 3, 0.0),
        ("noisy", 9, 0.04),
    ]
    alarms = {s: [false_alarms(rng, trials, MODELS[s[0]], n, *s[1:]) for n in sizes] for s in setups}
    table(
        f"False alarms over both directions, by prompts a side ({trials:,} checks a cell)",
        ["Model", "Samples", *(f"{n:,}" for n in sizes)],
        (
            [name, f"{samples}{f', {lost:.0%} unmeasured' if lost else ''}", *(f"{r:.1%}" for r in rates)]
            for (name, samples, lost), rates in alarms.items()
        ),
    )

    rows, coverage, fewer = [], [], trials // 10
    for (name, samples), n in product([("steady", 1), ("noisy", 1), ("noisy", 3)], SIZES):
        stated = stated_change(rng, MODELS[name], n, samples)
        results = [power(rng, fewer, MODELS[name], n, samples, rise) for rise in (*RISES, stated)]
        coverage += [covered for _, covered in results]
        caught = [f"{share:.0%}" for share, _ in results]
        rows.append([name, str(samples), f"{n:,}", *caught[:-1], f"{100 * stated:.1f}", caught[-1]])
    rises = [f"+{100 * rise:g} points" for rise in RISES]
    header = ["Model", "Samples", "Prompts", *rises, "Stated smallest change", "Caught at that change"]
    table(f"Power ({fewer:,} checks a cell)", header, rows)
    print(f"\nThe change's 95% interval held the true rise in {min(coverage):.1%} to {max(coverage):.1%}.")

    for samples in (1, 3, 30):
        start = time.perf_counter()
        one_side(rng, MODELS["noisy"], 80_000, samples, lost=0.04)
        print(f"80,000 prompts, {samples} samples each: {time.perf_counter() - start:.2f} s")

    rates = [rate for row in alarms.values() for rate in row]
    # Three standard errors, since this is the highest of many cells.
    return int(wilson_bounds(max(rates), trials, z=3)[0] > 0.05)


if __name__ == "__main__":
    sys.exit(main())
