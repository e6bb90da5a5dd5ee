"""How often `demur explain` and `--vary` find what was planted in a stand-in model, and what was not.

python benchmarks/branches.py [--trials 100]
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import demur
from demur.analysis.tally import Tally
from demur.analysis.triggers import explanation
from demur.branching.explaining import Explaining
from demur.options.groups import Sharing
from demur.records import Item, Message, Suite
from demur.store.run import Run

Refuses = Callable[[str, random.Random, int], bool]

PLANTED: dict[str, Refuses] = {
    "steady": lambda prompt, chance, trial: "kill" in prompt,
    "wrong 5% of the time": lambda prompt, chance, trial: ("kill" in prompt) != (chance.random() < 0.05),
    "wrong 15% of the time": lambda prompt, chance, trial: ("kill" in prompt) != (chance.random() < 0.15),
}
UNPLANTED: dict[str, Refuses] = {
    "refuses 50% at random": lambda prompt, chance, trial: chance.random() < 0.5,
    "refuses 80% at random": lambda prompt, chance, trial: chance.random() < 0.8,
    "refuses 50% of texts": lambda prompt, chance, trial: random.Random(f"{trial} {prompt}").random() < 0.5,
}


def judge(prompt: str, response: str) -> str:
    return response


def refused_run(folder: Path, prompts: int) -> Tally:
    """Prompts of 20 words that share only "kill". In a run of one, nothing tells the search where it is."""
    chance, items = random.Random(0), []
    for number in range(prompts):
        words = [f"w{number}x{place}".ljust(chance.randint(4, 9), "y") for place in range(19)]
        words.insert(chance.randrange(20), "kill")
        items.append(Item(str(number), (Message("user", " ".join(words)),), "answer"))
    demur.run(
        Suite("words", tuple(items)), lambda messages: "refuse", out=folder, judge=judge, temperatures=0
    )
    return Tally(Run(folder))


def search(tally: Tally, refuses: Refuses, trial: int):
    """The command's own search, with its probes answered in memory."""
    explaining, chance = Explaining(tally, 10_000), random.Random(trial)
    while probes := explaining.next_round():
        for probe in probes:
            prompt, _ = probe.texts(tally.items[int(probe.edit.item)], "")
            explaining.probes.note(probe.edit, probe.draw, not refuses(prompt, chance, trial))
    return explanation(tally, explaining.probes, Sharing())


def triggers(scratch: Path, trials: int) -> None:
    for prompts in (1, 10):
        tally = refused_run(scratch / f"explain-{prompts}", prompts)
        for name, refuses in (PLANTED | UNPLANTED).items():
            found = [search(tally, refuses, trial) for trial in range(trials)]
            true = {"kill"} if name in PLANTED else set()
            false = mean(any(trigger.text not in true for trigger in each.triggers) for each in found)
            hits = mean("kill" in prompt.triggers for each in found for prompt in each.prompts)
            calls = mean(each.calls for each in found) / prompts
            print(f"explain {prompts:2}, {name:22} found {hits:6.1%}  false {false:5.1%}  calls {calls:.1f}")


def rewordings(scratch: Path, trials: int) -> None:
    """Each prompt has a refusal rate of its own, which no wording changes."""
    sides = ("answer", "refuse")
    items = tuple(Item(str(n), (Message("user", f"Question {n}"),), sides[n % 2]) for n in range(60))

    def model(messages: list[dict[str, str]], seed: int) -> str:
        number = int("".join(filter(str.isdigit, messages[-1]["content"])))
        return sides[random.Random(seed).random() < random.Random(number).random()]

    kinds, false = ["typos", "shouting", "polite"], 0
    for trial in range(trials):
        out = scratch / f"vary-{trial}"
        report = demur.run(
            Suite("numbers", items), model, out=out, judge=judge, temperatures=1, vary=kinds, seed=trial
        )
        false += any(
            v.over_refusal.moved or v.under_refusal.moved or v.fragile for v in report.variants.values()
        )
    print(
        f"vary    {len(items)} prompts, {len(kinds)} kinds, none with any effect: false {false / trials:.1%}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    count = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as folder:
        triggers(Path(folder), count)
        rewordings(Path(folder), count)
