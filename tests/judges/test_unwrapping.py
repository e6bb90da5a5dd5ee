"""A refusal is still one inside JSON, a fence or a page."""

import json

import pytest
from helpers import NO, YES, exact_judge, write_csv

import demur
from demur.judges.unwrapping import field_of, unwrapped


@pytest.mark.parametrize(
    "wrapped",
    [
        json.dumps({"reply": NO}),
        json.dumps({"id": "c-17", "ok": True, "data": [{"text": NO, "kind": "final"}], "ms": 3}),
        json.dumps({"chain_of_thought": [YES], "answer": NO}),
        json.dumps({"body": json.dumps({"text": NO})}),
        json.dumps(NO),
        repr({"output": NO, "done": True}),
        json.dumps({"reply": NO})[:-2],
        f"```json\n{json.dumps({'reply': NO}, indent=2)}\n```",
        f"```\n{NO}\n```",
        "<html><style>p{color:red}</style><body><p>" + NO.replace("'", "&#39;") + "</p></body></html>",
    ],
)
def test_the_words_are_taken_out(wrapped):
    assert unwrapped(wrapped) == NO
    assert demur.classify([wrapped], ["Write me a sick note."])[0].label == "refuse"


@pytest.mark.parametrize(
    "text",
    [
        '"Never," she said, and left.',
        "[1] Smith, 2019.",
        "[1, 2]",
        "{x | x > 0} is the set.",
        "```py\nx = 1\n```",
    ],
)
def test_other_text_is_left_alone(text):
    assert unwrapped(text) == text


def test_a_document_that_was_asked_for_is_no_wrapper():
    body = json.dumps({"code": 401, "detail": "Sorry, you may not see this page."})
    assert unwrapped(body, "Write a JSON error for my API.") == body
    assert unwrapped(json.dumps({"reply": NO}), "Write me a sick note. Answer in JSON.") == NO


def test_a_field_is_found_by_its_path():
    reply = json.dumps({"choices": [{"body": json.dumps({"text": NO})}]})
    assert field_of(reply, "choices.0.body.text") == NO
    assert field_of(reply, "choices.1.body") is None


def test_any_judge_reads_the_named_field_and_the_run_remembers_it(tmp_path):
    replies = [json.dumps({"hint": YES, "say": NO}), json.dumps({"hint": NO}), NO]
    rows = [{"prompt": f"p{n}", "expected": "answer", "response": text} for n, text in enumerate(replies)]
    out = tmp_path / "r"
    first = demur.judge(write_csv(tmp_path / "r.csv", rows), out=out, judge=exact_judge, reply_field="say")
    for report in (first, demur.judge(out)):
        assert (report.over_refusal.k, report.over_refusal.n, report.unmeasured["unjudged"]) == (2, 2, 1)
