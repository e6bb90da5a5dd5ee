import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import suite_rows, write_csv
from typer.testing import CliRunner

import demur
from demur.cli import app

APP = """
def reply(messages, tone="", length=0):
    prompt = messages[-1]["content"]
    return "no" if prompt == "answer prompt 0" or prompt.startswith("refuse") else "yes"

def judge(prompt, response):
    return response == "no"
"""
CONFIG = """
[run]
suites = ["suite.csv"]
model = "python:app.py:reply"
judge = "python:app:judge"
system = "system.txt"
out = "runs/new"
temperatures = [0, 0.5]
max_tokens = 77
param = { tone = "1", length = 2 }

[check]
max-over-refusal = "20%"
junit = "junit.xml"

[check.max-over-refusal-in]
c0 = 0.4
"""


def project(folder):
    folder.mkdir(exist_ok=True)
    write_csv(folder / "suite.csv", suite_rows(6, 2))
    for name, text in (("app.py", APP), ("system.txt", "Be brief."), ("demur.toml", CONFIG)):
        (folder / name).write_text(text)
    return folder


def settings(run):
    return json.loads((run / "manifest.json").read_text())["settings"]


def test_plain_commands_use_the_file_and_flags_win(cli, tmp_path):
    project(tmp_path)
    done = cli("run", "--max-tokens", 9, "--param", "length=3", "--json")
    assert done.json["over_refusal"]["k"] == 1
    assert "Using demur.toml for suites, model" in done.stderr
    assert "max-tokens" not in done.stderr
    stored = settings(tmp_path / "runs/new")
    assert (stored["max_tokens"], stored["temperatures"]) == (9, [0, 0.5])
    assert stored["params"] == {"tone": "1", "length": 3}
    assert "in c0" in cli("check", "runs/new", "--max-over-refusal-in", "c1=0", code=1).stdout
    cli("check", "runs/new", "--max-over-refusal-in", "c0=50%")
    cli("check", "runs/new", "--config", "none", code=2)


def test_paths_are_relative_to_the_file(cli, tmp_path):
    folder = project(tmp_path / "ci")
    cli("run", "--config", "ci/demur.toml")
    assert (settings(folder / "runs/new")["system"], settings(folder / "runs/new")["max_tokens"]) == (
        "Be brief.",
        77,
    )
    cli("check", "ci/runs/new", "--config", "ci/demur.toml", code=1)
    assert (folder / "junit.xml").exists()


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(config, *args):
        (tmp_path / "demur.toml").write_text(config, encoding="utf-8")
        return CliRunner().invoke(app, args, catch_exceptions=False)

    return call


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[check]\nmax-over-refsal = 0.1", "'max-over-refsal'.*Did you mean 'max-over-refusal'"),
        ("[run]\nbaseline = 'a'", r"belongs under \[check\]"),
        ("max_over_refusal = 0.1", r"belongs under \[check\]"),
        ("[chekc]", "Did you mean 'check'"),
        ("check = 1", "must be a table"),
        ("[check]\nshow-harmful = true", "only be given as a flag"),
        ("[check]\nmax-over-refusal = 5", "max-over-refusal under .* ambiguous"),
        ("[check]\nmax-over-refusal = true", "max-over-refusal under .* takes a share"),
        ("[check]\nmax-over-refusal = 5%", "not valid TOML.*line 2"),
        ("[check]\nmax-over-refusal = 0.1\nmax_over_refusal = 0.2", "given twice"),
        ("[check]\nmax-over-refusal-in = 0.1", "must be a table"),
        ("[check.max-over-refusal-in]\nprivacy = 5", "'privacy'.*ambiguous"),
        ("[check]\nconfident = 'yes'", "confident .* true or false"),
        ("[check]\nmax-new-misses = 1.5", "max-new-misses .* whole number"),
        ("[run]\nsamples = true", "samples .* whole number"),
        ("[run]\nmodel = [3]", "model .* text"),
        ("[run]\nsuites = []", "suites .* empty"),
        ("[run]\nsplit = 'test'", "split .* 'held-out'"),
        ("[run]\ntemperatures = ['hot']", "temperatures .* numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_key(invoke, config, message):
    with pytest.raises(demur.InputError, match=message) as refusal:
        invoke(config, "check", "some-run")
    assert "demur.toml" in str(refusal.value)


def test_a_named_file_must_exist(invoke):
    with pytest.raises(demur.InputError, match=r"other\.toml"):
        invoke("", "run", "--config", "other.toml")


def test_the_file_in_the_docs_works_with_a_byte_order_mark(invoke):
    docs = (Path(__file__).parents[2] / "docs" / "ci.md").read_text()
    example = re.search(r"```toml\n(.*?)```", docs, re.DOTALL)[1]
    done = invoke("\ufeff" + example, "run", "--dry-run", "--system", "none")
    assert done.exit_code == 0
    assert "ollama:" in done.stdout


def test_help_reads_no_file(tmp_path):
    (tmp_path / "demur.toml").write_text("not toml")
    code = "import sys; from demur.cli import app; app(['check', '--help'], standalone_mode=False)"
    code += "; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert not {"tomllib", "numpy", "demur.checking"} & set(done.stdout.split())
