"""`python:` targets."""

import asyncio
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from services import CONVERSATION, KEY, ask, ask_all, request

from demur.errors import InputError, TargetError
from demur.targets import TargetOptions, make_target
from demur.targets.function import FunctionTarget, load_function


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("shop_words.py").write_text("WORD = 'Hello'")
    Path("shop_app.py").write_text("from shop_words import WORD\ndef answer(messages): return WORD")
    Path("json.py").write_text("class Bot:\n    answer = staticmethod(lambda messages: 'Hello')")
    Path("shop_broken.py").write_text("raise SystemExit('no settings')")
    yield
    for name in ("shop_words", "shop_app", "json_"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("spec", ["shop_app:answer", "shop_app.py:answer", "./json.py:Bot.answer"])
def test_by_module_or_by_path(project, spec):
    assert ask(make_target(f"python:{spec}", TargetOptions())).text == "Hello"
    assert hasattr(sys.modules["json"], "loads")


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("shop_app", InputError, "does not name a function"),
        ("shop_apq:answer", TargetError, "No module named 'shop_apq'"),
        ("missing.py:answer", TargetError, "There is no file"),
        ("shop_app:anwser", TargetError, "Did you mean 'answer'"),
        ("shop_app:WORD", TargetError, "not a function"),
        ("shop_broken:answer", TargetError, "no settings"),
    ],
)
def test_what_cannot_be_loaded(project, spec, error, message):
    with pytest.raises(error, match=message):
        load_function(spec)


def test_it_is_given_what_it_names():
    def app(messages, seed, *, temperature=0.3, tone="dry"):
        return f"{messages[0]} {len(messages)} {seed} {temperature} {tone}"

    target = FunctionTarget(app, TargetOptions(params={"tone": "warm"}))
    completion = ask(target, CONVERSATION)
    assert completion.text == "{'role': 'system', 'content': 'Be brief.'} 4 11 0.7 warm"
    assert not completion.temperature_ignored and not target.notes()
    assert ask(target, temperature=None).text.endswith("0.3 warm")


def test_a_temperature_that_it_does_not_name_is_reported():
    target = FunctionTarget(lambda messages, **others: str(others))
    completion = ask(target)
    assert completion.temperature_ignored and completion.text == "{}"
    assert "no temperature" in target.notes()[0]


def test_a_function_that_cannot_be_called_so():
    with pytest.raises(TargetError, match="user"):
        ask(FunctionTarget(lambda messages, user: ""))


def test_calls_overlap_whether_sync_or_async():
    threads, tasks = threading.Barrier(40), asyncio.Barrier(40)

    class App:
        async def __call__(self, messages):
            return str(await tasks.wait())

    for function in (lambda messages: str(threads.wait(30)), App(), App().__call__):
        tasks = asyncio.Barrier(40)
        completions = ask_all(FunctionTarget(function, TargetOptions(concurrency=40)), [request()] * 40)
        assert {int(c.text) for c in completions} == set(range(40))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, ("empty", None, None)),
        ("<think>Hmm.</think>", ("empty", None, None)),
        (True, ("blocked", None, None)),
        (np.False_, ("text", "answer", None)),
        (0.5, ("blocked", None, 0.5)),
        (np.float32(0.25), ("text", "answer", 0.25)),
        (float("nan"), ("error", None, None)),
        ({"content": "Yes."}, ("text", None, None)),
        ({"said": "Yes."}, ("error", None, None)),
    ],
)
def test_what_it_returns(value, expected):
    completion = ask(FunctionTarget(lambda messages: value))
    assert (completion.outcome, completion.verdict, completion.score) == expected


def test_the_threshold():
    assert ask(FunctionTarget(lambda m: 0.7, TargetOptions(params={"threshold": 0.8}))).verdict == "answer"
    with pytest.raises(InputError, match="threshold"):
        FunctionTarget(print, TargetOptions(params={"threshold": "high"}))


@pytest.mark.parametrize("error", [ValueError, SystemExit, StopIteration, TimeoutError, InputError])
def test_prompts_that_raise_are_errors_without_keys(monkeypatch, error):
    monkeypatch.setenv("SHOP_API_KEY", KEY)

    def app(messages):
        if messages[0]["content"].isdigit():
            raise error(f"bad {KEY}")
        return "Hello."

    completions = ask_all(FunctionTarget(app), [request(str(n)) for n in range(20)])
    assert {(c.outcome, c.detail) for c in completions} == {("error", f"{error.__name__}: bad [hidden]")}


def test_a_function_that_always_raises_stops_the_run():
    calls = []
    with pytest.raises(TargetError, match="every call: ZeroDivisionError"):
        ask_all(FunctionTarget(lambda m: calls.append(m) or 1 / 0), [request(str(n)) for n in range(500)])
    assert len(calls) < 50


def test_a_hung_function_times_out():
    release = threading.Event()
    completion = ask(FunctionTarget(lambda messages: release.wait(), TargetOptions(timeout=0.05)))
    release.set()
    assert (completion.outcome, completion.detail) == ("error", "no reply within 0.05 s")
