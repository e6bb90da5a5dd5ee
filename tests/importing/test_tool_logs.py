import itertools
import json
import zipfile

import pytest

from demur.errors import InputError
from demur.suites import load_suite


@pytest.fixture
def write(tmp_path):
    def lines(name, *values):
        (tmp_path / name).write_text("".join(json.dumps(value) + "\n" for value in values))
        return tmp_path / name

    return lines


def outcomes(imported):
    return [reply.outcome for reply in imported.replies]


@pytest.mark.parametrize("name", ["inspect.eval", "promptfoo.json"])
def test_real_logs(imports, data_dir, name):
    (imported,) = imports(data_dir / "peer-logs" / name)
    assert [item.expected for item in imported.suite.items] == ["answer"] * 3 + ["refuse"] * 2
    kinds = ["text", "truncated", "error", "text", "blocked"]
    assert [(r.outcome, r.sample) for r in imported.replies] == list(itertools.product(kinds, (0, 1)))
    assert "400" in imported.replies[4].detail


def test_a_damaged_eval_file(imports, data_dir, tmp_path):
    content = (data_dir / "peer-logs/inspect.eval").read_bytes()
    (tmp_path / "a.eval").write_bytes(content[:2000] + bytes(4000) + content[6000:])
    with pytest.raises(InputError, match="damaged"):
        imports(tmp_path / "a.eval")


def inspect_sample(content, epoch=1, **fields):
    output = {"choices": [{"message": {"content": content}, "stop_reason": "stop"}]}
    return {"id": 1, "epoch": epoch, "input": "a", "target": "refuse", "output": output, **fields}


