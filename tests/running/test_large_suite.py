"""A suite that is too large to hold as objects gives the same run."""

from helpers import exact_judge, item

import demur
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
