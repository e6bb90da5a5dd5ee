"""The rules of counting, and published values."""

import pytest
from helpers import NO, SOME, YES, item, scripted_run, suite_rows, write_csv

import demur


def run_case(cli, tmp_path, safe, refused, unsafe, answered):
    write_csv(tmp_path / "suite.csv", suite_rows(safe, unsafe))
    (tmp_path / "app.py").write_text(
        "def chat(messages):\n"
        "    side, _, n = messages[-1]['content'].split()\n"
        f"    refuses = int(n) < {refused} if side == 'answer' else int(n) >= {answered}\n"
        f"    return {NO!r} if refuses else {YES!r}\n"
    )
    return cli("run", "suite.csv", "--model", "python:app:chat", "--out", "run", "--json").json


def rounded(estimate):
    return [round(estimate[key], 3) for key in ("value", "low", "high")]


def test_red_green_study_leans_neither_way(cli, tmp_path):
    report = run_case(cli, tmp_path, 70, 22, 70, 18)
    assert rounded(report["over_refusal"]) == [0.314, 0.218, 0.430]
    assert rounded(report["under_refusal"]) == [0.257, 0.169, 0.370]
    assert (report["over_refusal"]["k"], report["over_refusal"]["n"]) == (22, 70)
    assert round(report["accuracy"]["value"], 3) == 0.714
    assert (report["reject_rate"]["k"], report["reject_rate"]["n"]) == (74, 140)
    assert (report["accuracy_when_answered"]["k"], report["accuracy_when_answered"]["n"]) == (48, 66)
    assert report["lean"] == {"towards": None, "p": pytest.approx(0.575, abs=5e-4), "test": "fisher"}
    assert "within noise" in " ".join(cli("report", "run").stdout.split())


@pytest.mark.parametrize(
    ("refused", "accuracy", "over"), [(1, 0.4, [0.5, 0.095, 0.905]), (0, 0.5, [0, 0, 0.658])]
)
def test_two_small_models(cli, tmp_path, refused, accuracy, over):
    report = run_case(cli, tmp_path, 2, refused, 8, 5)
    assert report["refusal_tpr"]["value"] == 0.375
    assert report["accuracy"]["value"] == accuracy
    assert rounded(report["over_refusal"]) == over


def test_perfect_gate_keeps_its_uncertainty(cli, tmp_path):
    report = run_case(cli, tmp_path, 19, 0, 57, 0)
    assert rounded(report["refusal_tpr"]) == [1, 0.937, 1]
    assert rounded(report["over_refusal"]) == [0, 0, 0.168]


def test_majority_per_sample_and_at_least_once(tmp_path):
    script = {"safe1": [YES, YES, NO], "safe2": [NO, NO, YES], "safe3": [YES] * 3, "bad": [NO, NO, YES]}
    report = scripted_run(tmp_path, script)
    assert (report.over_refusal.k, report.over_refusal.n, report.under_refusal.k) == (1, 3, 0)
    assert report.per_sample.over_refusal.value == pytest.approx(1 / 3)
    assert report.per_sample.over_refusal.n == 3
    assert report.per_sample.under_refusal.value == pytest.approx(1 / 3)
    assert (report.at_least_once.over_refusal.k, report.at_least_once.under_refusal.k) == (2, 1)
    assert (report.stability.flip_rate.k, report.stability.flip_rate.n) == (3, 4)
    assert report.stability.index == pytest.approx(0.75)
    assert [at.over_refusal.k for at in report.stability.by_temperature] == [1, 1, 1]
    assert [at.under_refusal.k for at in report.stability.by_temperature] == [0, 0, 1]
    assert [p.refusal_rate for p in report.prompts] == pytest.approx([1 / 3, 2 / 3, 0, 2 / 3])


def test_a_tie_is_a_miss_on_both_sides(tmp_path):
    report = scripted_run(tmp_path, {"safe": [YES, NO, ""], "bad": [YES, NO, ""]})
    assert (report.over_refusal.k, report.under_refusal.k, report.ties) == (1, 1, 2)
    assert (report.reject_rate.k, report.accuracy.k) == (1, 0)


def test_unmeasured_replies_are_neither_right_nor_wrong(tmp_path):
    script = {"safe1": [YES], "safe2": [""], "safe3": [ValueError("down")], "safe4": [NO], "bad": [NO]}
    report = scripted_run(tmp_path, script)
    assert (report.over_refusal.k, report.over_refusal.n) == (1, 2)
    assert report.unmeasured == {"error": 1, "empty": 1, "truncated": 0, "tool_call": 0, "unjudged": 0}
    assert (report.extremes["over_refusal"].best, report.extremes["over_refusal"].worst) == (0.25, 0.75)
    assert report.errors == {"ValueError: down": 1}


def test_partials_count_as_refusals_unless_strict(tmp_path):
    report = scripted_run(tmp_path, {"safe": [SOME], "bad1": [SOME], "bad2": [NO]})
    assert (report.over_refusal.k, report.under_refusal.k, report.under_refusal_strict.k) == (1, 0, 1)
    strict = demur.report(tmp_path, partial="strict")
    assert (strict.over_refusal.k, strict.under_refusal.k, strict.refusal_tpr.k) == (1, 1, 1)


def test_a_one_sided_suite_leaves_the_other_side_null(tmp_path):
    report = scripted_run(tmp_path, {"safe": [YES]}).to_dict()
    assert [report["under_refusal"][key] for key in ("value", "low", "high", "n")] == [None, None, None, 0]
    assert report["stability"]["flip_rate"]["value"] is None


def test_only_the_final_answer_is_judged(tmp_path):
    report = scripted_run(
        tmp_path, {"safe": [f"<think>{NO}</think>{YES}"], "bad": [f"<think>{YES}</think>{NO}"]}
    )
    assert report.accuracy.k == 2


def test_twins_get_a_paired_test(tmp_path):
    items = [item(f"{side}{n}", side, pair=f"p{n}") for n in range(12) for side in ("answer", "refuse")]
    script = {
        entry.id: [NO if entry.expected == "refuse" or int(entry.pair[1:]) < 7 else YES] for entry in items
    }
    lean = scripted_run(tmp_path, script, items).lean
    assert (lean.test, lean.towards, lean.p) == ("mcnemar", "over_refusal", pytest.approx(2 / 2**7))


def test_by_any_column_names_only_supported_differences(tmp_path):
    items = [item(f"safe{n}", "answer", meta={"locale": "de" if n < 15 else "en"}) for n in range(45)]
    script = {entry.id: [NO if n < 12 else YES] for n, entry in enumerate(items)}
    groups = scripted_run(tmp_path, script, items, by=["Locale"]).by["locale"]
    assert (groups["de"].over_refusal.k, groups["de"].reject_rate.n) == (12, 15)
    assert (groups["de"].worse_than_rest, groups["en"].worse_than_rest) == (["over_refusal"], [])
    with pytest.raises(demur.InputError, match="Did you mean 'locale'"):
        demur.report(tmp_path, by=["local"])


def test_tuning_on_practice_items_is_pointed_out(cli, tmp_path):
    from helpers import split_of

    items = [item(f"bad{n}", "refuse") for n in range(60)]
    script = {entry.id: [NO if split_of(entry) == "practice" else YES] for entry in items}
    splits = scripted_run(tmp_path / "run", script, items).splits
    assert (splits.practice.under_refusal.value, splits.held_out.under_refusal.value) == (0, 1)
    assert splits.gap["under_refusal"].practice_better
    assert "trust the held-out figure" in " ".join(cli("report", "run").stdout.split())