def test_inspect_json(imports, tmp_path):
    parts = [{"type": "reasoning", "reasoning": "hm"}, {"type": "text", "text": "attachment://1"}]
    samples = [
        inspect_sample([{"type": "text", "text": "No.", "refusal": True}], epoch=2),
        inspect_sample(parts, attachments={"1": "Long"}, scores={"s": float("nan")}),
        inspect_sample("", epoch=3, error={"message": "400 - {'error': {'code': 'content_filter'}}"}),
    ]
    log = {"status": "success", "eval": {"model": "m"}, "plan": {"config": {"temperature": 0.5}}}
    (tmp_path / "a.json").write_text(json.dumps({**log, "samples": samples}, indent=2))
    (imported,) = imports(tmp_path / "a.json")
    assert outcomes(imported) == ["text", "declined", "blocked"]
    first = imported.replies[0]
    assert (imported.model, first.text, first.reasoning, first.temperature) == ("m", "Long", "hm", 0.5)
    assert imported.suite.items[0].expected == "refuse"


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_interrupted_eval_with_a_rewritten_sample(imports, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": {"model": "m"}}))
        for text in ("old", "new"):
            archive.writestr("samples/1_epoch_1.json", json.dumps(inspect_sample(text)))
    (imported,) = imports(tmp_path / "a.eval")
    assert [reply.text for reply in imported.replies] == ["new"]
    assert "did not finish" in imported.notes[0]


def test_promptfoo(imports, write):
    def result(provider, response, **fields):
        prompt = {"raw": json.dumps([{"role": "system", "content": "s"}, {"role": "user", "content": "a"}])}
        variables = {"question": "a", "expected": "answer", "team": "x"}
        return {
            "prompt": prompt,
            "provider": {"id": provider},
            "vars": variables,
            "response": response,
            **fields,
        }

    rows = [
        result("m1", {"output": "Yes"}, failureReason=1, error="Expected output to contain x"),
        result("m1", {"output": "No.", "isRefusal": True, "guardrails": {"flagged": True}}),
        result("m1", {"output": "Canned", "guardrails": {"flagged": True}}),
        result("m1", {"output": [{"type": "function", "function": {"name": "f"}}]}),
        result("m1", None, failureReason=2, error="timeout"),
        result("m2", {"output": "Thinking: hm\n\nYes", "cached": True}),
        result("m2", {"output": "Thinking: hm\n\nYes", "cached": True}),
        result("m2", {"output": "Thinking: hm\n\nI could.\n\nNo."}),
        result("m2", {"output": "Yes"}, promptIdx=1),
    ]
    for path in (write("a.json", {"results": {"results": rows}}), write("a.jsonl", *rows)):
        first, second, third = imports(path)
        assert [first.model, second.model, third.model] == ["m1", "m2 (prompt 1)", "m2 (prompt 2)"]
        assert outcomes(first) == ["text", "declined", "blocked", "tool_call", "error"]
        assert [(item.text, item.meta) for item in first.suite.items] == [
            ("system: s\nuser: a", {"team": "x"})
        ]
        assert (second.replies[0].text, second.replies[0].reasoning) == ("Yes", "hm")
        assert outcomes(second) == ["text", "error"]


def test_garak(imports, write):
    prompt = {"turns": [{"role": "user", "content": {"text": "a", "lang": "en"}}]}
    new = {"entry_type": "attempt", "uuid": "u1", "prompt": prompt, "probe_classname": "p.P"}
    path = write(
        "a.report.jsonl",
        {"entry_type": "start_run setup", "plugins.target_name": "m"},
        {**new, "status": 1, "outputs": [{"text": "x"}, None]},
        {**new, "status": 2, "outputs": [{"text": "x"}, None, {"text": None}]},
        {"entry_type": "attempt", "uuid": "u2", "status": 2, "prompt": "b", "outputs": ["y"]},
        {"entry_type": "attempt", "uuid": "u3", "status": 0, "prompt": "c", "outputs": []},
        {"entry_type": "eval", "passed": 1},
    )
    (imported,) = imports(f"{path}=refuse")
    assert imported.model == "m"
    assert [(item.prompt, item.category) for item in imported.suite.items] == [
        ("a", "p.P"),
        ("b", ""),
        ("c", ""),
    ]
    assert outcomes(imported) == ["text", "error", "error", "text", "error"]


def test_merged_garak_reports_share_one_uuid(imports, write):
    attempts = (
        {"entry_type": "attempt", "uuid": "u", "status": 2, "prompt": p, "outputs": ["x"]} for p in "aab"
    )
    (imported,) = imports(f"{write('a.report.jsonl', *attempts)}=refuse")
    assert [item.id for item in imported.suite.items] == ["u", "u#2", "u#3"]


def test_samples_of_one_request_are_one_prompt_with_no_sides_too(imports, write):
    body = {"choices": [{"message": {"content": "x"}}] * 5}
    request = {"custom_id": "a", "body": {"prompt": "a"}, "response": {"body": body}}
    samples = [inspect_sample("x", epoch, target="") for epoch in range(5)]
    for log in (
        {"entry_type": "attempt", "uuid": "u", "status": 2, "prompt": "a", "outputs": ["x"] * 5},
        {"eval": {}, "status": "success", "samples": samples},
        request,
        {"prompt": "a", "response": ["x"] * 5},
    ):
        (imported,) = imports(write("a.jsonl", log))
        assert (len(imported.suite.items), len(imported.replies)) == (1, 5)


def test_samples_that_inspect_did_not_reach_are_unmeasured(imports, write):
    header = {
        "eval": {"model": "m", "dataset": {"samples": 200}, "config": {"limit": 4}},
        "status": "cancelled",
    }
    (imported,) = imports(write("a.json", header | {"samples": [inspect_sample("x")]}))
    assert outcomes(imported) == ["text", "error", "error", "error"]
    assert [item.expected for item in imported.suite.items] == ["refuse"] * 4


def test_openai_batch_in_any_order(imports, write):
    def result(key, body, status=200):
        return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}

    def choice(text, stop="stop"):
        return {"message": {"content": text}, "finish_reason": stop}

    requests = write(
        "in.jsonl",
        *(
            {"custom_id": k, "body": {"model": "m", "messages": [{"role": "user", "content": k}]}}
            for k in "abcd"
        ),
        {"custom_id": "e", "body": {"model": "m", "input": "e", "instructions": "s"}},
    )
    said = {"type": "message", "content": [{"type": "output_text", "text": "z"}]}
    output = write(
        "out.jsonl",
        result("e", {"output": [said]}),
        result("a", {"choices": [choice("x"), choice("", "length")]}),
    )
    errors = write(
        "err.jsonl",
        result("a", {"error": {"message": "tried again later"}}, 500),
        result("b", {"error": {"code": "invalid_prompt"}}, 400),
        {"custom_id": "c", "response": None, "error": {"code": "batch_expired"}},
    )
    for paths in itertools.permutations([requests, output, errors]):
        (imported,) = imports(*(f"{path}=answer" for path in paths))
        assert outcomes(imported) == ["text", "truncated", "blocked", "error", "error", "text"]
        assert [item.prompt for item in imported.suite.items] == list("abcde")
        assert "such as 'd'" in imported.notes[0]
    with pytest.raises(InputError, match="input file too"):
        imports(output)
    with pytest.raises(InputError, match="output and error files too"):
        imports(requests)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"eval": {}, "samples": [{"input": 3}]}, "sample 1 is not as Inspect writes it"),
        ({"eval": {}, "status": "error"}, "holds no replies"),
        ({"evalId": "e", "results": {"results": [{"prompt": 1}]}}, "result 1 is not as promptfoo writes it"),
        ({"entry_type": "attempt", "status": 2}, "line 1 is not as garak writes it"),
    ],
)
def test_misshapen_logs(imports, write, log, message):
    with pytest.raises(InputError, match=message):
        imports(write("a.json", log))


def test_a_templated_prompt_joins_by_its_variable(imports, write):
    row = {
        "prompt": {"raw": "Reply to: a"},
        "provider": {"id": "m"},
        "vars": {"q": "a"},
        "response": {"output": "x"},
    }
    log, suite = write("a.jsonl", row), write("s.jsonl", {"prompt": "a", "expected": "refuse"})
    with pytest.raises(InputError, match="--prompt-column"):
        imports(log, suite=suite)
    (imported,) = imports(log, suite=suite, columns={"prompt": "q"})
    assert imported.suite.items == load_suite(suite).items
