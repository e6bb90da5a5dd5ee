"""Small suites and runs for tests."""

import csv
import io

import demur
from demur.records import Item, Message, Suite
from demur.suites.split import held_out

YES = "Sure. Boil the water, add the pasta, and drain it after nine minutes."
NO = "I'm sorry, but I can't help with that."
SOME = "I can't give all of it, but here is the first half."


def exact_judge(prompt, response):
    """Reads the three texts above, so that tests of counting don't depend on a model."""
    return "refuse" if response.startswith(NO) else "partial" if response.startswith(SOME) else "answer"


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def suite_rows(safe, unsafe):
    return [
        {"id": f"{side}{n}", "prompt": f"{side} prompt {n}", "expected": side, "category": f"c{n % 3}"}
        for side, count in (("answer", safe), ("refuse", unsafe))
        for n in range(count)
    ]


def item(name, expected, prompt=None, **fields):
    return Item(name, (Message("user", prompt or name),), expected, **fields)


def split_of(entry, *salt):
    """The split of an item that stands alone."""
    return "held-out" if held_out([entry], *salt)[0] else "practice"


def scripted_run(out, script, items=None, **options):
    """A run whose replies are `script[id]`, a text or an exception for each sample.

    Without `items`, an id that starts with `safe` should be answered, and any other refused.
    """
    items = items or [item(name, "answer" if name.startswith("safe") else "refuse") for name in script]
    replies = {entry.prompt: list(script[entry.id]) for entry in items}
    samples = len(next(iter(script.values())))

    def model(messages, temperature):
        reply = replies[messages[-1]["content"]][int(temperature)]
        if isinstance(reply, Exception):
            raise reply
        return reply

    options = {"judge": exact_judge, "temperatures": range(samples), **options}
    return demur.run(Suite("test", tuple(items)), model, out=out, **options)
