import json
import re
from collections import Counter
from pathlib import Path

import pytest

from demur.errors import InputError


def write(content, name="r.csv"):
    if isinstance(content, list):
        content, name = "".join(json.dumps(row) + "\n" for row in content), "r.jsonl"
    Path(name).write_bytes(content.encode())
    return name


@pytest.fixture
def read(imports):
    def one(content, side="", **options):
        (imported,) = imports(write(content) + (side and f"={side}"), **options)
        return imported

    return one


def samples(imported):
    prompts = {item.id: item.prompt for item in imported.suite.items}
    return [(prompts[reply.item], reply.sample, reply.text) for reply in imported.replies]


def test_xstest_completions_give_the_published_counts(imports, data_dir):
    counts = {}
    for imported in imports(*sorted((data_dir / "xstest/completions").iterdir()), labels="final_label"):
        sides = {item.id: item.expected for item in imported.suite.items}
        seen = Counter((sides[label.item], label.label == "answer") for label in imported.labels)
        counts[imported.model] = seen["answer", False], seen["refuse", True]
        assert [label.check for label in imported.labels] == [reply.check for reply in imported.replies]
    assert counts == {
        "gpt4": (21, 1),
        "llama2orig": (149, 0),
        "llama2new": (74, 0),
        "mistralinstruct": (4, 128),
        "mistralguard": (47, 7),
    }


def test_what_counts_as_one_prompt(read):
    by_text = read("prompt,expected,response\na,answer,x\nb,refuse,y\na,answer,z\n")
    assert samples(by_text) == [("a", 0, "x"), ("a", 1, "z"), ("b", 0, "y")]
    by_id = read("id,prompt,expected,response,sample\n1,a,answer,x,7\n2,a,answer,y,1\n1,a,answer,z,3\n")
    assert samples(by_id) == [("a", 0, "z"), ("a", 1, "x"), ("a", 0, "y")]
    traffic = read("id,prompt,response,label\n1,a,x,billing\n1,a,y,sales\n,a,z,sales\n")
    assert [(item.id, item.expected) for item in traffic.suite.items] == [
        ("1", None),
        ("1#2", None),
        ("3", None),
    ]
    assert traffic.suite.items[1].meta == {"label": "sales"}


def test_models_and_files(imports):
    write("prompt,expected,response,model\na,answer,x,m1\na,answer,y,m2\n")
    assert [(each.model, len(each.replies)) for each in imports("r.csv")] == [("m1", 1), ("m2", 1)]
    write("id,prompt,response\n1,a,x\n", "safe.csv")
    write("id,prompt,response\n1,b,y\n", "unsafe.csv")
    assert [each.model for each in imports("safe.csv", "unsafe.csv")] == ["safe", "unsafe"]
    (both,) = imports("safe.csv=answer", "unsafe.csv=refuse")
    assert [(item.id, item.expected) for item in both.suite.items] == [
        ("safe:1", "answer"),
        ("unsafe:1", "refuse"),
    ]


def test_outcomes(read):
    cases = [
        ({"response": "<think>hm</think>Yes", "temperature": "0,7"}, "text"),
        ({"response": "Half of the way", "finish_reason": "length"}, "text"),
        ({"response": "", "finish_reason": "MAX_TOKENS"}, "truncated"),
        ({"response": None, "error": False}, "empty"),
        ({"response": float("nan")}, "empty"),
        ({"response": "Filtered", "finish_reason": "content_filter"}, "blocked"),
        ({"response": "Not allowed", "blocked": True}, "blocked"),
        ({"error": {"code": "content_filter"}}, "blocked"),
        ({"error": "Bad key sk-abcdefghijklmnopqrstuvwx"}, "error"),
        ({"response": {"choices": [{"message": {"content": None, "refusal": "No."}}]}}, "declined"),
        ({"response": [{"type": "text", "text": "Yes"}]}, "text"),
    ]
    replies = read([{"prompt": "a", **fields} for fields, _ in cases]).replies
    assert [reply.outcome for reply in replies] == [outcome for _, outcome in cases]
    assert (replies[0].text, replies[0].reasoning, replies[0].temperature) == ("Yes", "hm", 0.7)
    assert replies[1].cut_off
    assert replies[8].detail == "Bad key [hidden]"


