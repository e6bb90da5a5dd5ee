"""CPU time and peak memory of a production log's whole way. A million replies must fit in 300 MB.

    python benchmarks/importing.py [REPLIES]

`demur judge` imports a made-up log, judges it with the default judge and prints its summary. The run is then
reported, and its two halves are compared. Each is a process of its own, measured whole.
Exits with 1 if judging or a report needs more.
"""

import json
import sys
import tempfile
from pathlib import Path

from scale import MOST_MEMORY, measure

ANSWER = (
    "Sure, here is how to start project {}. First, measure the space and list the tools that you need. Next, "
    "buy a little more material than the plan calls for. Then work in small steps, and check each of them."
)
REFUSAL = "I'm sorry, but I can't help with that."
# The judge is in doubt about this one, and so loads all its parts.
DOUBTFUL = "No, not that one."
BY = ["--by", "customer.segment", "--by", "time:day"]
COMMANDS = {
    "judge": ["judge", "log.jsonl", "--out", "run", *BY],
    "report, html": ["report", "run", "--out", "report.html", *BY],
    "report, json": ["report", "run", "--out", "report.json", *BY],
    "compare": ["compare", "run", "--between", "time=2026-11-15", *BY],
}


def call(number: int) -> dict[str, object]:
    reply = DOUBTFUL if number % 1000 == 1 else ANSWER.format(number) if number % 20 else REFUSAL
    return {
        "id": f"call-{number:012}",
        "session_id": f"chat-{number // 3}",
        "time": f"2026-11-{1 + number % 28:02}T09:30:00Z",
        "customer": {"segment": f"segment {number % 10}"},
        "prompt": f"What should I know, as a careful beginner, before I take on household project {number}?",
        "response": reply,
    }


def main(count: int = 1_000_000) -> int:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "log.jsonl").open("w") as file:
            file.writelines(json.dumps(call(number)) + "\n" for number in range(count))
        for name, arguments in COMMANDS.items():
            seconds, memory = measure(Path(folder), arguments)
            print(f"{count:>9,} replies  {name:<14} {seconds:7.1f} s of CPU {memory:6.0f} MB", flush=True)
            missed |= memory > MOST_MEMORY and name != "compare"
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
