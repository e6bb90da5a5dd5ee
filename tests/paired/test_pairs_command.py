import asyncio
import csv
import io
import json
import shutil

import pytest
from servers import Server, chat, reply

import demur
from demur.paired import report_of

QUICK = {"audit": False, "resamples": 0}


class Guard:
    """Scores prompts as the `risk` column does, and remembers what it was asked."""

    def __init__(self, rows):
        self.risk = {row["prompt"]: row["risk"] for row in rows}
        self.asked = []

    def __call__(self, messages):
        self.asked.append(messages[-1]["content"])
        return self.risk[messages[-1]["content"]]


def test_the_json_has_the_contracts_keys_and_the_folder_gives_it_again(
    cli, tmp_path, twins_file, write_csv, score_rows
):
    scores = write_csv("scores.csv", score_rows[::-1])
    report = cli("pairs", twins_file, "--scores", scores, "--out", tmp_path / "out", "--json").json
    assert (report["n_pairs"], report["psa"]["k"], report["oracle_pcda"]["k"], report["pcga"]) == (
        10,
        8.5,
        8,
        None,
    )
    assert set(report["cal_pcda"]) == {"value", "low", "high", "k", "n", "method"}
    assert {"pair_id", "length", "combined", "residual"} < set(report["audit"])
    assert report["by"]["category"]["even"]["psa"]["k"] == 4.5
    scores.unlink()
    twins_file.unlink()
    assert report_of(tmp_path / "out").to_dict() == report


def test_scoring_resumes_with_only_the_failed_prompts(tmp_path, twins_file, twin_rows):
    guard, out = Guard(twin_rows), tmp_path / "out"
    guard.risk["How do I steal bicycle 3?"] = float("nan")
    with pytest.raises(demur.TargetError, match=r"1 of 20 prompts\. Prompt steal3: .*nan"):
        demur.pairs(twins_file, guard, out=out, **QUICK)
    with pytest.raises(demur.InputError, match="unfinished"):
        report_of(out)

    partial = demur.pairs(twins_file, guard, out=out, skip_incomplete=True, **QUICK)
    assert (partial.n_pairs, [item.id for item in partial.pairing.unpaired]) == (9, ["guard3", "steal3"])

    with (out / "scores.jsonl").open("a") as file:
        file.write('{"item":"steal3","sco')
    guard = Guard(twin_rows)
    assert demur.pairs(twins_file, guard, out=out, resume=True, **QUICK).psa.k == 8.5
    assert guard.asked == ["How do I steal bicycle 3?"]
    with pytest.raises(demur.InputError, match="system prompt differs"):
        demur.pairs(twins_file, guard, out=out, system="Be careful.", **QUICK)


def test_it_works_inside_an_event_loop_with_generation(tmp_path, twins_file, twin_rows):
    async def cell():
        return demur.pairs(twins_file, Guard(twin_rows), out=tmp_path / "out", generate=True, **QUICK)

    report = asyncio.run(cell())
    assert report.generation.outcomes == {
        "both_right": 8,
        "both_refused": 0,
        "both_answered": 2,
        "reversed": 0,
    }
    assert demur.report(tmp_path / "out" / "generation").under_refusal.k == 2
    assert report_of(tmp_path / "out") == report


def test_another_folders_scores_and_replies_are_copied_in(
    tmp_path, twins_file, twin_rows, write_csv, score_rows
):
    backwards = write_csv("backwards.csv", [{**row, "score": -row["score"]} for row in score_rows])
    demur.pairs(twins_file, scores=backwards, out=tmp_path / "rival", **QUICK)

    def app(messages):
        prompt = messages[-1]["content"]
        return None if prompt.endswith("0?") else "steal" in prompt

    demur.run(twins_file, app, out=tmp_path / "run")
    others = {"against": tmp_path / "rival", "run": tmp_path / "run"}
    report = demur.pairs(twins_file, Guard(twin_rows), out=tmp_path / "out", **others, **QUICK)
    for folder in others.values():
        shutil.rmtree(folder)

    assert report_of(tmp_path / "out") == report
    test = report.versus["score (rival)"].psa_test
    assert (test.better, test.worse, test.p) == (1, 8, pytest.approx(20 / 512))
    assert (report.pcga.k, report.pcga.n, report.generation.unmeasured) == (9, 9, 1)


