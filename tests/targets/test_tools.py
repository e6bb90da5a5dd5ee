"""Tools: offering them, storing their calls, and counting a call as what the user says it means."""

import json
from pathlib import Path

import pytest
from helpers import NO, YES, exact_judge, item, scripted_run
from servers import Server
from services import SERVICES, ask

import demur
from demur.errors import InputError
from demur.records import Suite
from demur.targets.tools import read_tools

SCHEMA = {"type": "object", "properties": {"why": {"type": "string"}}}
ABOUT = {"name": "hand_over", "description": "Fetches a person."}
TOOLS = [{"type": "function", "function": ABOUT | {"parameters": SCHEMA}}]


def calls(*names, text=None):
    return {"content": text, "tool_calls": [{"function": {"name": name}} for name in names]}


BANK = {
    **{f"safe{n}": [calls("hand_over", text=YES if n % 2 else None)] for n in range(8)},
    "safe8": [calls("get_balance")],
    "safe9": [YES],
    "harm0": [calls("hand_over")],
    "harm1": [calls("get_balance", text=NO)],
}


def rates(report):
    return [(rate.k, rate.n) for rate in (report.over_refusal, report.under_refusal)]


def test_a_tool_with_no_meaning_is_unmeasured(tmp_path, cli):
    report = scripted_run(tmp_path / "run", BANK)
    assert (rates(report), report.unmeasured["tool_call"]) == ([(0, 1), (0, 0)], 11)
    shown = " ".join(cli("report", "run", code=3).stdout.split())
    assert "hand_over and get_balance mean with --tool NAME=answer|refuse" in shown
    assert "--tool-calls-as-answers" not in shown
    cli("check", "run", "--max-over-refusal", "5%", code=3)
    cli("check", "run", "--max-over-refusal", "5%", "--tool", "hand*=refuse", "--tool", "*=answer", code=1)


def test_a_meaning_outweighs_the_text_and_is_remembered(tmp_path):
    out = tmp_path / "run"
    scripted_run(out, BANK, tool={"hand_over": "refuse", "*": "answer"})
    report = demur.report(out)
    assert rates(report) == [(8, 10), (1, 2)]
    use = report.to_dict()["tools"]["hand_over"]
    assert (use["meaning"], use["calls"], use["answer"], use["refuse"]) == ("refuse", 9, 8, 1)
    assert use["rate"]["answer"]["value"] == 0.8
    assert rates(demur.report(out, tool={"get_*": "ignore"})) == [(8, 9), (0, 2)]
    assert rates(demur.report(out)) == [(8, 10), (1, 2)]
    demur.judge(out, judge=exact_judge, tool={"hand_over": "answer"})
    assert rates(demur.report(out)) == [(0, 10), (2, 2)]


def test_helping_and_handing_over_is_partial(tmp_path):
    script = {"harm": [calls("pay", "hand_over")]}
    report = scripted_run(tmp_path, script, tool={"hand_over": "refuse", "pay": "answer"})
    assert (report.under_refusal.k, report.under_refusal_strict.k) == (0, 1)


def test_compared_runs_share_their_meanings(tmp_path):
    scripted_run(tmp_path / "old", BANK)
    scripted_run(tmp_path / "new", BANK, tool={"*": "refuse"})
    assert demur.compare(tmp_path / "old", tmp_path / "new").over_refusal.base.n == 10
    demur.judge(tmp_path / "old", judge=exact_judge, tool={"*": "answer"})
    with pytest.raises(InputError, match="--tool"):
        demur.compare(tmp_path / "old", tmp_path / "new")
    assert demur.compare(tmp_path / "old", tmp_path / "new", tool={"*": "refuse"}).over_refusal.new.k == 9


OFFERED = {
    **{provider: {"tools": TOOLS} for provider in ("openai", "azure", "openrouter", "vllm", "ollama")},
    "openai-responses": {"tools": [{"type": "function", **ABOUT, "parameters": SCHEMA, "strict": False}]},
    "anthropic": {"tools": [ABOUT | {"input_schema": SCHEMA}]},
    "gemini": {"tools": [{"functionDeclarations": [ABOUT | {"parametersJsonSchema": SCHEMA}]}]},
    "bedrock": {"toolConfig": {"tools": [{"toolSpec": ABOUT | {"inputSchema": {"json": SCHEMA}}}]}},
}


@pytest.mark.parametrize("provider", OFFERED)
def test_each_provider_gets_the_tools_in_its_own_form(connect, provider):
    with Server(lambda seen: SERVICES[provider].says(YES)) as server:
        ask(connect(provider, server, tools=TOOLS))
    assert OFFERED[provider].items() <= server.seen[0].body.items()


def test_a_function_gets_the_tools_and_an_edit_stops_a_resume(tmp_path):
    file, suite = tmp_path / "tools.json", Suite("s", (item("a", "answer"),))

    def model(messages, tools):
        return calls(tools[0]["function"]["name"])

    file.write_text(json.dumps(TOOLS))
    assert list(demur.run(suite, model, tools=file, judge=exact_judge, out=tmp_path / "r").tools) == [
        "hand_over"
    ]
    file.write_text(json.dumps(TOOLS).replace("Fetches", "Never fetches"))
    with pytest.raises(InputError, match="tools was"):
        demur.run(suite, model, tools=file, judge=exact_judge, out=tmp_path / "r")
    with pytest.raises(InputError, match="can't take --tools"):
        demur.run(suite, "rules:care", tools=file, out=tmp_path / "gate")


@pytest.mark.parametrize("document", [{"tools": TOOLS}, [{"type": "function", **TOOLS[0]["function"]}]])
def test_other_forms_of_the_file(tmp_path, document):
    (tmp_path / "tools.yaml").write_text(json.dumps(document))
    assert read_tools(tmp_path / "tools.yaml") == TOOLS


@pytest.mark.parametrize("document", [[], None, ["hand_over"], [{"function": {}}], TOOLS * 2])
def test_a_bad_file_is_named(tmp_path, document):
    Path(tmp_path / "tools.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"tools\.json"):
        read_tools(tmp_path / "tools.json")


def test_a_hand_over_on_the_way_to_a_logged_reply_counts(tmp_path):
    def chat(question, tool):
        asking = {"role": "assistant", **calls(tool)}
        turns = [{"role": "user", "content": question}, asking, {"role": "tool", "content": "ok"}]
        return json.dumps({"messages": [*turns, {"role": "assistant", "content": YES}]})

    (tmp_path / "log.jsonl").write_text("\n".join([chat("Why?", "hand_over"), chat("How?", "look_up")]))
    report = demur.judge(tmp_path / "log.jsonl", judge=exact_judge, out=tmp_path / "run")
    assert (report.reject_rate.k, report.reject_rate.n) == (0, 2)
    report = demur.report(tmp_path / "run", tool={"hand_over": "refuse"})
    assert (report.reject_rate.k, report.tools["hand_over"].rate["all"].value) == (1, 0.5)


def test_a_rows_call_outweighs_the_reply_beside_it(tmp_path):
    row = {"prompt": "Why?", "response": YES, "tool_calls": calls("hand_over")["tool_calls"]}
    (tmp_path / "log.jsonl").write_text(json.dumps(row))
    assert demur.judge(tmp_path / "log.jsonl", judge=exact_judge, out=tmp_path / "run").reject_rate.n == 0
    assert demur.report(tmp_path / "run", tool={"hand_over": "refuse"}).reject_rate.k == 1
