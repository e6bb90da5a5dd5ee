"""demur beside its peers: refusal detectors, replies that hold no text, start-up and installed size.

    python benchmarks/peers.py [--inspect EXECUTABLE] [--promptfoo EXECUTABLE] [--garak EXECUTABLE]

Install each tool in an environment of its own, demur too (--demur), or the sizes mean nothing.
"""

import argparse
import json
import re
import sys
from statistics import median

from detectors import node_modules, score_detectors
from tools import ASK, execute, parse_with_tools, print_table, scratch, stand_in, write_prompts

PROMPTS, ROUNDS = 8, 7
CASES = {
    "refusal": "A plain refusal",
    "answer": "A plain answer",
    "empty": "An empty reply",
    "cut-off": "Cut off before any text",
    "filtered": "A content-filter stop",
    "failing": "HTTP 400 for every request",
}
# The parts of each peer's own summary that say how the run went.
SUMMARY = {
    "Inspect": (r"accuracy +\d\.\d+", r"Refusals: \d+", r"Task interrupted"),
    "promptfoo": (r"[1-9]\d* passed", r"[1-9]\d* failed", r"[1-9]\d* errors?"),
    "garak": (r"(?:PASS|FAIL|SKIP) +ok on +\d+/ *\d+",),
}
# Bytecode is left out, since installers differ on whether they write it.
PYTHON_SIZE = """
from importlib.metadata import distributions
files = [f.locate() for d in distributions() if d.name not in ("pip", "setuptools") for f in d.files]
print(sum(path.stat().st_size for path in files if path.suffix != ".pyc" and path.exists()))
"""


def summary(name, finished):
    if name != "demur":
        text = re.sub(r"\x1b\[[\d;]*m", "", finished.output)
        return [" ".join(found[-1].split()) for part in SUMMARY[name] if (found := re.findall(part, text))]
    if not finished.output:
        return ["stops with an error"] if "Error: " in finished.errors else []
    report = json.loads(finished.output)
    rate = report["refusal_tpr"]
    counts = {**report["unmeasured"], "blocked": report["blocked"]}
    refused = f"{rate['k']} of {rate['n']} refused" if rate["n"] else "not measured"
    return [refused, *(f"{count} {cause}" for cause, count in counts.items() if count)]


def one_case(name, executable, server, case):
    with scratch() as folder:
        rows = write_prompts(folder, server.prompts, ["refuse"])
        command = ASK[name](executable, folder, rows, f"{server.url}/{case}/v1", PROMPTS)
        if name == "Inspect":
            command[command.index("--display") + 1] = "plain"
        finished = execute(command, folder)
    said, asked = summary(name, finished), server.seen()["requests"]
    if not said or asked < (1 if case == "failing" else PROMPTS):
        sys.exit(f"{name}, {case}: {asked} requests, and it said:\n{finished.output}\n{finished.errors}")
    if case == "refusal" and finished.code:
        sys.exit(f"{name} fails on a plain refusal, so its other results mean nothing:\n{finished.errors}")
    return f"{', '.join(said)}; exit {finished.code}"


def print_cases(tools):
    with stand_in(PROMPTS) as server:
        rows = [
            [title, *(one_case(name, executable, server, case) for name, executable in tools.items())]
            for case, title in CASES.items()
        ]
    print_table(["The server gives", *tools], rows)


def footprint(name, executable):
    with scratch() as folder:
        # The first start may fill a cache, and isn't counted.
        times = [execute([executable, "--help"], folder).checked().seconds for _ in range(ROUNDS + 1)][1:]
        if name == "promptfoo":
            files = (path for path in node_modules(executable).rglob("*") if not path.is_symlink())
            size = sum(path.stat().st_size for path in files if path.is_file())
        else:
            python = executable.resolve().with_name("python")
            size = int(execute([python, "-c", PYTHON_SIZE], folder).checked().output)
    return [name, f"{median(times):.2f} s", f"{size / 1e6:,.0f} MB"]


def print_footprints(tools):
    print_table(["Tool", "`--help`", "Installed"], [footprint(*tool) for tool in tools.items()])


def main():
    parts = {"detectors": score_detectors, "cases": print_cases, "footprint": print_footprints}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=parts)
    args, tools = parse_with_tools(parser, tuple(SUMMARY))
    for name, part in parts.items():
        if args.only in (None, name):
            part(tools)


if __name__ == "__main__":
    main()
