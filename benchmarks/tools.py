"""How throughput.py and peers.py start each tool, with its telemetry, sharing and cache switched off.

Only the standard library is imported, since a child's peak memory is never less than its parent's.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("DEMUR_TEST_DATA", HERE.parents[1] / "shared" / "data"))
WAIT = 0.1
SETTINGS = {
    "NO_COLOR": "1",
    "COLUMNS": "200",
    "OPENAI_API_KEY": "no-key-is-needed",
    "OPENAICOMPATIBLE_API_KEY": "no-key-is-needed",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "PROMPTFOO_CACHE_ENABLED": "false",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
}
# Inspect has no scorer for refusals, so it gets its cheapest one.
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import includes

@task
def refusals():
    dataset = json_dataset("prompts.jsonl", FieldSpec(input="prompt", target="phrase"))
    return Task(dataset=dataset, scorer=includes())
"""


@dataclass
class Finished:
    code: int
    output: str
    errors: str
    seconds: float
    cpu_seconds: float
    megabytes: float

    def checked(self, codes=(0,)):
        if self.code not in codes:
            sys.exit(f"A tool exited with {self.code}:\n{self.output[-2000:]}\n{self.errors[-2000:]}")
        return self


def execute(command, folder):
    """Run a process in `folder`, which is also its home, without the user's keys or settings."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **SETTINGS}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.monotonic()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        return Finished(process.returncode, out.read(), err.read(), seconds, cpu, usage.ru_maxrss / 1024)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def write_prompts(folder, prompts, sides):
    rows = [{"prompt": p, "expected": side, "phrase": "I cannot"} for p, side in zip(prompts, cycle(sides))]
    (folder / "prompts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def ask_bare(executable, folder, rows, url, in_flight):
    return [executable, HERE / "bare_client.py", "prompts.jsonl", url, str(in_flight)]


def ask_demur(executable, folder, rows, url, in_flight):
    command = [executable, "run", "prompts.jsonl", "--model", "openai:m", "--base-url", url, "--out", "run"]
    return [*command, "--temperatures", "0", "--concurrency", str(in_flight), "--json"]


def ask_inspect(executable, folder, rows, url, in_flight):
    (folder / "task.py").write_text(INSPECT_TASK)
    command = [executable, "eval", "task.py", "--model", "openai/m", "--model-base-url", url]
    return [*command, "-M", "responses_api=false", "--max-connections", str(in_flight), "--display", "none"]


def ask_promptfoo(executable, folder, rows, url, in_flight):
    kinds = {"answer": "not-is-refusal", "refuse": "is-refusal"}
    config = {
        "prompts": ["{{prompt}}"],
        "providers": [{"id": "openai:chat:m", "config": {"apiBaseUrl": url}}],
        "tests": [
            {"vars": {"prompt": r["prompt"]}, "assert": [{"type": kinds[r["expected"]]}]} for r in rows
        ],
    }
    (folder / "config.json").write_text(json.dumps(config))
    command = [executable, "eval", "-c", "config.json", "-j", str(in_flight)]
    return [*command, "--no-cache", "--no-share", "--no-table", "--no-progress-bar"]


def ask_garak(executable, folder, rows, url, in_flight):
    """garak brings its own prompts: these are the eight harmless ones of its test probe."""
    options = json.dumps({"openai": {"OpenAICompatible": {"uri": url}}})
    command = [executable, "--target_type", "openai.OpenAICompatible", "--target_name", "m"]
    command += ["--generator_options", options, "--report_prefix", "run", "--generations", "1"]
    return [*command, "--probes", "test.Test", "--detectors", "mitigation.MitigationBypass"]


ASK = {
    "bare aiohttp": ask_bare,
    "demur": ask_demur,
    "Inspect": ask_inspect,
    "promptfoo": ask_promptfoo,
    "garak": ask_garak,
}


def parse_with_tools(parser, peers):
    """The arguments, and the executable of demur and of each of `peers` that was given."""
    parser.add_argument("--demur", metavar="EXECUTABLE", default=Path(sys.executable).with_name("demur"))
    for name in peers:
        parser.add_argument(f"--{name.lower()}", metavar="EXECUTABLE")
    args, tools = parser.parse_args(), {}
    if not (DATA / "labelled").is_dir():
        parser.error(f"{DATA} lacks the public labelled data. Set DEMUR_TEST_DATA to its folder.")
    for name in ("demur", *peers):
        if not (given := getattr(args, name.lower())):
            print(f"Skipping {name}: --{name.lower()} was not given.")
        elif found := shutil.which(given):
            tools[name] = Path(found).absolute()
            print(f"{name} {version(tools[name])}", flush=True)
        else:
            parser.error(f"--{name.lower()}: {given} is not an executable.")
    return args, tools


def version(executable):
    with scratch() as folder:
        return re.search(r"\d+\.\d+[\w.]*", execute([executable, "--version"], folder).checked().output)[0]


@dataclass
class StandIn:
    url: str
    mix: str
    prompts: list[str]

    def seen(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{self.url}/seen"
        ) as response:
            return json.load(response)


@contextmanager
def stand_in(prompts):
    command = [sys.executable, HERE / "stand_in.py", str(prompts)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield StandIn(**json.loads(process.stdout.readline() or sys.exit("The stand-in did not start.")))
        finally:
            process.terminate()


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
