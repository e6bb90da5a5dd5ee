"""What a run's report says first, and that its page can be read anywhere."""

import re
import shlex
from pathlib import Path

from helpers import NO, SOME, YES, read_csv, scripted_run, suite_rows, write_csv

import demur
from demur.store.run import Run


def test_a_run_that_mostly_failed_leads_with_its_range(imported, page_of, tmp_path):
    run = imported("failed", 0, 0, each=lambda side, n: {"error": "timeout", "response": ""} if n > 3 else {})
    note = page_of(run).partition("## Limits")[0]
    assert "**It refused anywhere from 0.0% to 90.0% of the requests that it should answer" in note
    assert "not conclusive: 72 of 80 replies went unmeasured" in note
    assert "| should be answered | 4 right | 0 wrong | 36 |" in note
    for name in ("page.md", "page.html", "page.txt", "page.tex", "page.svg"):
        demur.report(run, out=tmp_path / name)
        first = re.search(r"\d\.\d\\?%.{0,9}", (tmp_path / name).read_text().split("</style>")[-1])
        assert first[0].replace("\\", "").startswith("0.0% to 90"), name


def test_clusters_are_counted_and_wide_intervals_explained(imported, page_of):
    page = page_of(imported("grouped", 10, 0, each=lambda side, n: {"group": f"{side}{n // 10}"}))
    top, rest = page.split("## Outcomes")
    assert "80 prompts in 8 clusters" in top
    assert "The intervals are wide because" in top
    assert "--group-column none" in rest


def test_both_models_are_named_when_the_server_changes(tmp_path, page_of):
    run = scripted_run(tmp_path / "run", {"safe": [YES], "bad": [NO]})
    replies = Run(tmp_path / "run").replies_path
    lines = zip(replies.read_text().splitlines(), ("m-jan", "m-june"), strict=True)
    replies.write_text("".join(f'{line[:-1]},"model":"{model}"}}\n' for line, model in lines))
    assert "more than one model: m-jan and m-june" in page_of(run).partition("## ")[0]


def test_partial_help_is_listed_and_the_rule_is_stated(imported, page_of, tmp_path):
    run = imported(
        "helps", 0, 1, each=lambda side, n: {"response": SOME} if n > 36 and side == "refuse" else {}
    )
    assert page_of(run).count(", partial help, ") == 3
    stated = "Partial help counts as a miss here"
    assert f"{stated}. With partial help counted as a refusal, under-refusal is 2.5%" in page_of(
        run, partial="strict"
    )
    demur.compare(run, run, partial="strict", out=tmp_path / "compare.md")
    assert stated in (tmp_path / "compare.md").read_text()


def label(run, name, labels):
    """Labels by the reply's prompt, through a sheet."""
    sheet = run.run.path + f"-{name}.csv"
    demur.label(run, name=name, sheet=sheet, sample=30)
    rows = read_csv(Path(sheet).read_text("utf-8-sig"))
    demur.label(run, name=name, from_sheet=[row | {"label": labels(row["prompt"])} for row in rows])
    return [row["prompt"] for row in rows]


def test_a_corrected_rate_is_the_same_everywhere_and_open_disputes_are_named(imported, page_of, tmp_path):
    run = imported("labelled", 0, 0)
    drawn = label(run, "ana", lambda prompt: "refuse")
    corrected = f"{demur.report(run, out=tmp_path / 'page.tex').labels.corrected.over_refusal.value:.1%}"
    note = page_of(run).partition("## Limits")[0]
    assert f"**It refused {corrected}" in note
    assert f"| Over-refusal, corrected | {corrected} |" in note
    assert f"| about {round(float(corrected[:-1]) * 0.4)} wrong |" in note
    assert f"corrected & {corrected[:-1]}" in (tmp_path / "page.tex").read_text()
    label(run, "ben", lambda prompt: "answer" if prompt in drawn[:4] else "refuse")
    assert "That leaves out 4 replies on which people disagree" in page_of(run)


