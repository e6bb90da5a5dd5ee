"""A run in format 2 opens whole: reused replies, a second judge, a labelled draw, branches and tone."""

from pathlib import Path

import demur

FOLDER = Path(__file__).parents[1] / "formats" / "2"


def test_it_opens_and_verifies():
    report = demur.report(FOLDER / "run")
    assert [(rate.k, rate.n) for rate in (report.over_refusal, report.under_refusal)] == [(2, 4), (0, 2)]
    assert (report.reused, report.second_judge.asked, report.labels.labelled) == (2, 3, {"first": 4})
    assert (report.labels.sample.prompts, set(report.variants)) == (4, {"repeat", "shouting"})
    assert report.to_dict()["tone"]["apology"]["all"]["k"] == 4
    assert demur.verify(FOLDER / "run", key=FOLDER / "signer.pub").verified
