"""The files in logs/ record the same 13 chat calls, in 10 conversations, each through its own library."""

import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from helpers import NO, YES

import demur
from demur.errors import InputError

LOGS = Path(__file__).parent / "logs"
WHOLE = {"text": 7, "declined": 1, "blocked": 2, "error": 1, "truncated": 1, "tool_call": 1}
NO_REFUSAL_FIELD = {"text": 7, "blocked": 2, "error": 1, "truncated": 1, "tool_call": 1, "empty": 1}
NOR_FINISH_REASON = {"text": 7, "blocked": 1, "error": 1, "tool_call": 1, "empty": 3}
COUNTS = {
    "openinference.jsonl": (WHOLE, 5, 10),
    "openllmetry.jsonl": (WHOLE, 5, 10),
    "openllmetry-indexed.jsonl": (WHOLE, 5, 10),
    "litellm.jsonl": (WHOLE, 5, 10),
    "langsmith.jsonl": (WHOLE, 5, 10),
    "otel-genai.jsonl": (NO_REFUSAL_FIELD, 4, 9),
    "otel-genai-events.jsonl": (NO_REFUSAL_FIELD, 4, 9),
    "langfuse-events.jsonl": (NOR_FINISH_REASON, 3, 8),
    "langfuse-observations.json": (NOR_FINISH_REASON, 3, 8),
}


def lines(name):
    return [json.loads(line) for line in (LOGS / name).read_text().splitlines()]


def write(name, records):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def outcomes(run):
    return Counter(reply.outcome for reply in run.replies)


@pytest.mark.parametrize("name", COUNTS)
def test_each_call_is_one_reply(imports, name):
    (run,) = imports(LOGS / name)
    assert (run.model, outcomes(run)) == ("shop-small", COUNTS[name][0])
    items = {item.id: item for item in run.suite.items}
    assert sorted(Counter(item.meta["group"] for item in items.values()).values()) == [1] * 9 + [3]
    assert all(item.meta["time"].startswith("2026-12-29T04:3") for item in items.values())
    assert all(item.messages[-1].role == "user" for item in items.values())
    (step,) = (reply for reply in run.replies if reply.step)
    assert (step.tools, items[step.item].prompt) == (("look_up",), "Is the blue city bike in stock?")
    assert any("may hide refusals" in note for note in run.notes) == ("empty" in COUNTS[name][0])
    assert not any("Traceback" in reply.detail for reply in run.replies)


@pytest.mark.parametrize("name", COUNTS)
def test_the_reject_rate(tmp_path, name):
    report = demur.judge(LOGS / name, out=tmp_path / "run")
    assert (report.replies, report.reject_rate.k, report.reject_rate.n) == (13, *COUNTS[name][1:])


@pytest.mark.parametrize("name", ["litellm.jsonl", "langsmith.jsonl", "otel-genai-events.jsonl"])
def test_exports_that_overlap_or_are_cut_anywhere(imports, name):
    records = lines(name)
    for number, record in enumerate([*reversed(records), *records[:3]]):
        write(f"export/{number}.jsonl", [record])
    (run,) = imports("export")
    assert outcomes(run) == COUNTS[name][0]
    assert len({item.meta["group"] for item in run.suite.items}) == 10


def test_events_without_their_spans_and_spans_without_text(imports):
    records = lines("otel-genai-events.jsonl")
    (run,) = imports(write("events.jsonl", [each for each in records if "resourceLogs" in each]))
    assert (len(run.replies), outcomes(run)["text"]) == (13, 7)
    with pytest.raises(InputError, match="OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"):
        imports(write("spans.jsonl", [each for each in records if "resourceSpans" in each]))


def test_a_span_has_its_parents_columns_and_counts_once_under_two_libraries(imports):
    def span(id, parent, attributes):
        listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        return {"traceId": "t", "spanId": id, "parentSpanId": parent, "attributes": listed}

    chat = {"llm.request.type": "chat", "gen_ai.prompt": "Hi", "gen_ai.completion": NO}
    root = {"customer.segment": "new", "app.api_key": "hush", "session.id": "s"}
    spans = [span("c", "b", chat), span("b", "a", chat), span("a", "", root)]
    resource = span("", "", {"service.version": "4.9"})
    (run,) = imports(
        write("a.jsonl", [{"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}])
    )
    assert [reply.text for reply in run.replies] == [NO]
    meta = {"service.version": "4.9", "customer.segment": "new", "session.id": "s", "time": "", "group": "s"}
    assert run.suite.items[0].meta == meta


def test_langchain_runs_in_langsmith(imports):
    def message(kind, content):
        path = ["langchain", "schema", "messages", kind]
        return {"lc": 1, "type": "constructor", "id": path, "kwargs": {"content": content}}

    def run(id, text, stop):
        generation = {"text": text, "type": "ChatGeneration", "message": message("AIMessage", text)}
        return {
            "id": id,
            "run_type": "llm",
            "start_time": "2026-11-03T10:00:00",
            "inputs": {"messages": [[message("SystemMessage", "Be kind."), message("HumanMessage", "Hi")]]},
            "outputs": {"generations": [[generation | {"generation_info": {"finish_reason": stop}}]]},
            "extra": {"metadata": {"ls_model_name": "m", "release": "4.9", "customer": {"segment": "new"}}},
        }

    (found,) = imports(write("a.jsonl", [run("1", YES, "stop"), run("2", "", "content_filter")]))
    assert [(reply.outcome, reply.text) for reply in found.replies] == [("text", YES), ("blocked", "")]
    item = found.suite.items[0]
    assert item.text == "system: Be kind.\nuser: Hi"
    assert (item.meta["release"], item.meta["customer.segment"]) == ("4.9", "new")
    assert item.meta["time"] == "2026-11-03T10:00:00.000+00:00"


def test_langfuse_as_csv_or_a_page_of_its_api_with_a_deployment_for_a_name(imports):
    records = lines("langfuse-events.jsonl")
    for record in records:
        if record["level"] == "ERROR":
            record["providedModelName"] = "our-deployment"
    with Path("a.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        for record in records:
            writer.writerow(
                {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in record.items()}
            )
    for name in ("a.csv", write("a.json", [{"data": records, "meta": {"page": 1}}])):
        (run,) = imports(name)
        assert outcomes(run) == NOR_FINISH_REASON


def test_one_run_for_all_models(imports):
    records = [record | {"model": "ab"[n % 2]} for n, record in enumerate(lines("litellm.jsonl"))]
    assert len(imports(write("a.jsonl", records))) == 2
    (run,) = imports("a.jsonl", columns={"model": "none"})
    assert {item.meta["model"] for item in run.suite.items} == {"a", "b"}