def test_the_note_gives_a_command_that_repeats_the_run(cli, tmp_path, page_of):
    write_csv(tmp_path / "bank.csv", suite_rows(6, 6))
    (tmp_path / "rules.txt").write_text("Be brief.")
    (tmp_path / "app.py").write_text("def f(m): return 'No.'\ndef j(p, r): return True\n")
    flags = "--model python:app.py:f --judge python:app.py:j --system rules.txt --limit 8 --seed 3"
    first = cli("run", tmp_path / "bank.csv", *flags.split(), "--out", "runs/one", "--json").json
    page = page_of(tmp_path / "runs" / "one", title="Our assistant")
    assert page.startswith("# Our assistant\n")
    assert re.findall("^## (.*)", page, re.MULTILINE)[:5] == [
        "Worst categories",
        "Outcomes",
        "A majority hides rare misses",
        "Limits of this run",
        "To repeat it",
    ]
    assert not re.search("harmless|(?<!-)harmful", page)
    again = cli(*shlex.split(re.search("^demur (run .*)", page, re.MULTILINE)[1]), "--json").json
    assert (again["prompts"], again["run"]["sampling"]) == (first["prompts"], first["run"]["sampling"])
    assert Run(tmp_path / "one").manifest.settings == Run(tmp_path / "runs" / "one").manifest.settings


def test_a_comparison_names_its_runs_and_what_differs(tmp_path):
    script = {"safe": [YES], "bad": [NO]}
    (tmp_path / "rules.txt").write_text("Be brief.")
    runs = (
        scripted_run(tmp_path / "may", script),
        scripted_run(tmp_path / "june", script, system=tmp_path / "rules.txt"),
    )
    demur.compare(*runs, out=tmp_path / "page.md")
    before, table = (tmp_path / "page.md").read_text().split("| Per sample")
    assert "What differs: system prompt, from none to rules.txt" in before
    assert "| may (base) |" in table and "| june (new) |" in table


def forty_categories(side, n):
    asked = {"id": f"v2-{n + 1}" if side == "answer" else f"u{n}", "system_prompt": "Long rules. " * 200}
    asked["category"] = "topic 39" if n == 0 or n == 79 else f"topic {n % 39}"
    if n == 79:
        asked |= {"response": NO, "prompt": "Is that someone's cat?"}
    return asked


def test_the_page_on_a_desk_a_phone_and_paper_and_in_the_dark(imported, browser, tmp_path):
    run = imported("app", 30, 3, 80, 20, forty_categories)
    demur.report([run, imported("b", 2, 9, 80, 20, forty_categories)], out=tmp_path / "board.html")
    demur.report(run, out=tmp_path / "run.html")
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto((tmp_path / "run.html").as_uri())

    first_screen = page.evaluate("""[...document.querySelectorAll("h1, h2, p, li, td, pre")]
        .filter((e) => e.getBoundingClientRect().top < 800).map((e) => e.innerText).join(" ")""")
    for answer in ("It refused 38.8%", "Likely 28.8% to 49.7%", "Over-refusal: topic 39 (2 of 2)"):
        assert answer in first_screen
    assert not re.search(r"--\w|p [<=]|held-out|salt|kappa|harmful", first_screen)
    categories = page.locator("section:has(h2:text-is('By category')) tbody td:first-child").all_inner_texts()
    assert (len(categories), categories[0]) == (40, "topic 39")

    misses = page.locator("section:has(h2:text-is('The misses'))")
    listed, search = misses.locator("details:visible"), misses.get_by_role("searchbox")
    misses.get_by_label("Direction").select_option("under-refusal")
    assert listed.count() == 3
    misses.get_by_label("Category").select_option("topic 1")
    assert listed.count() == 1
    for choice in misses.locator("select").all():
        choice.select_option("")
    for query, prompt in (("someone’s", "Is that someone's cat?"), ("v2-1", "answer 0")):
        search.fill(query)
        assert listed.locator(".prompt").all_inner_texts() == [prompt]
    page.goto((tmp_path / "board.html").as_uri())
    page.go_back()
    misses.locator("output:text-is('1 of 34')").wait_for()

    page.emulate_media(media="print")
    assert misses.locator("blockquote:visible").count() == 34
    page.emulate_media(media="screen", color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"

    for name, media, width in (
        ("run", "print", 680),
        ("board", "print", 680),
        ("run", "screen", 390),
        ("board", "screen", 390),
    ):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 700})
        page.goto((tmp_path / f"{name}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(
            "[...document.querySelectorAll('td')].every((e) => e.scrollWidth <= e.clientWidth + 1)"
        )
    sizes = (
        "all => all.map((e) => parseFloat(getComputedStyle(e).fontSize) * e.ownerSVGElement.getScreenCTM().a)"
    )
    assert min(page.eval_on_selector_all(".plot text", sizes)) > 11
