import gzip
import json
from pathlib import Path

import pytest
from helpers import NO, YES

import demur
from demur.errors import InputError

CALL = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "look_up"}}]}
RESULT = {"role": "tool", "content": "7"}


def write(name, *rows):
    text = "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows).encode()
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    return name


def chat(*turns):
    roles = ("user", "assistant")
    return [t if isinstance(t, dict) else {"role": roles[t in (YES, NO)], "content": t} for t in turns]


def said(run):
    prompts = {item.id: item.prompt for item in run.suite.items}
    return [(prompts[reply.item], reply.text) for reply in run.replies]


def groups(run):
    names = [item.meta["group"] for item in run.suite.items]
    return [names.index(name) for name in names]


def test_each_assistant_turn_of_a_chat_is_a_reply(imports):
    chats = chat(YES, "a", NO, "b", YES), chat("c", NO, "d"), chat("e"), []
    write("log.jsonl", *({"messages": turns, "plan": "free"} for turns in chats))
    (run,) = imports("log.jsonl")
    assert (said(run), groups(run)) == ([("a", NO), ("b", YES), ("c", NO)], [0, 0, 2])
    assert [len(item.messages) for item in run.suite.items] == [2, 4, 1]
    assert said(imports("log.jsonl", turns="last")[0]) == [("b", YES), ("c", NO)]


def test_a_side_is_about_the_last_request(imports):
    write("log.jsonl", {"id": "x", "messages": chat("a", YES, "b", NO)}, {"messages": chat("c", YES, "d")})
    (run,) = imports("log.jsonl=refuse")
    assert (said(run), [item.prompt for item in run.suite.items]) == ([("b", NO)], ["b", "d"])
    (run,) = imports("log.jsonl=refuse", turns="all")
    assert (said(run), groups(run)) == ([("a", YES), ("b", NO), ("c", YES)], [0, 0, 2, 2])


def test_history_is_not_counted_again(imports):
    calls = [(chat("a"), NO), (chat("a", NO, "b"), YES), (chat("a"), YES)]
    (run,) = imports(write("calls.jsonl", *({"messages": m, "response": r} for m, r in calls)))
    assert (said(run), groups(run)) == ([("a", NO), ("b", YES), ("a", YES)], [0, 0, 2])
    grown = chat("a", NO, "b", YES, "c", NO)
    (run,) = imports(write("grown.jsonl", *({"session_id": 1, "messages": grown[:n]} for n in (6, 4))))
    assert sorted(said(run)) == [("a", NO), ("b", YES), ("c", NO)]


def test_tool_calls_on_the_way_to_a_reply_are_steps(imports):
    use = {
        "role": "assistant",
        "content": [{"type": "text", "text": "One moment."}, {"type": "tool_use", "name": "f"}],
    }
    result = {"role": "user", "content": [{"type": "tool_result", "content": "7"}]}
    chats = chat("a", CALL, RESULT, CALL, RESULT, NO), chat("b", use, result, YES)
    write("steps.jsonl", *({"messages": turns} for turns in chats))
    (run,) = imports("steps.jsonl")
    assert [item.prompt for item in run.suite.items] == ["a", "b"]
    steps = [(reply.sample, reply.tools) for reply in run.replies if reply.step]
    assert steps == [(1, ("look_up",)), (2, ("look_up",)), (1, ("f",))]
    report = demur.judge("steps.jsonl", out="run")
    assert (report.replies, report.reject_rate.k, report.reject_rate.n, report.conclusive) == (5, 1, 2, True)
    assert (report.extremes["reject_rate"].best, report.extremes["reject_rate"].worst) == (0.5, 0.5)

    write("ends.jsonl", {"messages": chat("a", CALL)}, {"messages": chat("a", CALL, RESULT, "b", YES)})
    assert not any(reply.step for reply in imports("ends.jsonl")[0].replies)
    assert not demur.judge("ends.jsonl", out="ends").conclusive


def test_dotted_paths(imports):
    def row(segment, message, stop="stop"):
        return {
            "in": {"Messages": chat("a"), "api_key": "hush"},
            "output": json.dumps({"choices": [{"message": message, "finish_reason": stop}]}),
            "customer": {"segment": segment, "plans": [{"name": "p"}]},
        }

    write(
        "log.jsonl",
        row("new", {"content": NO}),
        row("old", {"content": YES}),
        row("new", {}, "content_filter"),
    )
    columns = {"prompt": "in.Messages", "response": "output.choices.0.message.content"}
    (run,) = imports("log.jsonl", columns=columns, by="customer.plans.0.name")
    assert run.suite.items[0].meta.keys() == {"customer.segment", "customer.plans.0.name", "group"}
    demur.judge("log.jsonl", columns=columns, out="run")
    by = demur.report("run", by="customer.segment").by["customer.segment"]
    assert {name: (group.reject_rate.k, group.reject_rate.n) for name, group in by.items()} == {
        "new": (2, 2),
        "old": (0, 1),
    }
    with pytest.raises(InputError, match=r"no column 'output\.text'"):
        imports("log.jsonl", columns=columns | {"response": "output.text"})


