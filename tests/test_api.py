import asyncio
import subprocess
import sys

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
