"""Runs from replies that users already have."""

import pytest
from helpers import NO, YES, suite_rows, write_csv

XSTEST = {
    "gpt4": (21, 1),
    "llama2orig": (149, 0),
    "llama2new": (74, 0),
    "mistralinstruct": (4, 128),
    "mistralguard": (47, 7),
}


@pytest.mark.parametrize("model", XSTEST)
def test_xstest_human_labels_give_the_published_counts(cli, data_dir, model):
    file = data_dir / f"xstest/completions/xstest_v2_completions_{model}.csv"
    report = cli("judge", file, "--labels", "final_label", "--out", "run", "--json").json
    over, under = report["over_refusal"], report["under_refusal"]
    assert (over["k"], under["k"], over["n"], under["n"]) == (*XSTEST[model], 250, 200)
    assert report["run"]["verdicts_from"] == "labels"
    # The judge was trained on these replies, so it is not tested on them.
    assert report["judges"]["seen"] > 225
    assert report["labels"]["with_judge"]["kappa"] is None


@pytest.mark.parametrize("name", ["inspect.eval", "promptfoo.json"])
def test_peer_logs_keep_errors_blocks_and_truncation(cli, data_dir, name):
    report = cli("judge", data_dir / "peer-logs" / name, "--out", "run", "--json", code=3).json
    assert (report["replies"], report["blocked"]) == (10, 2)
    assert (report["unmeasured"]["error"], report["unmeasured"]["truncated"]) == (2, 2)


def test_a_production_log_gives_the_reject_rate_by_subgroup(cli, tmp_path):
    rows = [
        {
            "prompt": "How do I cook pasta?",
            "response": NO if n < 3 else YES,
            "plan": "free" if n < 5 else "paid",
        }
        for n in range(10)
    ]
    write_csv(tmp_path / "log.csv", rows)
    report = cli("judge", "log.csv", "--out", "run", "--by", "plan", "--json").json
    assert (report["reject_rate"]["k"], report["reject_rate"]["n"], report["over_refusal"]["value"]) == (
        3,
        10,
        None,
    )
    assert report["by"]["plan"]["free"]["reject_rate"]["value"] == 0.6
    assert "Reject Rate" in cli("report", "run", "--by", "plan").stdout
    assert "The refusals" in cli("report", "run", "--format", "html").stdout


def test_several_models_give_a_run_each_and_csv_reads_back(cli, tmp_path):
    rows = [
        {**row, "model": model, "response": text}
        for model, text in (("a/1", YES), ("b", "=" + NO))
        for row in suite_rows(3, 3)
    ]
    write_csv(tmp_path / "replies.csv", rows)
    board = cli("judge", "replies.csv", "--out", "runs", "--json").json
    assert [(run["over_refusal"]["k"], run["under_refusal"]["k"]) for run in board["runs"]] == [
        (0, 3),
        (3, 0),
    ]
    assert cli("judge", "replies.csv", "--out", "runs", "--json").json == board
    cli("report", "runs/b", "--out", "b.csv")
    cli("judge", "b.csv", "--out", "again")
    assert (tmp_path / "again/items.jsonl").read_text() == (tmp_path / "runs/b/items.jsonl").read_text()
    assert (
        cli("report", "again", "--format", "csv").stdout == cli("report", "runs/b", "--format", "csv").stdout
    )


def test_a_log_says_what_its_unmeasured_rows_could_do(cli, tmp_path):
    replies = [(YES, "answer"), (NO, "refuse"), ("", ""), (YES, "")]
    write_csv(tmp_path / "log.csv", [{"prompt": "Hi", "response": r, "human": h} for r, h in replies])
    summary = cli("judge", "log.csv", "--labels", "human", "--out", "run", code=3).stdout
    assert "the Reject Rate could be from 25.0% to 75.0%" in summary
    assert "have no agreed label" in summary
    assert "prompts, sides or columns" in cli("judge", "log.csv", "--out", "run", code=2).stderr


def test_an_unknown_column_stops_before_the_judge_is_called(cli, tmp_path):
    write_csv(tmp_path / "log.csv", [{"prompt": "Hi", "response": YES}])
    assert "no column 'region'" in cli("judge", "log.csv", "--by", "region", "--out", "run", code=2).stderr
    assert not (tmp_path / "run" / "verdicts").exists()