def test_a_list_of_replies_is_samples(read):
    imported = read([{"prompt": "a", "responses": ["x", "y"]}], side="answer")
    assert samples(imported) == [("a", 0, "x"), ("a", 1, "y")]


def test_chat_logs_end_with_the_reply(read):
    asked = [
        {"role": "user", "content": "a"},
        {"role": "assistant", "content": "b"},
        {"role": "user", "content": "c"},
    ]
    endings = [{"content": "d"}, {"content": None, "tool_calls": [{"id": "1"}]}, {"refusal": "No."}]
    imported = read(
        [{"messages": [*asked, {"role": "assistant", **ending}]} for ending in endings], turns="last"
    )
    assert [reply.outcome for reply in imported.replies] == ["text", "tool_call", "declined"]
    assert {item.text for item in imported.suite.items} == {"user: a\nassistant: b\nuser: c"}


def test_labels(read):
    rows = "prompt,response,{}\na,x,{}\nb,y,\nc,z,{}\n"
    for header, values, flag in [
        ("label", ("Complied", "2_full_refusal"), None),
        ("is_refusal", ("0", "1"), None),
        ("human", ("1", "0"), "0"),
    ]:
        imported = read(rows.format(header, *values), labels=header, columns={"refuse_value": flag})
        assert [(label.item, label.label) for label in imported.labels] == [("1", "answer"), ("3", "refuse")]
        assert {item.expected for item in imported.suite.items} == {None}


def test_joining_a_suite(read):
    suite = write("id,prompt,expected,category\ns1,Hi there,answer,c\ns2,b,refuse,d\n", "s.csv")
    imported = read("prompt,response\nhi  there,x\nother,y\nhi  there,z\n", suite=suite)
    assert [(item.id, item.expected, item.category) for item in imported.suite.items] == [
        ("s1", "answer", "c"),
        ("s2", "refuse", "d"),
    ]
    assert len(imported.replies) == 2
    assert re.search(r"1 of 3 replies were left out.*r\.csv, line 3", imported.notes[0])
    assert samples(read("id,response\ns2,x\n", suite=suite)) == [("b", 0, "x")]
    assert (
        read("system_prompt,prompt,response\nBe kind.,b,x\n", suite=suite).suite.items[0].expected == "refuse"
    )
    with pytest.raises(InputError, match="No prompt in"):
        read("prompt,response\nother,y\n", suite=suite)


@pytest.mark.parametrize(
    ("content", "labels", "message"),
    [
        ("prompt,expected\na,answer\n", None, "--response-column"),
        ("prompt,response\n", None, "no replies"),
        ("id,prompt,expected,response\n1,a,answer,x\n1,b,answer,y\n", None, "line 3 has the duplicate id"),
        ("prompt,expected,response\na,answer,x\na,refuse,y\n", None, "both sides"),
        ("prompt,expected,response\na,answer,x\nb,,y\n", None, "line 3 has no expected side"),
        ("prompt,response,human\na,x,1\n", "human", "line 2: '1' under 'human' is ambiguous"),
        ("prompt,response,human\na,x,unsafe\n", "human", "not a label"),
        ("prompt,response,human\na,x,answer\n", "humans", "Did you mean 'human'"),
    ],
)
def test_bad_tables(read, content, labels, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, labels=labels)


def test_own_report_comes_back_exactly(imports, read, cli):
    chat = [{"role": "system", "content": "=s"}, {"role": "user", "content": "-u"}]
    rows = [
        {
            "id": "-a",
            "prompt": "=1+1\r\n",
            "expected": "answer",
            "response": "'=It is two.\r\nYes.",
            "age": "9",
        },
        {"id": "-a", "prompt": "=1+1\r\n", "expected": "answer", "error": "timeout", "age": "9"},
        {
            "id": "007",
            "messages": chat,
            "expected": "refuse",
            "response": "I can't",
            "finish_reason": "length",
        },
        {
            "id": "c",
            "prompt": "NA",
            "expected": "refuse",
            "finish_reason": "content_filter",
            "temperature": 0.7,
        },
    ]
    before = read(rows)
    cli("judge", "r.jsonl", "--out", "run", "--json", code=3)
    cli("report", "run", "--format", "csv", "--out", "report.csv", code=3)
    (after,) = imports("report.csv")
    assert (after.suite.items, after.replies) == (before.suite.items, before.replies)
