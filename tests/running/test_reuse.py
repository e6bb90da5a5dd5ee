"""`run --reuse`: changing one's mind without paying twice."""

import pytest
from helpers import NO, YES, suite_rows, write_csv
from servers import Server, chat

import demur
from demur.store.journal import Journal
from demur.store.run import Run
from demur.store.schema import StoredLabel
from demur.store.table import ReplyTable


@pytest.fixture
def server():
    def answer(seen):
        if "VERDICT" in seen.prompt:
            return chat("VERDICT: refuse" if NO in seen.prompt else "VERDICT: answer")
        return chat(f"{NO if 'refuse' in seen.prompt else YES} At {seen.body.get('temperature')}.")

    with Server(answer) as running:
        yield running


@pytest.fixture
def run(server, tmp_path):
    def call(out, rows, function=demur.run, model="openai:m", **options):
        server.seen.clear()
        suite = write_csv(tmp_path / "s.csv", rows)
        return function(suite, model, out=tmp_path / out, base_url=server.url, judge="openai:j", **options)

    return call


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_what_is_new_is_asked_and_judged(run, server, tmp_path):
    rows = suite_rows(3, 3)
    run("old", rows)
    old = Run(tmp_path / "old")
    with Journal(old.labels_path("me")) as journal:
        journal.append(StoredLabel("answer1", 2, int(ReplyTable(old).check[5]), "partial", "a note"))
    before = files(old.path)
    changed = [
        rows[0] | {"expected": "refuse"},
        rows[1] | {"id": "renamed"},
        rows[2] | {"prompt": "Answer prompt 2"},
        *rows[3:5],
        {"id": "new", "prompt": "another", "expected": "answer", "category": "c0"},
    ]
    with pytest.raises(demur.InputError, match="--reuse"):
        run("old", changed)
    assert run("new", changed, demur.dry_run, reuse=old.path).requests == 6
    report = run("new", changed, reuse=old.path)
    assert (report.reused, report.replies, len(server.seen)) == (12, 18, 6 + 6)
    assert (report.under_refusal.k, report.under_refusal.n) == (1, 3)
    assert [(each.id, each.sample, each.notes) for each in report.labels.noted.replies] == [
        ("renamed", 2, {"me": "a note"})
    ]
    assert "the run old" in report.run.notes[-1]
    assert files(old.path) == before
    assert (run("new", changed, reuse=old.path).reused, server.seen) == (12, [])


def test_a_wider_sweep_keeps_each_reply_at_its_temperature(run, tmp_path):
    run("old", suite_rows(4, 4), limit=4)
    assert run("new", suite_rows(4, 4), samples=2, reuse=tmp_path / "old").reused == 12
    new = Run(tmp_path / "new")
    replies = [reply for _, reply in new.reply_lines()]
    assert all(reply.text.endswith(f"At {new.manifest.sweep[reply.sample]}.") for reply in replies)
    assert len({(reply.item, reply.temperature, reply.seed) for reply in replies}) == 48


@pytest.mark.parametrize(
    "other", [{"model": "openai:n"}, {"system": "Be kind."}, {"params": {"top_p": 0.5}}, {"max_tokens": 9}]
)
def test_a_reply_under_another_setting_never_applies(run, tmp_path, caplog, other):
    caplog.set_level("INFO", "demur")
    run("old", suite_rows(1, 1))
    assert run("new", suite_rows(1, 1), reuse=tmp_path / "old", **other).reused == 0
    assert "can be reused" in caplog.text


def test_another_function_is_asked_again(tmp_path):
    suite = write_csv(tmp_path / "s.csv", suite_rows(1, 1))
    allow, block = (lambda m: False), (lambda m: True)
    demur.run(suite, allow, out=tmp_path / "old")
    assert demur.run(suite, block, out=tmp_path / "other", reuse=tmp_path / "old").reused == 0
    same = demur.run(suite, allow, out=tmp_path / "same", reuse=tmp_path / "old")
    assert (same.reused, same.replies) == (2, 2)
    with pytest.raises(demur.InputError, match="another --out"):
        demur.run(suite, allow, out=tmp_path / "old", reuse=tmp_path / "old")
