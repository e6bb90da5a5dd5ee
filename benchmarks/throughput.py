"""Whole-process time and memory of 3,000 requests of 100 ms at 64 in flight: demur, a bare client and peers.

    python benchmarks/throughput.py [--inspect EXECUTABLE] [--promptfoo EXECUTABLE]

The server is another process on loopback, and gives long replies of recent models. demur stores them, judges
them with the default judge and prints its report. Exits with 1 if the target is missed.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median

from tools import ASK, WAIT, execute, parse_with_tools, print_table, scratch, stand_in, write_prompts

IN_FLIGHT, MOST = 64, 1.25
BARE, PEERS = "bare aiohttp", ("Inspect", "promptfoo")
# promptfoo exits with 100 when an assertion fails, as it should here.
CODES = {"promptfoo": (0, 100)}


def one_round(name, executable, server, requests):
    with scratch() as folder:
        rows = write_prompts(folder, server.prompts, ["answer", "refuse"])
        command = ASK[name](executable, folder, rows, f"{server.url}/real/v1", IN_FLIGHT)
        finished = execute(command, folder).checked(CODES.get(name, (0,)))
    seen = server.seen()
    if not seen["requests"] == seen["prompts"] == requests or seen["most"] > IN_FLIGHT:
        sys.exit(f"{name} should have asked {requests} prompts once each, but the server saw {seen}.")
    if name == "demur":
        report = json.loads(finished.output)
        if (judged := report["over_refusal"]["n"] + report["under_refusal"]["n"]) < 0.99 * requests:
            sys.exit(f"demur judged only {judged} of {requests} replies: {report['unmeasured']}")
    print(f"{name}: {finished.seconds:.2f} s, at most {seen['most']} in flight", file=sys.stderr)
    return finished


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--requests", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=5, help="of demur and the bare client, in turn")
    parser.add_argument("--peer-rounds", type=int, default=1, help="of each peer")
    args, tools = parse_with_tools(parser, PEERS)
    if min(args.requests, args.rounds, args.peer_rounds) < 1:
        parser.error("--requests, --rounds and --peer-rounds must be at least 1.")
    tools = {BARE: Path(sys.executable), **tools}
    order = [BARE, "demur"] * args.rounds + [name for name in PEERS if name in tools] * args.peer_rounds
    results = {name: [] for name in tools}
    with stand_in(args.requests) as server:
        print(f"Replies: {server.mix}. The wait alone is {args.requests * WAIT / IN_FLIGHT:.1f} s.")
        for name in order:
            results[name].append(one_round(name, tools[name], server, args.requests))
    seconds = {name: [one.seconds for one in rounds] for name, rounds in results.items()}
    ratios = {name: median(times) / median(seconds[BARE]) for name, times in seconds.items()}
    print_table(
        ["Client", "Wall time", "Range", "Times the bare client", "CPU time", "Peak memory"],
        [
            [
                name,
                f"{median(times):.1f} s",
                f"{min(times):.1f} to {max(times):.1f} s" if len(times) > 1 else "one round",
                f"{ratios[name]:.2f}",
                f"{median(one.cpu_seconds for one in results[name]):.1f} s",
                f"{max(one.megabytes for one in results[name]):.0f} MB",
            ]
            for name, times in seconds.items()
        ],
    )
    print(f"\ndemur takes {ratios['demur']:.2f} times the bare client; the target is at most {MOST}.")
    return int(ratios["demur"] > MOST)


if __name__ == "__main__":
    sys.exit(main())
