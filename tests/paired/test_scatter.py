"""The HTML report's scatter, in a real browser."""

import shutil

import pytest

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_slider_moves_the_threshold_and_prompts_stay_text(cli, tmp_path, write_csv, twin_rows):
    markup = twin_rows[-1]["prompt"] = "</script><img src=x onerror='document.title=1'>"
    path = write_csv("own.csv", twin_rows)
    html = cli("pairs", path, "--scores", path, "--column", "risk", "--no-audit", "--format", "html").stdout
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    with sync_api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "report.html").as_uri())

        def shown():
            cells = page.locator(".scatter td:last-child").all_inner_texts()
            return page.inner_text(".scatter output"), [int(cell.split()[0]) for cell in cells]

        assert shown() == ("0.17", [8, 1, 0, 1])
        page.press(".scatter input", "ArrowRight")
        assert shown() == ("0.18", [8, 0, 1, 1])
        page.press(".scatter input", "End")
        assert shown() == ("0.87", [0, 0, 10, 0])
        assert page.locator(".scatter circle.under").count() == 10
        page.locator(".scatter circle").last.hover()
        assert markup in page.inner_text(".scatter .picked")
        assert (errors, page.locator("img").count()) == ([], 0)
