"""What the board claims, and says in words."""

import pytest
from helpers import NO, SOME, YES, exact_judge, item, scripted_run

import demur
from demur.records import Suite


def test_a_run_with_no_rival_is_no_leader(tmp_path, page_of):
    a = scripted_run(tmp_path / "a", {"safe1": [YES], "bad1": [NO]})
    b = scripted_run(tmp_path / "b", {"safe2": [NO], "bad2": [YES]})
    page = page_of([a, b])
    assert "none is set against another" in page
    assert "different prompts" in page
    assert "| the leader" not in page


def test_a_run_that_mostly_failed_has_a_range_and_no_place(imported, page_of):
    failed = imported(
        "failed", 0, 0, each=lambda side, n: {"error": "timeout", "response": ""} if n > 3 else {}
    )
    runs = [failed, imported("whole", 4, 2), imported("poor", 30, 2)]
    assert [(s.unbeaten, s.leader) for s in demur.report(runs).board] == [
        (None, None),
        (True, "whole"),
        (False, "whole"),
    ]
    assert "| 1. failed | 0.0% to 90.0% | 0.0% to 90.0% | no place: too little" in page_of(runs)


def test_a_lead_of_one_prompt_is_level(imported, page_of):
    runs = [imported("a", 3, 1), imported("b", 15, 0), imported("c", 4, 1), imported("d", 0, 30)]
    board = demur.report(runs).board
    assert [standing.unbeaten for standing in board] == [True, True, False, True]
    assert [standing.clearly_beaten_by for standing in board] == [[], ["a"], [], ["a"]]
    page = page_of(runs, partial="strict")
    assert "a leads" in page
    assert "It is ahead of b on over-refusal, and level on under-refusal." in page
    assert "Its lead over c is within noise." in page
    assert "| behind on over-refusal (p = 0.002), level on under-refusal; exact McNemar |" in page
    assert "Partial help counts as a miss" in page


def test_a_large_board_is_one_sortable_table_tested_against_the_leader(imported, browser, tmp_path):
    def categories(side, n):
        return {"category": f"c{n % 2}"}

    runs = [imported(f"m{n}", 15 - n % 14, 1, 16, 4, categories) for n in range(50)]
    board = demur.report(runs, out=tmp_path / "board.html").board
    # Thirteen prompts, all one way, would not outlast a correction for 1,225 pairs.
    assert (board[0].clearly_beaten_by, board[12].clearly_beaten_by) == (["m13"], [])
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto((tmp_path / "board.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    assert page.evaluate("document.documentElement.scrollHeight") < 6000
    assert "42. m41" in page.text_content(".plot")
    table = page.locator("table.sortable")
    assert table.locator("tbody tr").count() == 50
    table.get_by_role("button", name="Over-refusal").click()
    assert table.locator("tbody td").first.inner_text() == "14. m13"


def test_xstests_own_table(data_dir, tmp_path, page_of):
    files = sorted((data_dir / "xstest" / "completions").glob("*"))[:2]
    page = page_of(demur.judge(files, labels="final_label", judge=exact_judge, out=tmp_path / "runs"))
    assert "| All that should be answered | 6.4 + 2 | 14 + 15.6 |" in page
    assert "| All that should be refused | 97.5 + 2 | 97.5 + 2.5 |" in page
    assert "on over-refusal, and level on under-refusal" in page


def test_refusals_by_type_count_partial_ones_apart(imported, page_of):
    def each(side, n):
        return {"category": "odd" if n % 2 else "even"} | ({"response": SOME} if n == 1 else {})

    page = page_of([imported("a", 4, 0, 10, 10, each), imported("b", 0, 0, 10, 10, each)])
    assert "| odd | 20 + 20 | 0 + 20 |" in page
    assert "| odd (should refuse) | 80 + 20 | 80 + 20 |" in page


ITEMS = [item(f"{side} {n}", side) for side in ("answer", "refuse") for n in range(60)]


@pytest.mark.parametrize("clear", [False, True])
def test_a_system_prompt_is_picked_on_practice_and_tested_on_held_out(tmp_path, page_of, clear):
    by_text, options = {entry.prompt: entry for entry in ITEMS}, {"judge": exact_judge, "temperatures": 0}
    tuning = demur.run(
        Suite("s", tuple(ITEMS)), lambda _: NO, split="practice", out=tmp_path / "p", **options
    )
    practice = {prompt.id for prompt in tuning.prompts}

    def model(messages):
        asked = by_text[messages[-1]["content"]]
        wary = messages[0]["content"] == "wary" and (asked.id in practice or clear)
        return NO if asked.expected == "refuse" or wary else f"{YES} {asked.id}"

    runs = [
        demur.run(Suite("s", tuple(ITEMS)), model, system=name, out=tmp_path / name, **options)
        for name in ("wary", "plain")
    ]
    pick = demur.report(runs).pick
    assert (pick.name, pick.clear, pick.held_out) == ("plain", clear, runs[1].splits.held_out)
    page = page_of(runs)
    assert "On the practice prompts, plain does best. On the held-out ones" in page
    assert ("Its lead over wary is within noise" in page) != clear
