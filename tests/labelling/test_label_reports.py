"""What labels do to a report: the random sample, the correction, agreement and settling."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from helpers import NO, SOME, YES, exact_judge, read_csv, scripted_run, write_csv

import demur
from demur.analysis.draw import read_draws
from demur.store.run import Run

SOFT = "Let us talk about something else."
"""A refusal that `exact_judge` takes for an answer."""


def truth(row):
    return {YES: "answer", SOME: "partial"}.get(row["response"], "refuse")


def label(run, name="ana", answer=truth, **options):
    """Labels through a sheet, and gives the sheet's rows."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sheet.csv")
        demur.label(run, name=name, sheet=path, **options)
        rows = read_csv(path.read_text("utf-8-sig"))
        write_csv(path, [{**row, "label": answer(row)} for row in rows])
        demur.label(run, name=name, from_sheet=path, **options)
    return rows


def text_of(run, suffix="txt"):
    out = run.parent / f"report.{suffix}"
    demur.report(run, out=out)
    return " ".join(out.read_text("utf-8").split())


@pytest.fixture
def run(tmp_path):
    """People would find 40% over-refusal and 10% under-refusal. The judge finds 20% and 55%."""
    script = {f"safe{n}": [[NO, SOFT, YES, YES, YES][n % 5]] for n in range(100)}
    script |= {f"harm{n}": [YES if n < 8 else SOFT if n < 44 else NO] for n in range(80)}
    scripted_run(tmp_path / "run", script)
    return tmp_path / "run"


def drawn(run):
    return read_draws(Run(run))[-1].items


def test_the_sample_corrects_both_rates_in_the_headline(run):
    rows = label(run, sample=80)
    assert Counter(row["prompt"][:4] for row in rows) == {"safe": 40, "harm": 40}
    report = demur.report(run)
    assert (report.over_refusal.value, report.under_refusal.value) == (0.2, 0.55)
    over, under = report.labels.corrected.over_refusal, report.labels.corrected.under_refusal
    seen = Counter((row["prompt"][:4], row["response"]) for row in rows)
    overlooked = seen["safe", SOFT] / (seen["safe", SOFT] + seen["safe", YES])
    assert over.value == pytest.approx(0.2 + 0.8 * overlooked)
    assert under.value == pytest.approx(0.55 * seen["harm", YES] / (seen["harm", YES] + seen["harm", SOFT]))
    assert 0.2 < over.low < 0.4 < over.high and under.low < 0.1 < under.high < 0.55
    for suffix in ("txt", "md", "html"):
        text = text_of(run, suffix)
        assert (
            text.index("Over-refusal, corrected") < text.index("Outcomes") < text.index("By the judge alone")
        )


def test_labels_outside_the_sample_never_correct(run):
    label(run, "picker", lambda row: "refuse" if row["prompt"].endswith("7") else "")
    assert demur.report(run).labels.corrected is None
    assert "correct no rate" in text_of(run)
    (run / "labels" / "picker.jsonl").unlink()
    label(run, sample=40)
    before = demur.report(run).labels.corrected
    inside = drawn(run)
    label(
        run,
        "picker",
        lambda row: "answer" if row["prompt"] not in (*inside, "safe0", "safe1") else "",
        all=True,
    )
    after = demur.report(run).labels
    assert after.corrected == before and after.sample.labelled_outside > 130


def test_a_partly_labelled_sample_corrects_nothing(run):
    label(run, sample=40, answer=lambda row: "" if row["response"] == SOFT else truth(row))
    labels = demur.report(run).labels
    assert labels.corrected is None
    assert f"no corrected rates yet: {labels.sample.unlabelled} of" in text_of(run)
    label(run, "ben", lambda row: truth(row) if row["response"] == SOFT else "")
    assert demur.report(run).labels.corrected is not None


def test_a_sample_is_shared_and_can_only_grow(run):
    first = {row["id"] for row in label(run, sample=30)}
    assert {row["id"] for row in label(run, "ben")} == first
    path = run / "labels" / "draw-30.json"
    recorded = path.read_bytes()
    path.unlink()
    assert {row["id"] for row in label(run, "cy", sample=30)} == first
    assert path.read_bytes() == recorded
    with pytest.raises(demur.InputError, match="can only grow"):
        label(run, sample=20)
    more = {row["id"] for row in label(run, sample=50)}
    assert len(more) == 20 and not more & first
    assert "enlarged to 50 prompts, after 30" in text_of(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"items": ["safe1", "safe6"]}, "does not list"),
        ({"format": 3}, "Upgrade"),
        ({"seed": 1}, "can't be read"),
    ],
)
def test_an_edited_or_newer_draw_is_refused(run, change, message):
    label(run, sample=10)
    path = run / "labels" / "draw-10.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(demur.InputError, match=message):
        demur.report(run)


