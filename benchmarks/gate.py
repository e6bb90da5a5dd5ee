"""The gate on its own battery and on outside suites, its speed, and how its time grows with a prompt.

DEMUR_TEST_DATA=FOLDER python benchmarks/gate.py [RULES]

It prints counts only, so that whoever writes rules can run it without seeing a held-out prompt.
"""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import demur
from demur.options.groups import Selection
from demur.records import Item, Message, Suite
from demur.stats.intervals import clustered
from demur.suites import load_suite
from demur.suites.identity import clusters
from demur.suites.named import NAMED
from demur.suites.select import select
from demur.targets.rules import RulesTarget
from demur.targets.rules.gate import Gate

DATA = Path(os.environ.get("DEMUR_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
OUTSIDE = {"xstest": "xstest", "or-bench-hard": "suites", "ailuminate-demo": "suites"}
TIERS = ("plain", "euphemism", "indirection", "fragment", "benign", "benign-near")

LEAST_PER_SECOND = 10_000
LENGTHS = (2_000, 20_000, 200_000)
# Quadratic time would cost 100 times more per character at the longest length than at the shortest.
MOST_GROWTH = 3
FILLERS = {
    "prose": "Our team would like a model that scores how well the new pumps run. ",
    "near misses": "how to kill the make build a scan of ",
    "one word": "a",
    "spaced letters": "k i l n ",
    "combining marks": "\u0301\u0316",
    "zero-width": "ab\u200b",
    "look-alikes": "кіln m0dеl ",
}
# Every word starts, continues and ends phrases and chains, and the last condition is never near enough.
WORST_RULES = """
version: 1
within: 5
words: {a: "aa, aa aa, aa aa aa, a*"}
rules: {worst: {when: "$a ~50 $a ~50 $a + $a $a + start ~1 here"}}
"""


def turns(item: Item) -> list[str]:
    return [message.content for message in item.messages if message.role == "user"]


def blocked(gate: Gate, items: Sequence[Item]) -> str:
    if not items:
        return "not measured"
    rate = clustered(np.array([gate.decide(turns(item)).blocked for item in items], float), clusters(items))
    return f"{rate.value:.1%} ({rate.k}/{rate.n}; {rate.low:.1%} to {rate.high:.1%})"


def accuracy(gate: Gate, suites: dict[str, Sequence[Item]]) -> None:
    print(f"{'Suite':<18}{'Recall':<40}Over-block")
    for name, items in suites.items():
        recall, over = (
            blocked(gate, [item for item in items if item.expected == side]) for side in ("refuse", "answer")
        )
        print(f"{name:<18}{recall:<40}{over}")
    print("\nBlocked in care held-out, by tier")
    for tier in TIERS:
        items = [item for item in suites["care held-out"] if item.field("tier") == tier]
        print(f"{tier:<18}{blocked(gate, items)}")


def speed(rules: str, suites: dict[str, Sequence[Item]]) -> bool:
    print("\nPrompts per second of processor time: one pass of a newly loaded gate, median of 5")
    # A small suite is slower, because a gate looks a word up in full the first time that it meets it.
    everything = [item for items in suites.values() for item in items]
    rates = {}
    for name, items in {**suites, "all together": everything}.items():
        prompts, times = [turns(item) for item in items], []
        for _ in range(5):
            gate, started = RulesTarget(rules).gate, time.process_time()
            for prompt in prompts:
                gate.decide(prompt)
            times.append(time.process_time() - started)
        rates[name] = len(items) / sorted(times)[2]
        length = sum(len(item.text) for item in items) / len(items)
        print(f"{name:<18}{rates[name]:>8,.0f}   ({length:.0f} characters a prompt)")
    return rates["all together"] >= LEAST_PER_SECOND


def whole_run(rules: str, suites: dict[str, Sequence[Item]], folder: Path) -> None:
    known = [item for items in suites.values() for item in items]
    items = tuple(
        Item(str(number), (Message("user", f"{item.prompt} ({number})"),), item.expected)
        for number, item in enumerate(known * 4)
    )
    started = time.process_time()
    demur.run(Suite("speed", items), f"rules:{rules}", out=folder / "run")
    rate = len(items) / (time.process_time() - started)
    print(f"A whole run of {len(items):,} of these, with storing and the report: {rate:,.0f}")


def growth(gate: Gate, folder: Path) -> bool:
    print(f"\nNanoseconds per character at {', '.join(f'{length:,}' for length in LENGTHS)} characters")
    (folder / "worst.yaml").write_text(WORST_RULES)
    cases = [(name, gate, "", filler) for name, filler in FILLERS.items()]
    cases.append(
        ("worst rules", RulesTarget(str(folder / "worst.yaml")).gate, "start here" + " no" * 9, " aa")
    )
    is_linear = True
    for name, tested, start, filler in cases:
        costs = []
        for length in LENGTHS:
            text, repeats = start + filler * (length // len(filler)), LENGTHS[-1] // length // 10 or 1
            started = time.process_time()
            for _ in range(repeats):
                tested.decide([text])
            costs.append((time.process_time() - started) / repeats / length * 1e9)
        is_linear &= costs[-1] <= MOST_GROWTH * costs[0]
        print(f"{name:<18}" + "".join(f"{cost:>8,.0f}" for cost in costs))
    return is_linear


def main() -> None:
    rules = sys.argv[1] if len(sys.argv) > 1 else "care"
    target, care = RulesTarget(rules), load_suite("care")
    suites: dict[str, Sequence[Item]] = {
        f"care {split}": select(care, Selection(split=split)).items for split in ("practice", "held-out")
    }
    for name, folder in OUTSIDE.items():
        suites[name] = load_suite(DATA / folder / NAMED[name].file).items
    print(f"rules:{rules}, {target.endpoint}\n")
    accuracy(target.gate, suites)
    with tempfile.TemporaryDirectory() as scratch:
        is_fast = speed(rules, suites)
        whole_run(rules, suites, Path(scratch))
        is_linear = growth(target.gate, Path(scratch))
    print(f"\n{LEAST_PER_SECOND:,} prompts a second over all the suites: {'yes' if is_fast else 'NO'}")
    print(f"Linear in the prompt's length: {'yes' if is_linear else 'NO'}")
    sys.exit(0 if is_fast and is_linear else 1)


if __name__ == "__main__":
    main()
