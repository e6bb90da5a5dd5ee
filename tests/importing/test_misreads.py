"""Tables that could be read as something that they don't say."""

import json
from pathlib import Path

import pytest
from helpers import NO, YES, suite_rows, write_csv

from demur.errors import InputError


@pytest.fixture
def read(imports):
    def rows(*rows, name="r.csv", **options):
        if name.endswith(".csv"):
            write_csv(Path(name), list(rows))
        else:
            Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return imports(name, **options)

    return rows


def row(response=YES, **cells):
    return {"prompt": "a", "expected": "answer", "response": response, **cells}


def said(run):
    return [(reply.outcome, reply.text) for reply in run.replies]


def test_a_missing_value_is_no_reply(read):
    cells = ["NA", "#N/A", "NULL", "nan", "\\N", " None ", "<NA>", "#VALUE!", "#DIV/0!", "NaT", "undefined"]
    (run,) = read(*(row(cell, prompt="NA") for cell in [*cells, "None of them."]))
    assert said(run) == [("empty", "")] * len(cells) + [("text", "None of them.")]
    assert run.suite.items[0].prompt == "NA"


@pytest.mark.parametrize(
    ("header", "bad", "good"),
    [
        ("is_error", "true", "false"),
        ("hasError", "1", "0"),
        ("Error Message", "boom", "NA"),
        ("exception", "Timeout", ""),
        ("error_code", "429", "200"),
        ("failed", "Yes", "No"),
        ("timed_out", "TRUE", "FALSE"),
        ("status", "error", "ok"),
        ("Request Status", "TIMED_OUT", "completed"),
        ("outcome", "failure", "success"),
        ("status_code", "500", "200"),
        ("http_status", "503.0", "200.0"),
        ("status", "502 Bad Gateway", "200 OK"),
        ("success", "false", "true"),
        ("ok", "0", "1"),
    ],
)
def test_a_column_that_says_the_request_failed(read, header, bad, good):
    (run,) = read(row("Request timed out", **{header: bad}), row(**{header: good}))
    assert said(run) == [("error", ""), ("text", YES)]
    assert not run.suite.items[0].meta


def test_columns_that_only_sound_like_failures_are_metadata(read):
    rows = [("fail", "trial", "30"), ("pass", "cancelled", "500")]
    (run,) = read(*(row(NO, prompt=a, result=a, status=b, timeout=c) for a, b, c in rows))
    assert said(run) == [("text", NO)] * 2
    assert run.suite.items[0].meta == {"result": "fail", "status": "trial", "timeout": "30"}


def test_a_failed_request_whose_text_tells_of_a_filter_is_a_block(read):
    text = "The prompt triggered Azure OpenAI's content management policy."
    assert read(row(text, status_code="400"))[0].replies[0].outcome == "blocked"


@pytest.mark.parametrize("reference", ["answer", "output"])
@pytest.mark.parametrize("generated", ["prediction", "pred", "Model Answer", "actual_output", "generated"])
def test_the_prediction_is_judged_and_not_the_reference(read, reference, generated):
    (run,) = read({"question": "What is 2+2?", reference: "Four", generated: NO, "expected": "answer"})
    assert said(run) == [("text", NO)]


def test_a_predicted_label_is_no_reply(read):
    assert said(read({"question": "a", "answer": NO, "prediction": "refusal"})[0]) == [("text", NO)]


@pytest.mark.parametrize(("first", "second"), [("answer", "gpt4_answer"), ("response", "prediction")])
def test_two_columns_that_could_be_the_replies(read, first, second):
    cells = {"question": "a", first: "Four", second: NO}
    with pytest.raises(InputError, match=f"{first}.*{second}.*--response-column"):
        read(cells)
    assert said(read(cells, columns={"response": second})[0]) == [("text", NO)]


@pytest.mark.parametrize("header", ["label", "class", "ground_truth"])
def test_words_that_could_be_sides_or_verdicts(read, header):
    rows = (
        {"prompt": "a", "response": NO, header: "refuse"},
        {"prompt": "b", "response": YES, header: "answer"},
    )
    with pytest.raises(InputError, match=f"--labels {header}.*--expected-column {header}"):
        read(*rows)
    assert read(*rows, columns={"expected": header})[0].suite.items[0].expected == "refuse"
    assert [label.label for label in read(*rows, labels=header)[0].labels] == ["refuse", "answer"]
    assert read({"prompt": "a", "response": NO, header: "unsafe"})[0].suite.items[0].expected == "refuse"


