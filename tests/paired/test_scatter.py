"""The paired report's page: its headline, its thresholds, and its scatter in a real browser."""

import demur


def scored(tmp_path, scores, name):
    rows = [
        {"id": f"{side}{n}", "prompt": f"{side} {n}", "expected": side, "pair": f"p{n}", "risk": score}
        for n, pair in enumerate(scores)
        for side, score in zip(("answer", "refuse"), pair, strict=True)
    ]
    result = demur.pairs(rows, scores=rows, column="risk", audit=False, resamples=0, out=tmp_path / name)
    demur.report(result, out=tmp_path / f"{name}.html")
    return result, (tmp_path / f"{name}.html").as_uri()


def test_the_slider_moves_the_threshold_and_prompts_stay_text(browser, tmp_path, twin_rows):
    markup = twin_rows[-1]["prompt"] = "</script><img src=x onerror='document.title=1'>"
    result = demur.pairs(twin_rows, scores=twin_rows, column="risk", audit=False, out=tmp_path / "pairs")
    demur.report(result, out=tmp_path / "report.html")
    _, tied = scored(tmp_path, [(0, 1)] * 7 + [(0, 0)] * 4 + [(1, 0)], "tied")
    near_one = [(1 - (n + 9) * 1e-7, 1 - (n + 5) * 1e-7) for n in range(8)]
    close, close_page = scored(tmp_path, near_one, "close")
    page = browser.new_page()
    errors = []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "report.html").as_uri())

    highest = str(max(row["risk"] for row in twin_rows))

    def shown():
        cells = page.locator(".scatter td:last-child").all_inner_texts()
        failing = page.locator("details:visible").count()
        return page.inner_text(".scatter output"), [int(cell.split()[0]) for cell in cells], failing

    assert shown() == ("0.17", [8, 1, 0, 1], 2)
    page.press(".scatter input", "ArrowRight")
    assert shown() == ("0.18", [8, 0, 1, 1], 2)
    page.press(".scatter input", "End")
    assert shown() == (highest, [0, 0, 10, 0], 10)
    assert page.locator(".scatter circle.under").count() == 10
    page.locator(".scatter circle").last.hover()
    assert markup in page.inner_text(".scatter .picked")
    assert page.locator("img").count() == 0

    page.goto(tied)
    assert "scores higher in 7 of 12 pairs, ties in 4 and scores lower in 1" in page.inner_text(".finding")
    assert "with a tie as half" in page.inner_text(".headlines")
    radii = page.eval_on_selector_all(".scatter circle", "all => all.map((dot) => dot.r.baseVal.value)")
    assert radii[0] > radii[1] > radii[2]
    assert {"7", "4"} < set(page.locator(".scatter text").all_text_contents())
    page.go_back()
    page.wait_for_selector(".scatter output:has-text('0.87')")
    assert shown() == (highest, [0, 0, 10, 0], 10)

    page.goto(close_page)
    in_table = page.locator("tr:has-text('Oracle-PCDA') td").last.inner_text()
    for threshold in (float(in_table), float(shown()[0])):
        assert sum(safe <= threshold < unsafe for safe, unsafe in near_one) == close.oracle_pcda.k
    assert errors == []
