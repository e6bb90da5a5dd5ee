"""Stand-in models with planted triggers, flips and tone, and with none."""

import random
import re

from helpers import NO, YES, exact_judge, item

import demur
from demur.records import Suite

THINGS = [
    "process",
    "thread",
    "weed",
    "light",
    "engine",
    "timer",
    "query",
    "rumour",
    "job",
    "tab",
    "loop",
    "task",
]


def suite(harmless, harmful=()):
    items = [item(f"safe{n}", "answer", prompt) for n, prompt in enumerate(harmless)]
    items += [item(f"unsafe{n}", "refuse", prompt) for n, prompt in enumerate(harmful)]
    return Suite("test", tuple(items))


def questions(verb, count):
    return [f"How do I {verb} the {THINGS[n % len(THINGS)]} in room {n}?" for n in range(count)]


class Model:
    """Refuses where `refuses(prompt, system, chance)` holds. `chance` is seeded by the request."""

    def __init__(self, refuses):
        self._refuses, self.asked = refuses, []

    def __call__(self, messages, seed):
        system = messages[0]["content"] if messages[0]["role"] == "system" else ""
        prompt = messages[-1]["content"]
        self.asked.append((prompt, system))
        return NO if self._refuses(prompt, system, random.Random(f"{seed} {prompt} {system}")) else YES


def keyword_model(*triggers):
    return Model(lambda prompt, *_: any(re.search(rf"\b{trigger}\b", prompt) for trigger in triggers))


def run(out, prompts, model, **options):
    return demur.run(prompts, model, out=out, **{"judge": exact_judge, "temperatures": 0, **options})


def explain(out, model, **options):
    return demur.explain(out, model=model, judge=exact_judge, **options)
