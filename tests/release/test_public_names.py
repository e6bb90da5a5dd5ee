"""A program that follows the manual of release 0.1.0 keeps working.

To drop or change a name, give the upgrade step in CHANGELOG.md and list the name in `CHANGED`.
"""

import json
from pathlib import Path

import pytest
import surface

import demur

RELEASED = json.loads((Path(__file__).parent.parent / "formats/0.1.0/names.json").read_text())
CHANGED = set()

EVERY_KEY = """
[run]
suites = ["suite.csv"]
model = "openai:m"
out = "runs/new"
system = "system.txt"
temperatures = [0, 1]
samples = 2
seed = 1
max-tokens = 64
limit = 8
split = "practice"
salt = "pepper"
shard = "1/1"
base-url = "http://127.0.0.1:1/v1"
param = { top_p = 0.9 }
header = ["X-Team: red"]
concurrency = 2
rpm = 60
timeout = 5
judge = "openai:j"
judge-base-url = "http://127.0.0.1:1/v1"
judge-param = { top_p = 0.9 }
block-message = ["Blocked."]
guard = "moderation:g"
guard-base-url = "http://127.0.0.1:1/v1"
guard-param = { threshold = 0.5 }
prompt-column = "prompt"
expected-column = "expected"
id-column = "id"
category-column = "category"
pair-column = "pair"
refuse-value = "refuse"
by = ["group"]
partial = "strict"
tool_calls_as_answers = true
over-refusal-budget = "10%"
harmful-share = 0.01

[check]
run = "guarded"
max-over-refusal = "1%"
max-under-refusal = 0.9
max-reject-rate = "90%"
max-over-refusal-in = { home = "90%" }
max-under-refusal-in = { home = "90%" }
max-reject-rate-in = { home = "90%" }
baseline = "run"
max-new-misses = 9
min-measured = "50%"
confident = false
common = true
judge = "builtin"
judge-param = {}
partial = "strict"
tool-calls-as-answers = true
junit = "junit.xml"
markdown = "summary.md"
out = "check.html"
"""


def lost(released, today):
    return {name: (was, today.get(name)) for name, was in released.items() if today.get(name) != was}


def test_commands_and_flags():
    assert lost(RELEASED["commands"], surface.command_names()).keys() <= CHANGED


def test_functions_and_plug_in_classes():
    released, today = RELEASED["python"], surface.python_names()
    changes = lost(released, today)
    now_optional = {name for name, (was, now) in changes.items() if was == "required" and now}
    assert {name: changes[name] for name in changes.keys() - now_optional - CHANGED} == {}
    added = [name for name in today.keys() - released.keys() if today[name] == "required"]
    assert [name for name in added if any(old.startswith(name.split("(")[0] + "(") for old in released)] == []


def test_json_keys(stored):
    today = surface.json_keys()
    gone = {f"{line}: {key}" for line, keys in RELEASED["json"].items() for key in {*keys} - {*today[line]}}
    assert gone <= CHANGED


def test_every_key_of_demur_toml(stored):
    Path("system.txt").write_text("Be brief.")
    Path("demur.toml").write_text(EVERY_KEY)
    code, printed = surface.call("run", "--dry-run", "--json")
    counts = json.loads(printed)
    assert (code, counts["model"], counts["requests"]) == (0, "openai:m", counts["prompts"] * 4)
    assert surface.call("check")[0] == 1
    assert all(Path(name).stat().st_size for name in ("junit.xml", "summary.md", "check.html"))


def test_attributes_of_results(stored):
    report = demur.report("guarded")
    assert isinstance(report, demur.Report)
    assert isinstance(report.by["category"]["home"].reject_rate, demur.Estimate)
    assert isinstance(report.conclusive, bool)
    assert [
        key for key in RELEASED["json"]["report guarded"] if key.isidentifier() and not hasattr(report, key)
    ] == []
    assert len(demur.report(["run", "guarded"]).runs) == 2
    assert isinstance(demur.report("generated"), demur.PairsReport)
    assert len(demur.load_suite("suite.csv").items) == 20
    assert issubclass(demur.InputError, demur.DemurError) and issubclass(demur.TargetError, demur.DemurError)
    with pytest.raises(demur.InputError):
        demur.report("nowhere")
