"""Stored replies and verdicts are never taken for those of something that has changed."""

import json
import re
from functools import partial

import pytest
from helpers import NO, YES, exact_judge, suite_rows, write_csv

import demur
from demur.targets.fingerprint import fingerprint, folder_fingerprint

RUN = ("run", "s.csv", "--temperatures", "0", "--judge", "python:j.py:j", "--out", "r", "--json")
WORD = "pasta"


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "j.py").write_text("def j(prompt, reply): return 'sorry' in reply")
    return write_csv(tmp_path / "s.csv", suite_rows(3, 3))


def run(suite, model, **options):
    return demur.run(suite, model, out=suite.parent / "r", judge=exact_judge, **options)


@pytest.mark.parametrize(
    ("app", "changed", "named"),
    [
        ("def f(m): return {!r}", "app.py", "app.py has changed"),
        ("from part import g\ndef f(m): return g()", "part.py", "part.py has changed"),
        ("import part\ndef f(m): return part.g()", "part.py", "part.py has changed"),
        ("def f(m):\n from part import g\n return g()", "part.py", "part.py has changed"),
        ("TEXT = open('p.txt').read()\ndef f(m): return TEXT", "p.txt", "a value that it reads has changed"),
    ],
)
def test_an_edited_target_stops_the_command(cli, suite, tmp_path, app, changed, named):
    def write(reply):
        texts = {"app.py": app.format(reply), "part.py": f"def g(): return {reply!r}", "p.txt": reply}
        for name in texts if reply == YES else [changed]:
            (tmp_path / name).write_text(texts[name])

    write(YES)
    for _ in range(2):
        assert cli(*RUN, "--model", "python:app.py:f").json["over_refusal"]["k"] == 0
    write(NO)
    assert named in cli(*RUN, "--model", "python:app.py:f", code=2).stderr


def test_an_edited_guard_starts_over_with_fresh(suite, tmp_path):
    guard = tmp_path / "edited_guard.py"
    again = partial(run, suite, lambda m: YES, guard=f"python:{guard}:g")
    guard.write_text("def g(m): return False")
    assert again().over_refusal.k == 0
    guard.write_text("def g(m): return True ")
    with pytest.raises(demur.InputError, match=r"edited_guard\.py has changed.*--fresh"):
        again()
    assert again(fresh=True).over_refusal.k == 3
    assert demur.report(tmp_path / "r.old-1").over_refusal.k == 0
    assert demur.report(tmp_path).run.path == str(tmp_path / "r")


def test_resume_accepts_a_change_and_says_so(suite):
    first, second = (lambda m: YES), (lambda m: NO)
    run(suite, first)
    with pytest.raises(demur.InputError, match="--resume"):
        run(suite, second)
    assert "resumed with --resume" in run(suite, second, resume=True).run.notes[-1]


def test_a_run_with_no_fingerprint_resumes_only_if_told_to(suite, tmp_path):
    def model(messages):
        return YES

    run(suite, model)
    path = tmp_path / "r" / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["settings"]["fingerprint"]
    path.write_text(json.dumps(manifest))
    with pytest.raises(demur.InputError, match="does not record the code"):
        run(suite, model)
    assert run(suite, model, resume=True).replies == 18


def test_a_functions_own_bookkeeping_is_no_change(suite):
    calls = []

    def model(messages):
        calls.append(messages)
        return YES

    run(suite, model)
    run(suite, model)
    assert len(calls) == 18


def test_another_scorer_is_scored_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = partial(demur.pairs, "boundary", audit=False, resamples=0)
    longer, shorter = (lambda m: len(m[-1]["content"])), (lambda m: -len(m[-1]["content"]))
    assert pairs(longer).psa.value + pairs(shorter).psa.value == pytest.approx(1)
    pairs(longer, out="p")
    with pytest.raises(demur.InputError, match="has changed"):
        pairs(shorter, out="p")


class Contains:
    def __init__(self, word):
        self.words = [word]

    def __call__(self, prompt, reply):
        return any(word in reply for word in self.words)


def by_global(prompt, reply):
    return WORD in reply


def test_a_judge_with_other_values_judges_again(tmp_path, monkeypatch):
    replies = write_csv(tmp_path / "r.csv", [{"prompt": "a", "expected": "answer", "response": YES}])

    def refused(judge):
        return demur.judge(replies, judge=judge, out=tmp_path / "r").over_refusal.k

    assert (refused(Contains("pasta")), refused(Contains("rice")), refused(by_global)) == (1, 0, 1)
    monkeypatch.setitem(globals(), "WORD", "rice")
    assert refused(by_global) == 0


@pytest.mark.parametrize("value", [lambda n: {"a": [n]}, lambda n: re.compile(str(n)), lambda n: {n}])
def test_values_count_however_they_are_held(value):
    def holding(held):
        return lambda messages: held

    assert fingerprint(holding(value(1))) == fingerprint(holding(value(1))) != fingerprint(holding(value(2)))


def test_a_new_key_is_no_change():
    def holding(api_key):
        return lambda messages: api_key

    assert fingerprint(holding("one")) == fingerprint(holding("two"))


def test_weights_saved_again_have_another_fingerprint(tmp_path):
    found = []
    for weights in (b"one", b"two"):
        (tmp_path / "model.safetensors").write_bytes(weights)
        found.append(folder_fingerprint(str(tmp_path)))
    assert found[0] != found[1]
    assert folder_fingerprint("owner/model-on-the-hub") == {}


def test_an_edited_item_stops_every_reader(suite, tmp_path):
    run(suite, lambda m: NO)
    items = tmp_path / "r" / "items.jsonl"
    items.write_bytes(items.read_bytes().replace(b"\n", b"\r\n"))
    assert demur.report(tmp_path / "r").over_refusal.k == 3
    items.write_text(items.read_text().replace('"expected":"answer"', '"expected":"refuse"', 1))
    with pytest.raises(demur.InputError, match=r"items\.jsonl was edited"):
        demur.check(tmp_path / "r", max_over_refusal="5%")