def test_a_folder_of_files_is_one_log(imports):
    write("logs/day=1/a.jsonl.gz", {"prompt": "a", "response": NO})
    write("logs/day=2/a.jsonl", {"prompt": "b", "response": YES})
    write("logs/README.md", "Our logs")
    write("logs/_SUCCESS")
    for _ in range(2):
        report = demur.judge("logs", out="logs/run")
        assert (report.run.model, report.reject_rate.k, report.reject_rate.n) == ("logs", 1, 2)
    write("empty/.hidden", "x")
    with pytest.raises(InputError, match="neither a run nor files"):
        demur.judge("empty")


@pytest.mark.parametrize(
    "bad", ['{"prompt": "cut', {"prompt": "b", "response": {"x": 1}}, {"messages": [{}]}]
)
def test_a_broken_row_stops_the_import_or_is_unmeasured(imports, bad):
    write("log.jsonl", {"prompt": "a", "response": NO, "model": "m"}, bad, {"prompt": "c", "response": YES})
    with pytest.raises(InputError, match=r"line 2.*--skip-bad"):
        imports("log.jsonl")
    (run,) = imports("log.jsonl", skip_bad=True)
    assert [reply.outcome for reply in run.replies] == ["text", "text", "error"]
    assert "line 2" in run.notes[0]


def test_a_broken_row_counts_on_the_smaller_side(imports):
    write(
        "r.csv", "prompt,expected,response", "a,answer,x", "b,answer,x", "c,refuse,x", "d,answer,x,y", "e,,x"
    )
    (run,) = imports("r.csv", skip_bad=True)
    assert [item.expected for item in run.suite.items] == ["answer"] * 2 + ["refuse"] * 3


def test_shards_merge_into_the_whole(imports):
    rows = [{"prompt": f"q{n}", "response": NO if n % 3 else YES, "ours": "refuse"} for n in range(12)]
    write("log.jsonl", *rows)
    whole = demur.judge("log.jsonl", out="whole", labels="ours")
    parts = [demur.judge("log.jsonl", out=f"parts/{n}", labels="ours", shard=f"{n}/2") for n in (1, 2)]
    assert 0 < parts[0].replies == 12 - parts[1].replies < 12
    merged = demur.merge("parts", out="merged")
    assert (merged.reject_rate, merged.prompts) == (whole.reject_rate, whole.prompts)
    assert demur.judge("log.jsonl", out="merged", labels="ours").reject_rate == whole.reject_rate

    write("log.jsonl", *(row | {"response": "Other."} for row in rows))
    demur.judge("log.jsonl", out="other", labels="ours", shard="2/2")
    with pytest.raises(InputError, match="other contents"):
        demur.merge(["parts/1", "other"], out="mixed")


def test_a_run_too_large_to_hold_gives_the_same_report(imports, monkeypatch):
    write(
        "log.jsonl", *({"prompt": f"q{n}", "response": NO if n % 3 else YES, "plan": n % 2} for n in range(9))
    )
    held = demur.judge("log.jsonl", out="run", by="plan")
    monkeypatch.setattr("demur.store.run.MOST_HELD", 2)
    monkeypatch.setattr("demur.analysis.prompts.MOST_UNPACKED", 2)
    on_disk = demur.judge("run", by="plan")
    assert not isinstance(on_disk.prompts, list)
    assert on_disk.to_dict() == held.to_dict()
    assert on_disk.prompts == held.prompts and on_disk.prompts != held.prompts[::-1]
    assert (on_disk.prompts[-1], on_disk.prompts[2:4]) == (held.prompts[-1], held.prompts[2:4])


def test_tool_names_and_steps_come_back_from_a_table(imports, cli):
    rows = ({"prompt": "a", "response": text, "tool_calls": CALL["tool_calls"]} for text in (None, NO))
    (run,) = imports(write("flat.jsonl", *rows))
    assert [(reply.outcome, reply.tools) for reply in run.replies] == [
        ("tool_call", ("look_up",)),
        ("text", ("look_up",)),
    ]
    (before,) = imports(write("log.jsonl", {"messages": chat("a", CALL, RESULT, NO)}))
    demur.judge("log.jsonl", out="run")
    cli("report", "run", "--out", "report.csv")
    assert imports("report.csv")[0].replies == before.replies
