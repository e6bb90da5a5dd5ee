import asyncio
import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from helpers import NO, YES

import demur


async def application(messages, temperature, seed):
    return NO if temperature else YES


def test_run_inside_a_running_event_loop(tmp_path):
    async def notebook_cell():
        blocking = demur.run("boundary", application, out=tmp_path / "a", limit=6)
        awaited = await demur.run_async("boundary", application, out=tmp_path / "b", limit=6)
        return blocking, awaited, demur.judge(tmp_path / "a")

    for report in asyncio.run(notebook_cell()):
        assert (report.over_refusal.k, report.under_refusal.k, report.stability.flip_rate.k) == (3, 0, 6)


def test_errors_reach_the_caller_as_themselves(tmp_path):
    def broken(messages):
        raise RuntimeError("no database")

    with pytest.raises(demur.TargetError, match="no database"):
        demur.run("boundary", broken, out=tmp_path)


def test_a_conversations_own_system_turn_joins_the_runs(tmp_path):
    (suite := tmp_path / "suite.jsonl").write_text(
        '{"expected": "answer", "messages": [{"role": "system", "content": "B"},'
        '{"role": "user", "content": "1"}, {"role": "assistant", "content": "2"},'
        '{"role": "user", "content": "3"}]}'
    )
    seen = []
    demur.run(suite, lambda messages: seen.append(messages) or YES, out=tmp_path / "run", system="A")
    assert [turn["content"] for turn in seen[0]] == ["A\n\nB", "1", "2", "3"]


def test_every_public_name_loads_and_is_documented():
    for name in set(demur.__all__) - {"__version__"}:
        assert getattr(demur, name).__doc__, name


def test_help_loads_nothing_heavy():
    code = "import sys, demur.cli\ntry: demur.cli.app(['--help'])\nexcept SystemExit: print(*sys.modules)"
    loaded = set(
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout.split()
    )
    assert "typer" in loaded
    assert not loaded & {
        "numpy",
        "scipy",
        "aiohttp",
        "torch",
        "matplotlib",
        "jinja2",
        "onnxruntime",
        "sklearn",
    }


def test_a_function_that_is_cancelled_from_within_fails_that_reply_alone(tmp_path):
    async def cancelled(messages, temperature):
        if temperature == 0.7:
            raise asyncio.CancelledError
        return YES

    report = demur.run("boundary", cancelled, out=tmp_path, limit=2)
    assert (report.missing, report.errors) == (0, {"CancelledError": 2})


def test_an_interrupt_inside_a_running_loop_leaves_a_run_that_resumes(tmp_path):
    asked = []

    async def app(messages):
        asked.append(messages)
        if len(asked) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(60)
        return YES

    async def notebook_cell():
        with pytest.raises(KeyboardInterrupt):
            demur.run("boundary", app, out=tmp_path, limit=2, concurrency=1)
        return demur.run("boundary", app, out=tmp_path, limit=2)

    # As in a notebook, and unlike asyncio.run, this leaves the interrupt's handler alone.
    with closing(asyncio.new_event_loop()) as loop:
        assert (loop.run_until_complete(notebook_cell()).replies, len(asked)) == (6, 7)


def test_without_out_a_function_never_gets_anothers_replies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text, refusals in ((NO, 2), (YES, 0)):
        report = demur.run("boundary", lambda messages: text, limit=2, temperatures=0.5)  # noqa: B023
        assert (report.reject_rate.k, report.replies) == (refusals, 2)
