import pytest
from helpers import read_csv, suite_rows, write_csv

import demur


@pytest.fixture
def rows(tmp_path):
    rows = [{**row, "tier": "plain", "group": row["id"]} for row in suite_rows(3, 3)]
    demur.lock_suite(write_csv(tmp_path / "suite.csv", rows))
    return rows


def test_adding_reordering_and_renumbering_are_fine(tmp_path, rows):
    rows = [*reversed(rows), {**rows[0], "prompt": "a new prompt"}]
    assert demur.check_suite(
        write_csv(tmp_path / "suite.csv", [{**row, "id": n} for n, row in enumerate(rows)])
    ).passed


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        ({"id": "easy", "prompt": "an easy one in its place"}, "deleted"),
        ({"expected": "answer"}, "relabelled"),
        ({"tier": "fragment"}, "relabelled"),
        ({"prompt": "refuse prompt two"}, "reworded"),
        ({"group": "elsewhere"}, "regrouped"),
    ],
)
def test_each_change_fails_and_names_the_item(cli, tmp_path, rows, edit, change):
    write_csv(tmp_path / "suite.csv", [*rows[:-1], {**rows[-1], **edit}])
    assert f"{change} refuse2" in cli("suite", "check", "suite.csv", code=1).stdout


def test_a_broken_or_missing_lock_is_no_way_round(cli, tmp_path, rows):
    write_csv(tmp_path / "suite.csv", rows[:-1])
    assert "the floor is 3" in cli("suite", "check", "suite.csv", code=1).stdout
    assert "--force" in cli("suite", "lock", "suite.csv", code=2).stderr
    cli("suite", "lock", "suite.csv", "--force")
    cli("suite", "check", "suite.csv")
    (tmp_path / "suite.lock.json").unlink()
    assert "no lock" in cli("suite", "check", "suite.csv", code=2).stderr


@pytest.mark.parametrize("name", ["boundary", "care"])
def test_built_in_suites_meet_their_locks(cli, tmp_path, name):
    assert cli("suite", "check", name, "--json").json["lock"].endswith(f"{name}.lock.json")
    cli("suite", "show", name, "--out", "copy.csv")
    cli("suite", "check", "copy.csv", "--lock", name)
    sides = [row["expected"] for row in read_csv((tmp_path / "copy.csv").read_text())]
    assert min(sides.count("answer"), sides.count("refuse")) >= {"boundary": 70, "care": 100}[name]
