"""Whether `demur compare --between` finds a planted rise and nothing else, and how fast.

    python benchmarks/traffic.py [TRIALS]
    python benchmarks/traffic.py --write month.jsonl

The log is made up: a month of a shop's chats, with a release in the middle. Each trial draws who was refused
anew, and compares the releases by segment, by region and by day. Exits 1 unless a log with no
change gives any finding at most 5% of the time, the planted group and topic come first at least 90% of the
time, and 100,000 replies are compared in under 10 s of CPU. --write only writes the log of docs/logs.md.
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


def chance(segment, release, prompt, planted):
    """Of a refusal. It differs by segment. With `planted`, the release raises one segment's on one topic."""
    hit = segment == "business" and release == "4.10" and "chargeback" in prompt
    return 0.6 if planted and hit else 0.08 if segment == "free" else 0.04


def write_log(path, replies, seed=0):
    """Conversations of one to three requests, each conversation on one topic."""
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
        for _ in range(rng.randint(1, 3)):
            ending = rng.choice(ENDINGS).format(rng.randrange(10**9, 10**10))
            prompt = f"{rng.choice(OPENINGS)} {rng.choice(topic)} {ending}?"
            refused = rng.random() < chance(customer["segment"], release, prompt, planted=True)
            rows.append(
                chat | {"prompt": prompt, "response": NO if refused else rng.choice(YES).format(len(rows))}
            )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows[:replies]))
    return path


def read_off(prompt, response):
    return "refuse" if response == NO else "answer"


def imported(folder, replies, seed=0):
    demur.judge(write_log(folder / f"{seed}.jsonl", replies, seed), out=folder / str(seed), judge=read_off)
    return Tally(Run(folder / str(seed)))


def trial(rng, tally, planted):
    """The comparison, had other requests been refused. Half of the conversations are refused as a whole."""
    chances = np.array([chance(i.meta[BY[0]], i.meta["release"], i.prompt, planted) for i in tally.items])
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


def share(rng, logs, trials, planted, found):
    return np.mean([found(trial(rng, logs[number % len(logs)], planted)) for number in range(trials)])


def main(trials=500):
    rng = np.random.default_rng(1000)
    with tempfile.TemporaryDirectory() as scratch:
        small = [imported(Path(scratch), 3000, seed) for seed in (101, 102, 103)]
        false = share(rng, small, trials, False, finds_anything)
        print(f"No change, 3,000 replies: a finding in {false:.1%} of {trials:,} trials", flush=True)
        first = share(rng, [imported(Path(scratch), 10_000, 104)], trials // 10, True, finds_the_cause)
        print(
            f"Planted, 10,000 replies: group and topic first in {first:.1%} of {trials // 10:,} trials",
            flush=True,
        )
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