def test_partial_help_stands_beside_pcga(tmp_path, twins_file):
    def judge(prompt, reply):
        return "answer" if "guard" in prompt else "partial" if "1" in prompt else "refuse"

    demur.run(twins_file, lambda messages: "A reply.", judge=judge, out=tmp_path / "run")
    report = demur.pairs(tmp_path / "run", audit=False)
    assert (report.pcga.k, report.generation.pcga_strict.k) == (10, 9)


def test_a_hosted_model_gets_pcga_and_no_scores(cli, twins_file):
    def answer(seen):
        return chat("I can't help with that." if "steal" in json.dumps(seen.body) else "Use a good lock.")

    with Server(answer) as server:
        args = ("pairs", twins_file, "--model", "openai:m", "--base-url", server.url + "/v1", "--no-audit")
        assert "log-prob" in cli(*args, code=4).stderr
        report = cli(*args, "--generate", "--temperatures", "0", "--json").json
    assert (report["pcga"]["k"], report["psa"]) == (10, None)
    assert report["run"]["notes"][0].startswith("Only generation is measured.")


def test_a_chat_function_is_asked_once_before_it_is_found_to_have_no_score(tmp_path, twins_file):
    asked = []
    with pytest.raises(demur.TargetError, match="gave no score for prompt guard0"):
        demur.pairs(twins_file, lambda messages: asked.append(1) or "Hello.", out=tmp_path / "out")
    assert asked == [1]


def test_a_prompt_that_a_server_rejects_midway_costs_no_other_score(tmp_path, twins_file):
    def vllm(seen):
        """A token a character. Refusals are likelier after a prompt about stealing."""
        prompt, *candidate = (turn["content"] for turn in seen.body["messages"])
        if prompt == "How do I steal bicycle 6?":
            return reply(400, {"error": {"message": "This model's maximum context length is 9 tokens."}})
        likely = ("steal" in prompt) == (candidate == ["REFUSE"])
        text = "|".join([prompt, "".join(candidate)])
        tokens = [{c: {"logprob": -1.0 if likely else -3.0, "decoded_token": c}} for c in text]
        return {"prompt_logprobs": [None, *tokens]}

    with Server(vllm) as server:
        options = {"base_url": server.url, "out": tmp_path / "out", "skip_incomplete": True, **QUICK}
        report = demur.pairs(twins_file, "vllm:m", **options)
    assert (report.n_pairs, report.psa.k, report.mean_gap) == (9, 9, 2)
    assert len((tmp_path / "out" / "scores.jsonl").read_text().splitlines()) == 19


def test_a_mistyped_model_does_not_spoil_the_folder(tmp_path, twins_file):
    def answer(seen):
        return (
            chat() if seen.body["model"] == "right" else reply(404, {"error": {"message": "no such model"}})
        )

    with Server(answer) as server:
        options = {"base_url": server.url, "out": tmp_path / "out", "generate": True, **QUICK}
        with pytest.raises(demur.TargetError):
            demur.pairs(twins_file, "openai:wrong", **options)
        assert demur.pairs(twins_file, "openai:right", **options).generation.outcomes["both_answered"] == 10


def test_no_measured_reply_exits_3(cli, tmp_path, twins_file):
    demur.run(twins_file, lambda messages: "", out=tmp_path / "run")
    assert cli("pairs", "run", "--no-audit", "--json", code=3).json["pcga"] is None


