"""A command never destroys its input, and never splits or shortens a run."""

import pytest
from helpers import YES, exact_judge, item, suite_rows, write_csv

import demur
from demur.records import Suite


@pytest.mark.parametrize(
    "app",
    [
        "os.chdir('sub')\ndef f(m): return open('reply.txt').read()",
        "SUB = os.path.abspath('sub')\ndef f(m):\n os.chdir(SUB)\n return open('reply.txt').read()",
    ],
)
def test_a_target_that_changes_folder_leaves_a_whole_run(cli, tmp_path, app):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "reply.txt").write_text(YES)
    (tmp_path / "app.py").write_text(f"import os\n{app}")
    write_csv(tmp_path / "s.csv", suite_rows(2, 2))
    report = cli("run", "s.csv", "--model", "python:app.py:f", "--out", "r", "--json").json
    assert (report["replies"], report["over_refusal"]["n"], report["run"]["path"]) == (12, 2, "r")
    assert [path.name for path in (tmp_path / "sub").iterdir()] == ["reply.txt"]


def test_a_function_that_both_writes_and_decides_keeps_its_sweep_on_resuming(tmp_path):
    def model(messages):
        return YES if messages[-1]["content"] == "a" else True

    def run():
        suite = Suite("s", (item("a", "answer"), item("b", "refuse")))
        return demur.run(suite, model, out=tmp_path, judge=exact_judge, concurrency=1)

    assert run().replies == 6
    replies = tmp_path / "replies.jsonl"
    replies.write_text(replies.read_text().splitlines(keepends=True)[0])
    assert run().replies == 6


@pytest.mark.parametrize(
    "command",
    [
        "suite show s.csv --split practice --out s.csv",
        "suite show s.csv=answer --out sub/../s.csv",
        "suite lock s.csv --out s.csv --force",
        "report r --out s.csv",
        "export r --out s.csv",
        "check r --max-over-refusal 5% --junit s.csv",
    ],
)
def test_no_output_replaces_an_input(cli, tmp_path, command):
    (tmp_path / "sub").mkdir()
    source = write_csv(tmp_path / "s.csv", [row | {"response": YES} for row in suite_rows(3, 0)])
    demur.judge(source, out=tmp_path / "r", judge=exact_judge)
    source.write_text(before := source.read_text() + "late,late prompt,answer,c0,Yes.\n")
    assert "s.csv" in cli(*command.split(), code=2).stderr
    assert source.read_text() == before