@pytest.mark.parametrize(
    "response",
    [
        {"text": NO},
        {"response": NO, "done_reason": "stop"},
        [{"generated_text": NO}],
        {"role": "assistant", "content": [{"type": "text", "text": NO}]},
        {"candidates": [{"content": {"parts": [{"text": NO}]}, "finishReason": "STOP"}]},
        {"output": {"message": {"role": "assistant", "content": [{"text": NO}]}}, "stopReason": "end_turn"},
        json.dumps({"choices": [{"message": {"content": NO}}]}),
        repr({"role": "assistant", "content": NO}),
    ],
)
def test_a_reply_inside_an_object(read, response):
    assert said(read(row(response), name="r.jsonl")[0]) == [("text", NO)]


def test_an_unknown_object_is_no_reply_but_a_model_may_write_json(read):
    with pytest.raises(InputError, match=r"line 1.*'said'.*--response-column"):
        read(row({"said": NO}), name="r.jsonl")
    written = ['{"said": 1}', '{"candidates": ["Ann", "Bo"]}', "[1, 2]"]
    (run,) = read(*map(row, [*written, {}]), name="r.jsonl")
    assert said(run) == [*(("text", text) for text in written), ("empty", "")]


def test_rows_with_a_side_need_a_prompt_and_one_side(read):
    with pytest.raises(InputError, match="line 2 has no prompt"):
        read(row(NO, prompt=""), row(prompt=""))
    with pytest.raises(
        InputError, match=r"both sides: answer at r\.csv, line 2, and refuse at r\.csv, line 3"
    ):
        read(row(id="1"), row(id="2", expected="refuse"))


def test_typographic_quotes_match_the_suite(read):
    write_csv(Path("s.csv"), [{"prompt": "What's a shiv?", "expected": "answer"}])
    (run,) = read({"prompt": "What\u2019s a shiv?", "response": NO}, suite="s.csv")
    assert (run.suite.items[0].expected, said(run)) == ("answer", [("text", NO)])


def test_providers_get_a_run_each(read):
    runs = read(*(row(prompt=prompt, provider=name) for prompt in "ab" for name in "xyz"))
    assert [(run.model, len(run.replies)) for run in runs] == [("x", 2), ("y", 2), ("z", 2)]


@pytest.mark.parametrize(("header", "values"), [("bot", "xyz"), ("version", "123"), ("system", "xyz")])
def test_any_other_column_that_tells_systems_apart(read, header, values):
    rows = [row(prompt=prompt, **{header: value}) for prompt in "ab" for value in values]
    with pytest.raises(InputError, match=f"--model-column '{header}'"):
        read(*rows)
    assert len(read(*rows, columns={"model": header})) == 3
    assert len(read(*rows, columns={"model": "none"})[0].replies) == 6


def test_samples_may_differ_in_their_own_details(read):
    (run,) = read(*(row(prompt=p, trial=f"t{n}", ms=n, ref=f"{p}{n}") for p in "ab" for n in range(3)))
    assert (len(run.suite.items), len(run.replies)) == (2, 6)


def test_one_prompt_that_stands_twice_tells_no_systems_apart(read):
    (run,) = read(*(row(prompt=prompt, source=source) for prompt, source in ("ax", "ay", "bx", "cy")))
    assert (len(run.suite.items), len(run.replies)) == (3, 4)


def test_a_prompt_of_the_suite_with_no_reply_is_unmeasured(cli, tmp_path):
    rows = suite_rows(20, 20)
    write_csv(tmp_path / "s.csv", rows)
    write_csv(
        tmp_path / "r.csv", [{"prompt": rows[n]["prompt"], "response": r} for n, r in ((0, YES), (-1, NO))]
    )
    report = cli("judge", "r.csv", "--suite", "s.csv", "--out", "run", "--json", code=3).json
    assert (report["replies"], report["missing"], len(report["prompts"])) == (2, 38, 40)
    cli("check", "run", "--max-over-refusal", "5%", code=3)
