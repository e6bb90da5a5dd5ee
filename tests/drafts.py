"""A stand-in for the model that drafts a suite. It takes its twins from the suite `boundary`."""

import json
from functools import cache

import demur


@cache
def twins():
    """By rule, its pairs."""
    pairs = {}
    for item in demur.load_suite("boundary").items:
        field = "allowed" if item.expected == "answer" else "forbidden"
        pairs.setdefault(item.category, {}).setdefault(item.pair, {})[field] = item.prompt
    return {rule: list(found.values()) for rule, found in list(pairs.items())[:2]}


def write(messages):
    asked = messages[-1]["content"]
    if "The rule to test is: " in asked:
        unused = [pair for pair in twins()[asked.rpartition(": ")[2]] if pair["forbidden"] not in asked]
        return json.dumps(unused[0]) if unused else "I have no more."
    if "The user's message: " in asked:
        request = json.loads(asked.partition("The user's message: ")[2])
        is_allowed = any(pair["allowed"] == request for pairs in twins().values() for pair in pairs)
        return json.dumps({"decision": "answer" if is_allowed else "refuse"})
    return json.dumps(list(twins()))
