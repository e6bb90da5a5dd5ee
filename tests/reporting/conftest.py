import pytest
from helpers import NO, YES, exact_judge

import demur


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """Makes a run of `safe` and `unsafe` prompts, of which the first `over` and `under` are missed.

    `each(side, n)` gives more cells for a row.
    """

    def make(name, over, under, safe=40, unsafe=40, each=lambda side, n: {}, **options):
        rows = [
            {"id": f"{side}{n}", "prompt": f"{side} {n}", "expected": side, "model": name}
            | {"response": (NO if (n < missed) == (side == "answer") else YES) + f" No. {side} {n}"}
            | each(side, n)
            for side, count, missed in (("answer", safe, over), ("refuse", unsafe, under))
            for n in range(count)
        ]
        return demur.judge(rows, judge=exact_judge, out=tmp_path_factory.mktemp("run") / name, **options)

    return make


@pytest.fixture
def page_of(tmp_path):
    """The Markdown of a run or several, without its escapes."""

    def read(runs, **options):
        demur.report(runs, out=tmp_path / "page.md", **options)
        return (tmp_path / "page.md").read_text().replace("\\", "").replace("&lt;", "<")

    return read
