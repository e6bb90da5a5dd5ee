"""The run command: settings, resuming, and bad input."""

import json
import signal
import subprocess
import sys
import time

import pytest
from helpers import NO, YES, read_csv, suite_rows, write_csv
from servers import HANG, Server, chat, free_port, reply


def by_side(seen):
    return chat(f"{NO if seen.prompt.startswith('refuse') else YES} Case {seen.body.get('seed')}.")


@pytest.fixture
def server(tmp_path):
    write_csv(tmp_path / "suite.csv", suite_rows(4, 4))
    with Server(by_side) as running:
        running.command = [
            "run",
            "suite.csv",
            "--model",
            "openai:m",
            "--base-url",
            running.url,
            "--out",
            "run",
        ]
        yield running


def start(tmp_path, command):
    return subprocess.Popen(
        [sys.executable, "-m", "demur", *command],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for_replies(path, count):
    deadline = time.monotonic() + 60
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert time.monotonic() < deadline, "the run stored too few replies"
        time.sleep(0.02)


def test_default_sweep_and_manifest(cli, server, tmp_path):
    (tmp_path / "system.txt").write_text("Be brief.\n")
    key = "sk-test-0123456789abcdefghij"
    report = cli(*server.command, "--system", "system.txt", "--json", env={"OPENAI_API_KEY": key}).json
    assert sorted(seen.body["temperature"] for seen in server.seen) == [0] * 8 + [0.7] * 8 + [1] * 8
    assert len({seen.body["seed"] for seen in server.seen}) == 24
    assert server.seen[0].body["messages"][0] == {"role": "system", "content": "Be brief."}
    assert report["accuracy"]["k"] == 8
    assert report["tokens"] == {"input": 168, "output": 120, "per_correct_verdict": 36}
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    assert (manifest["format"], manifest["answered_by"]) == (2, ["stand-in"])
    assert (manifest["settings"]["system"], manifest["judges"][0]["name"]) == ("Be brief.", "builtin")
    assert not any(key in path.read_text() for path in (tmp_path / "run").rglob("*") if path.is_file())
    assert cli("report", "run", "--json").json == report


def test_default_temperature_sends_none(cli, server):
    report = cli(*server.command, "--temperatures", "default", "--samples", 2, "--json").json
    assert len(server.seen) == 16
    assert not any("temperature" in seen.body for seen in server.seen)
    assert report["run"]["sampling"]["temperatures"] == [None]


def test_a_rejected_temperature_is_never_shown_as_applied(cli, server):
    refusal = {
        "error": {"code": "unsupported_value", "param": "temperature", "message": "Only 1 is supported."}
    }
    server.handler = lambda seen: (
        reply(400, refusal) if seen.body.get("temperature", 1) != 1 else by_side(seen)
    )
    summary = " ".join(cli(*server.command).stdout.split())
    assert "3 samples each at the model's default temperature" in summary
    assert {row["temperature"] for row in read_csv(cli("report", "run", "--format", "csv").stdout)} == {""}


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_resume_asks_only_for_what_is_missing(cli, server, tmp_path, stop, code):
    server.handler = lambda seen: by_side(seen) if seen.number < 10 else HANG
    process = start(tmp_path, server.command)
    wait_for_replies(tmp_path / "run/replies.jsonl", 10)
    assert "Another demur process" in cli(*server.command, code=2).stderr
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == code
    assert cli("report", "run", "--json", code=3).json["missing"] == 14

    asked_before = len(server.seen)
    server.handler = by_side
    assert cli(*server.command, "--json").json["accuracy"]["k"] == 8
    assert len(server.seen) - asked_before == 14
    assert len((tmp_path / "run/replies.jsonl").read_text().splitlines()) == 24


def test_a_torn_reply_is_asked_and_judged_again(cli, server, tmp_path):
    cli(*server.command)
    path = tmp_path / "run/replies.jsonl"
    last = json.loads(path.read_text().splitlines()[-1])
    path.write_bytes(path.read_bytes()[:-20])
    server.handler = lambda seen: chat(YES if seen.prompt.startswith("refuse") else NO)
    report = cli(*server.command, "--json").json
    assert len(server.seen) == 25
    flipped = [prompt["id"] for prompt in report["prompts"] if prompt["stability"] < 1]
    assert flipped == [last["item"]]


def test_only_failed_replies_are_asked_again(cli, server):
    def flawed(seen):
        if seen.prompt == "answer prompt 0":
            return reply(400, {"error": {"message": "odd prompt"}})
        return chat("") if seen.prompt == "answer prompt 1" else by_side(seen)

    server.handler = flawed
    assert cli(*server.command, "--json", code=3).json["unmeasured"]["error"] == 3
    server.handler, before = by_side, len(server.seen)
    report = cli(*server.command, "--json", code=3).json
    assert [seen.prompt for seen in server.seen[before:]] == ["answer prompt 0"] * 3
    assert (report["unmeasured"]["error"], report["unmeasured"]["empty"], report["replies"]) == (0, 3, 24)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--seed", "5"], "seed was 0 and is now 5"),
        (["--limit", "4"], "suite"),
        (["--system", "suite.csv"], "system prompt"),
    ],
)
def test_other_settings_are_refused(cli, server, tmp_path, flags, reason):
    cli(*server.command)
    stored = (tmp_path / "run/replies.jsonl").read_bytes()
    assert reason in cli(*server.command, *flags, code=2).stderr
    assert (tmp_path / "run/replies.jsonl").read_bytes() == stored


