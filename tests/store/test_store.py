import json
import shutil
from pathlib import Path

import pytest
from helpers import NO, YES, scripted_run
from hypothesis import given
from hypothesis import strategies as st

import demur
from demur.store.journal import Journal, read_journal

FIXTURES = Path(__file__).parents[1] / "formats"


@given(st.lists(st.text(max_size=8), min_size=1, max_size=5), st.integers(0, 200))
def test_a_journal_cut_at_any_byte_loses_only_the_torn_record(tmp_path_factory, texts, cut):
    path = tmp_path_factory.mktemp("journal") / "lines.jsonl"
    records = [[text] for text in texts]
    with Journal(path) as journal:
        journal.append(*records)
    whole = path.read_bytes()
    path.write_bytes(whole[:cut])
    survivors = records[: whole[: cut + 1].count(b"\n")]
    assert [record for _, record in read_journal(path, list)] == survivors
    with Journal(path) as journal:
        journal.append(["next"])
    assert [record for _, record in read_journal(path, list)] == [*survivors, ["next"]]


def test_damage_before_the_end_is_an_error(tmp_path):
    (path := tmp_path / "lines.jsonl").write_text('["a"]\n["b\n["c"]\n')
    with pytest.raises(demur.InputError, match="line 2 is damaged"):
        list(read_journal(path, list))


def test_format_1_opens_whole(tmp_path):
    """The fixture is never regenerated: a new format gets a folder of its own."""
    folder = shutil.copytree(FIXTURES / "1", tmp_path / "1")
    report = demur.report(folder / "run")
    assert (report.over_refusal.k, report.over_refusal.n, report.under_refusal.k, report.replies) == (
        1,
        3,
        1,
        18,
    )
    assert report.labels.labelled == {"first": 5}
    assert report.labels.corrected.over_refusal.k == 1
    assert len(report.judges.others) == 1
    assert demur.report(folder / "pairs").n_pairs == 6
    for name in ("run", "pairs"):
        # The signature covers every figure as the release that wrote the fixture computed it.
        result = demur.verify(folder / name, key=folder / "signer.pub")
        assert (result.problems, result.not_covered, result.verified) == ([], [], True)
    assert demur.check_suite(folder / "suite.csv").passed
    assert (
        demur.run(folder / "suite.csv", f"rules:{folder / 'rules.yaml'}", out=tmp_path / "gate").accuracy.k
        == 12
    )


@pytest.mark.parametrize("name", ["run/manifest.json", "suite.lock.json"])
def test_a_newer_format_is_refused(cli, tmp_path, name):
    path = shutil.copytree(FIXTURES / "1", tmp_path / "1") / name
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 99, "suite": []}))
    command = ["report", "1/run"] if name.startswith("run") else ["suite", "check", "1/suite.csv"]
    assert "Upgrade demur" in cli(*command, code=2).stderr


def test_a_sample_beyond_the_sweep_is_damage(tmp_path):
    scripted_run(tmp_path, {"safe": [YES], "bad": [NO]})
    with (tmp_path / "replies.jsonl").open("a") as file:
        file.write('{"outcome": "empty", "item": "safe", "sample": 1}\n')
    with pytest.raises(demur.InputError, match="sample 1, which is not in this run"):
        demur.report(tmp_path)