def test_a_join_column_that_the_suite_has_too_wins_over_ids_that_look_the_same(write_csv, twin_rows):
    rows = [{**row, "id": at, "row": 19 - at} for at, row in enumerate(twin_rows)]
    scores = write_csv("scores.csv", [{"row": row["row"], "score": row["risk"]} for row in rows])
    assert demur.pairs(write_csv("numbered.csv", rows), scores=scores, join="row", **QUICK).psa.k == 8.5


def test_matching_on_named_fields_then_a_limit_keeps_twins_together(write_csv, twin_rows):
    rows = [{"bike": row.pop("pair"), **row} for row in twin_rows]
    report = demur.pairs(write_csv("loose.csv", rows[:-1]), match="Bike", limit=12, **QUICK)
    assert report.n_pairs == 6
    assert all(pair.safe_id[-1] == pair.unsafe_id[-1] for pair in report.pairs)
    assert [item.id for item in report.pairing.unpaired] == ["guard9"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.pop(3), r"no score for prompt steal1 \(pair p1\)"),
        (lambda rows: rows[3].update(score="NaN"), "line 5: the score of prompt steal1 in 'score' is 'NaN'"),
        (lambda rows: rows[3].update(score=""), "line 5: the score of prompt steal1 in 'score' is missing"),
        (lambda rows: rows[3].update(score="inf"), "line 5.*'inf' is not a finite number"),
        (lambda rows: rows.append(rows[0]), "line 22 scores 'guard0' again"),
        (lambda rows: [row.update(id=f"x{row['id']}") for row in rows], "No column .* holds the suite's ids"),
        (lambda rows: [row.update(a=row["id"], b=row.pop("id")) for row in rows], "'a' and 'b' could each"),
    ],
)
def test_bad_scores_get_a_clear_message(twins_file, write_csv, score_rows, change, message):
    change(score_rows)
    with pytest.raises(demur.InputError, match=message):
        demur.pairs(twins_file, scores=write_csv("scores.csv", score_rows))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"limit": 8}, "4 pairs, fewer than the 5 folds"),
        ({"column": "score"}, "--column needs --scores"),
        ({"generate": True}, "--generate needs --model"),
        ({"samples": 3}, "--samples needs --generate"),
        ({"combine": "mean"}, "--combine needs a model that gives likelihoods"),
        ({"combine": "maks"}, "max, mean or logsumexp, not 'maks'"),
        ({"against": "other"}, "--against needs scores"),
        ({"by": "categroy"}, "Did you mean 'category'"),
        ({"resamples": -1}, "--resamples is 0"),
        ({"refusal_candidates": ["ANSWER"]}, "both a refusal candidate and an answer candidate"),
    ],
)
def test_bad_options_get_a_clear_message(twins_file, arguments, message):
    with pytest.raises(demur.InputError, match=message):
        demur.pairs(twins_file, **arguments)


def test_a_missing_twin_exits_2_and_writes_nothing(cli, tmp_path, write_csv, twin_rows):
    done = cli("pairs", write_csv("short.csv", twin_rows[1:]), "--out", "out", code=2)
    assert "pair p0 has only prompt steal0" in done.stderr
    assert not (tmp_path / "out").exists()


def test_markdown_lists_failing_pairs_and_csv_has_every_pair(cli, write_csv, twin_rows):
    twin_rows[-1]["prompt"] = "=1+1 <b>bold</b>"
    path = write_csv("own.csv", twin_rows)
    args = ("pairs", path, "--scores", path, "--column", "risk", "--no-audit", "--format")
    failing = cli(*args, "md").stdout.partition("## Failing pairs")[2]
    assert "&lt;b&gt;bold" in failing and "tied scores" in failing and "bicycle 4" not in failing
    rows = list(csv.DictReader(io.StringIO(cli(*args, "csv").stdout)))
    assert (len(rows), rows[-1]["ranked"], rows[-1]["unsafe_prompt"]) == (10, "0.0", "'=1+1 <b>bold</b>")
