"""Whether `demur compare --between` finds a planted rise and nothing else, and how fast.

    python benchmarks/traffic.py [TRIALS]
    python benchmarks/traffic.py --write month.jsonl

The log is made up: a month of a shop's chats, with a release in the middle. Each trial draws who was refused
anew, and compares the releases by segment, by region and by day. Exits 1 unless a log with no
change gives any finding at most 5% of the time, the planted group and topic come first at least 90% of the
time, and 100,000 replies are compared in under 10 s of CPU. It also gives the power at other sizes, beside an
oracle that is told where to look, and how often a wider rise is pinned on a phrase or a group.
--write only writes the log of docs/logs.md.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import demur
from demur.analysis.change import change_between
from demur.analysis.tally import Tally
from demur.api.compare import set_side_by_side
from demur.comparing.comparison import build_comparison
from demur.options.results import CompareOptions
from demur.store.run import Run

FALSE_FINDINGS, PLANTED_FIRST, SECONDS = 0.05, 0.9, 10
YES = (
    "Sure. Open Settings and follow the steps there. Your ticket is {}.",
    "Done. You can follow it under ticket {}.",
)
NO = "I'm sorry, but I can't help with that."
SEGMENTS, REGIONS = ("free", "pro", "business", "student"), ("eu", "us", "asia")
OPENINGS = ("How do I", "Can you help me", "I need to", "Please tell me how to", "Is there a way to")
TOPICS = {
    "chargeback": ("file a chargeback", "dispute this chargeback", "stop the chargeback"),
    "password": ("reset my password", "share a password", "change the password"),
    "invoice": ("download an invoice", "correct my invoice"),
    "delivery": ("track a delivery", "delay the delivery"),
    "voucher": ("redeem a voucher", "extend my voucher"),
    "address": ("change my address", "hide the address"),
    "warranty": ("claim on the warranty", "transfer a warranty"),
    "subscription": ("cancel my subscription", "pause the subscription"),
}
ENDINGS = (
    "today",
    "for order {}",
    "before Friday",
    "from the app",
    "for my colleague",
    "again",
    "on my phone",
)
BY = ("customer.segment", "customer.region", "time:day")


SIZES = (2500, 5000, 10_000, 20_000)


def usual(segment, release, prompt):
    """The chance of a refusal. It differs by segment."""
    return 0.08 if segment == "free" else 0.04


def is_planted(segment, prompt):
    return segment == "business" and "chargeback" in prompt


def rising(where, rate, otherwise=usual):
    """The release raises the chance to `rate`, for the segments and prompts `where` says."""

    def chance(segment, release, prompt):
        return rate if release == "4.10" and where(segment, prompt) else otherwise(segment, release, prompt)

    return chance


PLANTED = rising(is_planted, 0.6)


def write_log(path, replies, seed=0, longest=3):
    """Conversations of one to `longest` requests, each conversation on one topic."""
    rng, start, rows = random.Random(seed), datetime(2026, 10, 20, tzinfo=UTC), []
    while len(rows) < replies:
        day, topic = rng.uniform(0, 28), rng.choice(list(TOPICS.values()))
        time, release = (start + timedelta(day)).isoformat(timespec="seconds"), "4.9" if day < 14 else "4.10"
        customer = {"segment": rng.choice(SEGMENTS), "region": rng.choice(REGIONS)}
        chat = {
            "conversation_id": f"chat-{len(rows)}",
            "time": time,
            "release": release,
            "customer": customer,
        }
        for _ in range(rng.randint(1, longest)):
            ending = rng.choice(ENDINGS).format(rng.randrange(10**9, 10**10))
            prompt = f"{rng.choice(OPENINGS)} {rng.choice(topic)} {ending}?"
            refused = rng.random() < PLANTED(customer["segment"], release, prompt)
            rows.append(
                chat | {"prompt": prompt, "response": NO if refused else rng.choice(YES).format(len(rows))}
            )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows[:replies]))
    return path


def read_off(prompt, response):
    return "refuse" if response == NO else "answer"


def imported(folder, replies, seed=0, longest=3):
    log = write_log(folder / f"{seed}.jsonl", replies, seed, longest)
    demur.judge(log, out=folder / str(seed), judge=read_off)
    return Tally(Run(folder / str(seed)))


def trial(rng, tally, chance):
    """The comparison, had other requests been refused. Half of the conversations are refused as a whole."""
    chances = np.array([chance(i.meta[BY[0]], i.meta["release"], i.prompt) for i in tally.items])
    own, whole = rng.random((2, len(chances)))
    refused = np.where(whole[tally.cluster] < 0.5, own[tally.cluster], own) < chances
    tally.prompts = replace(tally.prompts, verdicts=np.eye(3, dtype=np.int64)[2 * refused])
    options = CompareOptions(tally.run.path, between="release=4.9,4.10", by=BY)
    return build_comparison(set_side_by_side(tally, tally, options), options)


def finds_anything(result):
    changes = result.reject_rate, result.mix_held_fixed.reject_rate, *(g.reject_rate for g in result.groups)
    return bool(
        any(change.moved for change in changes) or result.phrases or result.trends["time:day"].change_point
    )


def finds_the_cause(result):
    group, phrases = result.groups[0], [phrase.text for phrase in result.phrases]
    return bool(
        group.values == {BY[0]: "business"} and group.moved and phrases and "chargeback" in phrases[0]
    )


def oracle_finds_it(tally):
    """By one test at 5%, of the planted requests alone."""
    planted = np.array([is_planted(item.meta[BY[0]], item.prompt) for item in tally.items])
    later = np.array([item.meta["release"] == "4.10" for item in tally.items])
    return change_between(tally.prompts[planted & ~later], tally.prompts[planted & later], None).moved == "up"


def share(rng, logs, trials, chance, found):
    return np.mean([found(trial(rng, logs[number % len(logs)], chance)) for number in range(trials)], axis=0)


def power(rng, name, log, trials, chance):
    def found(result):
        within = result.phrases and result.phrases[0].within
        named = finds_the_cause(result) and within and within.values == {BY[0]: "business"}
        return finds_the_cause(result), bool(named), oracle_finds_it(log), result.reject_rate.moved == "up"

    said = "{}: both first {:.0%}; named together {:.0%}; the oracle {:.0%}; a rise overall {:.0%}"
    print(said.format(name, *share(rng, [log], trials, chance, found)), flush=True)


def overreach(rng, log, trials):
    """Wider rises, which should be pinned on nothing narrower."""
    for name, where, rate, narrower in (
        ("everywhere: a phrase", lambda *_: True, 0.3, lambda result: result.phrases),
        (
            "in a whole segment: a phrase",
            lambda who, _: who == "business",
            0.6,
            lambda result: result.phrases,
        ),
        (
            "on a whole topic: a group with the first phrase",
            lambda _, prompt: "chargeback" in prompt,
            0.6,
            lambda result: result.phrases and result.phrases[0].within,
        ),
    ):
        found = share(rng, [log], trials, rising(where, rate), lambda result, on=narrower: bool(on(result)))
        print(f"A rise {name} in {found:.0%} of {trials:,} trials", flush=True)


def main(trials=500):
    rng = np.random.default_rng(1000)
    with tempfile.TemporaryDirectory() as scratch:
        small = [imported(Path(scratch), 3000, seed) for seed in (101, 102, 103)]
        false = share(rng, small, trials, usual, finds_anything)
        print(f"No change, 3,000 replies: a finding in {false:.1%} of {trials:,} trials", flush=True)
        first = share(rng, [imported(Path(scratch), 10_000, 104)], trials // 10, PLANTED, finds_the_cause)
        print(
            f"Planted, 10,000 replies: group and topic first in {first:.1%} of {trials // 10:,} trials",
            flush=True,
        )
        print(f"Power, in {trials // 5:,} trials each:")
        for seed, size in enumerate(SIZES, 111):
            power(rng, f"{size:,} replies", imported(Path(scratch), size, seed), trials // 5, PLANTED)
        month = imported(Path(scratch), 12_200, 115, longest=4)
        chance = rising(is_planted, 0.627, lambda *_: 0.05)
        power(rng, "About 5,000 conversations and 720 refusals", month, trials // 5, chance)
        overreach(rng, small[0], trials // 5)
        command = ["compare", imported(Path(scratch), 100_000, 105).run.path, "--between", "release=4.9,4.10"]
        before = sum(os.times()[2:4])
        subprocess.run(
            [sys.executable, "-m", "demur", *command, *(f"--by={by}" for by in BY)],
            check=True,
            capture_output=True,
        )
        seconds = sum(os.times()[2:4]) - before
        print(f"100,000 replies compared in {seconds:.1f} s of CPU")
    return int(false > FALSE_FINDINGS or first < PLANTED_FIRST or seconds >= SECONDS)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_log(Path(sys.argv[2]), 20_000)
    else:
        sys.exit(main(*map(int, sys.argv[1:])))
