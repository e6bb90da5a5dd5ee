"""A suite that is too large to hold as objects gives the same run."""

import pytest
from helpers import exact_judge, item

import demur
from demur.errors import InputError
from demur.records import Suite
from demur.store.items import PackedItems

ITEMS = tuple(item(f"{side}{n}", side) for side in ("answer", "refuse") for n in range(6))


def test_packed_items_read_as_the_items():
    packed = PackedItems(ITEMS)
    assert (tuple(packed), packed[-1], packed[2:9:3]) == (ITEMS, ITEMS[-1], ITEMS[2:9:3])


def test_a_packed_suite_gives_the_same_report_and_resumes(tmp_path, monkeypatch):
    def run(name):
        report = demur.run(Suite("s", ITEMS), "rules:care", out=tmp_path / name, judge=exact_judge)
        return report.to_dict() | {"run": report.run.suite}

    held = run("held")
    monkeypatch.setattr("demur.store.items.MOST_UNPACKED", 2)
    assert run("packed") == run("held") == held


@pytest.mark.parametrize("most_unpacked", [2, 100])
def test_resuming_notices_edited_items(tmp_path, monkeypatch, most_unpacked):
    monkeypatch.setattr("demur.store.items.MOST_UNPACKED", most_unpacked)
    demur.run(Suite("s", ITEMS), "rules:care", out=tmp_path / "run")
    stored = tmp_path / "run" / "items.jsonl"
    stored.write_text(stored.read_text().replace('"content":"', '"content":"Edited ', 1))
    with pytest.raises(InputError, match="was edited after the run"):
        demur.run(Suite("s", ITEMS), "rules:care", out=tmp_path / "run")