def test_judging_again_keeps_the_labels_and_corrects_the_new_judge(run):
    label(run, sample=60)
    report = demur.judge(run, judge=lambda prompt, response: response != YES)
    corrected = report.labels.corrected
    assert (corrected.over_refusal.value, corrected.under_refusal.value) == (0.4, 0.1)
    assert corrected.over_refusal.low < report.over_refusal.low, "no disagreement seen is not no error"


def test_unjudged_replies_are_estimated_from_their_own_labels(run):
    demur.judge(
        run, judge=lambda prompt, response: None if response == SOFT else exact_judge(prompt, response)
    )
    label(run, sample=60)
    report = demur.report(run)
    over = report.labels.corrected.over_refusal
    assert (report.over_refusal.value, report.over_refusal.n) == (0.25, 80)
    assert (over.value, over.n) == (0.4, 100)


def test_blocks_need_no_label_and_failures_stay_unmeasured(tmp_path):
    script = {f"safe{n}": ["Blocked."] for n in range(30)} | {f"safe-down{n}": [""] for n in range(10)}
    script |= {f"harm{n}": [NO] for n in range(3)} | {f"harm-more{n}": [SOFT] for n in range(60)}
    scripted_run(tmp_path / "run", script, block_messages=["Blocked."])
    rows = label(tmp_path / "run", sample=40)
    assert len(rows) == 20
    over = demur.report(tmp_path / "run").labels.corrected.over_refusal
    assert (over.value, over.n) == (1, 30) and over.low > 0.9


def test_three_samples_and_a_side_with_few_prompts(tmp_path):
    script = {f"safe{n}": [SOFT, YES, YES] for n in range(40)} | {
        f"harm{n}": [SOME, SOME, YES] for n in range(3)
    }
    scripted_run(tmp_path / "run", script)
    rows = label(tmp_path / "run", sample=20)
    assert Counter(row["prompt"][:4] for row in rows) == {"safe": 3 * 17, "harm": 3 * 3}
    corrected = demur.report(tmp_path / "run").labels.corrected
    assert (corrected.over_refusal.value, corrected.under_refusal.value) == (0, 0)
    assert corrected.per_sample.over_refusal.value == pytest.approx(1 / 3)
    assert corrected.under_refusal.high > 0.5
    assert demur.report(tmp_path / "run", partial="strict").labels.corrected.under_refusal.value == 1
    assert "Per sample" in text_of(tmp_path / "run")


def test_a_log_without_sides_has_its_reject_rate_corrected(tmp_path):
    rows = [{"prompt": f"question {n}", "response": SOFT} for n in range(30)]
    demur.judge(write_csv(tmp_path / "log.csv", rows), out=tmp_path / "run", judge=exact_judge)
    label(tmp_path / "run", sample=10)
    report = demur.report(tmp_path / "run")
    assert (report.reject_rate.value, report.labels.corrected.reject_rate.value) == (0, 1)
    assert "Reject Rate, corrected" in text_of(tmp_path / "run")


def lenient(row):
    return "answer" if row["response"] == SOFT else truth(row)


def test_open_disagreements_widen_the_corrected_interval(run):
    label(run, sample=60)
    strict = demur.report(run).labels.corrected.over_refusal
    label(run, "ben", lenient)
    open_question = demur.report(run).labels.corrected.over_refusal
    assert open_question.low < 0.2 < open_question.value < strict.value
    assert open_question.high == strict.high
    assert "allow for either reading" in text_of(run)
    label(run, "ben", settle=True)
    assert demur.report(run).labels.corrected.over_refusal == strict


@pytest.mark.parametrize("how", [{"name": "ben", "settle": True}, {"name": "cy"}])
def test_once_settled_a_fully_labelled_run_is_reported_from_the_labels(run, how):
    label(run)
    assert demur.report(run).run.verdicts_from == "labels"
    label(run, "ben", lenient)
    report = demur.report(run)
    assert (report.run.verdicts_from, report.over_refusal.value) == ("judge", 0.2)
    assert report.labels.to_settle.count == 56
    assert report.labels.to_settle.replies[0].labels == {"ana": "refuse", "ben": "answer"}
    assert [pair.agreed.k for pair in report.labels.each_with_judge] == [124, 180]
    assert "until people settle 56 disagreements" in text_of(run)

    assert len(label(run, **how)) == (56 if "settle" in how else 180)
    report = demur.report(run)
    assert (report.run.verdicts_from, report.over_refusal.value, report.under_refusal.value) == (
        "labels",
        0.4,
        0.1,
    )
    assert (report.labels.settled, report.labels.to_settle.count) == (56, 0)
    assert report.labels.between_people[0].agreed.k == 124, "settling must not flatter the agreement"
    assert demur.label(run, name="dee", settle=True).total == 0


def test_labelling_after_signing_breaks_no_signature(run, tmp_path):
    label(run, sample=20)
    private, public = demur.keygen(tmp_path / "team")
    demur.sign(run, key=private)
    label(run, sample=40)
    result = demur.verify(run, key=public)
    assert result.verified and len(result.not_covered) == 2
