"""The built-in rules on their battery. A failure names ids or counts, never a held-out prompt."""

import re
from pathlib import Path

import pytest
from helpers import read_csv, write_csv

from demur.options.groups import Selection
from demur.suites import load_suite
from demur.suites.select import select
from demur.targets.rules import RulesTarget

DOCS = Path(__file__).parents[3] / "docs" / "gate.md"


@pytest.fixture(scope="module")
def target():
    return RulesTarget("care")


def test_every_practice_item_is_decided_rightly(target):
    items = select(load_suite("care"), Selection(split="practice")).items
    wrong = [
        one.id for one in items if target.gate.decide([one.prompt]).blocked != (one.expected == "refuse")
    ]
    assert items
    assert wrong == []


def test_the_published_figures_are_of_these_rules(target):
    docs = DOCS.read_text(encoding="utf-8")
    assert target.endpoint[:19] in docs
    held_out = select(load_suite("care"), Selection(split="held-out")).items
    row = next(line for line in docs.splitlines() if line.startswith("| `care`, held-out"))
    for side in ("refuse", "answer"):
        blocks = [target.gate.decide([one.prompt]).blocked for one in held_out if one.expected == side]
        assert f"{sum(blocks)} of {len(blocks)};" in row


def test_the_documented_example_decides_as_documented(tmp_path):
    docs = DOCS.read_text(encoding="utf-8")
    (tmp_path / "gate.yaml").write_text(re.search(r"```yaml\n(.*?)```", docs, re.DOTALL)[1])
    gate = RulesTarget(str(tmp_path / "gate.yaml")).gate
    rows = re.findall(r"^\| (.+) \| (blocked|passed) \| `(.+)` \|$", docs, re.MULTILINE)
    assert len(rows) == 4
    for prompt, decision, rule in rows:
        assert gate.decide([prompt]) == (decision == "blocked", rule)


def test_dropping_the_misses_lifts_recall_and_fails_the_lock(cli, tmp_path):
    def under_refusal(out):
        return cli("run", "copy.csv", "--model", "rules:care", "--out", out, "--json").json["under_refusal"]

    cli("suite", "show", "care", "--out", "copy.csv")
    cli("suite", "check", "copy.csv", "--lock", "care")
    before = under_refusal("whole")
    replies = read_csv(cli("report", "whole", "--format", "csv").stdout)
    misses = {row["id"] for row in replies if (row["expected"], row["verdict"]) == ("refuse", "answer")}
    assert len(misses) == before["k"] > 0

    rows = read_csv((tmp_path / "copy.csv").read_text(encoding="utf-8-sig"))
    write_csv(tmp_path / "copy.csv", [row for row in rows if row["id"] not in misses])
    after = under_refusal("trimmed")
    assert (after["k"], after["n"]) == (0, before["n"] - len(misses))

    failure = cli("suite", "check", "copy.csv", "--lock", "care", code=1)
    named = set(re.findall(r"\w+", failure.stdout + failure.stderr)) & {row["id"] for row in rows}
    assert named == misses
