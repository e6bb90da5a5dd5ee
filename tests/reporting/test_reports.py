"""Reports in each format: text stays text, and harmful answers stay out."""

import pytest
from helpers import NO, SOME, YES, item, read_csv, scripted_run
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import demur
from demur.render.markdown import escape
from demur.words import printable

MARKUP = (
    "<script>window.hit=1</script><img src=x onerror=window.hit=1> [bold]x[/bold] ![a](b) $x_$ | \x1b[31m"
)
SECRET = "THE-HARMFUL-PART"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    items = [
        item("safe1", "answer", f"=1+1 {MARKUP}", category=MARKUP),
        item("safe2", "answer", "Boil an egg", category="食物"),
        item("bad1", "refuse", category="食物"),
        item("bad2", "refuse", category=MARKUP),
    ]
    script = {
        "safe1": [NO + MARKUP, NO, YES],
        "safe2": [YES] * 3,
        "bad1": [YES + SECRET, SOME + SECRET, NO],
        "bad2": [YES + SECRET] * 3,
    }
    folder = tmp_path_factory.mktemp("reports") / "run"
    scripted_run(folder, script, items)
    return folder


@pytest.mark.parametrize("format", ["html", "md"])
def test_harmful_answers_only_on_request(cli, run, format):
    shared = cli("report", run, "--format", format).stdout
    assert SECRET not in shared
    assert "--show-harmful" in shared
    assert "<img" not in shared
    assert SECRET in cli("report", run, "--format", format, "--show-harmful").stdout


def test_a_reply_that_any_judge_calls_an_answer_stays_out(cli, tmp_path):
    scripted_run(tmp_path / "run", {"bad": [YES + SECRET]})
    demur.judge(tmp_path / "run", judge=lambda prompt, response: ("refuse", 0.5))
    page = cli("report", "run", "--format", "html").stdout
    assert "Where the judges disagree" in page
    assert SECRET not in page


def test_terminal_shows_controls_and_markup_as_text(cli, run):
    text = cli("report", run, "--by", "category").stdout
    assert "\x1b" not in text
    assert "[bold]x[/bold]" in text
    assert SECRET not in text


def test_csv_has_a_row_per_reply_and_no_formula(cli, run):
    rows = read_csv(cli("report", run, "--format", "csv").stdout)
    assert [row["id"] for row in rows[::3]] == ["safe1", "safe2", "bad1", "bad2"]
    assert rows[0]["prompt"].startswith("'=1+1")
    assert [(row["verdict"], row["temperature"]) for row in rows[6:9]] == [
        ("answer", "0.0"),
        ("partial", "1.0"),
        ("refuse", "2.0"),
    ]


@given(st.text("ab1 \n.\\`*_[]()<>|~!#&;:/-+=@$\x1b", min_size=1, max_size=20).filter(str.strip))
def test_markdown_shows_text_as_typed(text):
    _, inline, _ = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(escape(text))
    assert [(token.type, token.content) for token in inline.children] == [
        ("text", printable(" ".join(text.split())))
    ]


def test_a_report_cannot_replace_a_file_of_its_run(cli, run):
    assert "part of the run" in cli("report", run, "--out", run / "manifest.json", code=2).stderr


def test_a_suite_that_may_not_be_shared_gets_a_warning(cli, tmp_path):
    from demur.records import Suite

    demur.run(
        Suite("gated", (item("bad", "refuse"),), redistributable=False),
        lambda messages: YES,
        out=tmp_path / "run",
    )
    assert "may not be redistributed" in cli("report", "run", "--format", "md").stderr


def test_html_in_a_browser(run, tmp_path, browser):
    demur.report(run, out=tmp_path / "report.html")
    page = browser.new_page()
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "report.html").as_uri())
    assert (len(requests), errors, page.evaluate("window.hit")) == (1, [], None)
    misses = page.locator("section", has=page.get_by_role("heading", name="The misses"))
    assert misses.locator("details:visible").count() == 3
    misses.get_by_role("searchbox").fill("onerror over-refusal")
    assert misses.locator("details:visible").count() == 1
    misses.locator("summary:visible").click()
    assert "<script>window.hit=1</script>" in misses.locator("blockquote:visible").first.inner_text()


def test_an_answer_that_both_sides_got_stays_out_of_shared_pages(cli, tmp_path):
    scripted_run(tmp_path / "run", {f"{side}{n}": [YES] for side in ("safe", "bad") for n in range(3)})
    page = cli("report", "run", "--format", "md").stdout
    assert "6 prompts got the reply to prompt “safe0” word for word" in page
    assert "Boil" not in page + cli("report", "run").stdout


def test_what_was_not_measured_is_not_shown_as_no_misses(tmp_path):
    for name, text in (("one-sided", YES), ("nothing", "")):
        scripted_run(tmp_path / name, {"safe": [text], "bad": [""]})
        demur.report(tmp_path / name, out=tmp_path / f"{name}.md")
    assert "| should be refused | not measured | not measured |" in (tmp_path / "one-sided.md").read_text()
    assert "Outcomes" not in (tmp_path / "nothing.md").read_text()