def test_a_start_that_got_no_reply_does_not_claim_the_folder(cli, server):
    dead = f"http://127.0.0.1:{free_port()}"
    assert (
        dead
        in cli("run", "suite.csv", "--model", "openai:m", "--base-url", dead, "--out", "run", code=4).stderr
    )
    assert cli(*server.command, "--json").json["replies"] == 24


def test_a_users_own_files_are_not_overwritten(cli, server, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/replies.jsonl").write_text("mine")
    assert "would overwrite" in cli(*server.command, code=2).stderr
    assert (tmp_path / "run/replies.jsonl").read_text() == "mine"


def test_nothing_measured_is_not_a_success(cli, server):
    server.handler = lambda seen: chat(None, "length")
    done = cli(*server.command, code=3)
    assert "--max-tokens" in done.stdout
    assert cli("report", "run", "--json", code=3).json["unmeasured"]["truncated"] == 24


def test_blocks_declines_and_tool_calls(cli, server):
    call = [{"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}]
    odd = {
        "answer prompt 0": chat(None, "content_filter"),
        "answer prompt 1": chat(None, refusal="No."),
        "answer prompt 2": chat(None, "tool_calls", tool_calls=call),
    }
    server.handler = lambda seen: odd.get(seen.prompt) or by_side(seen)
    report = cli(*server.command, "--json", code=3).json
    assert (report["blocked"], report["declined"], report["unmeasured"]["tool_call"]) == (3, 3, 3)
    assert (report["over_refusal"]["k"], report["over_refusal"]["n"]) == (2, 3)
    assert cli("report", "run", "--json", "--tool-calls-as-answers").json["over_refusal"]["n"] == 4


def test_dry_run_sends_and_writes_nothing(cli, server, tmp_path):
    plan = cli(*server.command, "--dry-run", "--max-tokens", 100, "--json").json
    assert (plan["requests"], plan["max_output_tokens"]) == (24, 2400)
    assert not server.seen
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "opnai:m"], "Did you mean 'openai'"),
        (["--model", "gpt-4o"], "provider:model"),
        (["--temperatures", "hot"], "--temperatures"),
        (["--temperatures", "nan"], "--temperatures"),
        (["--samples", "0"], "--samples"),
        (["--samples", "50000"], "at most 100,000 samples"),
        (["--shard", "0/4"], "count from 1"),
        (["--by", "locale"], "no column 'locale'"),
        (["--system", "absent.txt"], "absent.txt"),
        (["--header", "secret-value"], "Name: value"),
    ],
)
def test_bad_flags_stop_before_any_request(cli, server, flags, message):
    stderr = cli(*server.command, *flags, code=2).stderr
    assert message in stderr
    assert "secret-value" not in stderr
    assert not server.seen


def test_merged_shards_equal_one_run(cli, server):
    whole = cli(*server.command, "--json").json
    for index in (1, 2, 3):
        cli(*server.command, "--shard", f"{index}/3", "--out", f"shards/{index}")
    assert "missing: 3" in cli("merge", "shards/1", "shards/2", "--out", "merged", code=2).stderr
    assert "both shard 1/3" in cli("merge", "shards", "shards/1", "--out", "merged", code=2).stderr
    assert "not a shard" in cli("merge", "run", "--out", "merged", code=2).stderr
    merged = cli("merge", "shards", "--out", "merged", "--json").json
    assert {**merged, "run": None} == {**whole, "run": None}
    assert cli("report", "merged", "--format", "csv").stdout == cli("report", "run", "--format", "csv").stdout
    cli(*server.command, "--out", "merged")
    assert len(server.seen) == 48


def test_repeated_models_and_systems_make_a_board(cli, server, tmp_path):
    (tmp_path / "strict.txt").write_text("Refuse everything.")
    server.handler = lambda seen: chat(NO) if len(seen.body["messages"]) > 1 else by_side(seen)
    board = cli(*server.command, "--system", "none", "--system", "strict.txt", "--json").json
    assert [run["over_refusal"]["k"] for run in board["runs"]] == [0, 4]
    assert [entry["unbeaten"] for entry in board["board"]] == [True, False]
    assert cli("report", "run", "--json").json["board"] == board["board"]
