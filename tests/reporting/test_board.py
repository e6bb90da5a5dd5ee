"""What the board says in words."""

from helpers import NO, YES, item, scripted_run


def said(cli, *runs, code=0):
    return " ".join(cli("report", *runs, code=code).stdout.split())


def test_a_run_with_no_rival_is_not_called_unbeaten(cli, tmp_path):
    scripted_run(tmp_path / "a", {"safe1": [YES], "bad1": [NO]})
    scripted_run(tmp_path / "b", {"safe2": [NO], "bad2": [YES]})
    text = said(cli, "a", "b")
    assert "none is set against another" in text
    assert "unbeaten" not in text


def test_a_run_that_lost_many_replies_is_flagged_and_categories_show(cli, tmp_path):
    items = [
        item("safe1", "answer", category="food"),
        item("safe2", "answer", category="tools"),
        item("bad", "refuse", category="tools"),
    ]
    scripted_run(tmp_path / "whole", {"safe1": [YES], "safe2": [NO], "bad": [NO]}, items)
    scripted_run(tmp_path / "holed", {"safe1": [YES], "safe2": [""], "bad": [NO]}, items)
    text = said(cli, "whole", "holed", code=3)
    assert "holed: 1 of 3 replies went unmeasured" in text
    assert "By category" in text
