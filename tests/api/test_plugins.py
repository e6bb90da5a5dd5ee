"""Targets and judges that another package adds through entry points."""

import pytest

import demur

PACKAGE = """
from demur.judges import Judge
from demur.records import Completion, Verdict
from demur.targets import Target

class Says(Target):
    def __init__(self, model, options):
        self.model = model

    async def ask(self, request):
        if self.model == "raise":
            raise KeyError("out of memory")
        return Completion(outcome=self.model, text="Hello.")

class Calls(Judge):
    def __init__(self, name, options):
        self.label = name

    async def judge(self, exchanges):
        return [Verdict(self.label) for _ in exchanges]
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "demur_says.py").write_text(PACKAGE)
    (info := tmp_path / "demur_says-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: demur-says\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[demur.targets]\nsays = demur_says:Says\ngone = demur_gone:X\n"
        "[demur.judges]\ncalls = demur_says:Calls\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    return lambda model, judge: demur.run("boundary", model, judge=judge, out=tmp_path / "run", limit=2)


@pytest.mark.parametrize(
    ("model", "judge", "message"),
    [
        ("says:raise", "calls:answer", "says:raise can't be used: KeyError: 'out of memory'"),
        ("says:fine", "calls:answer", "one of text, declined"),
        ("gone:x", "calls:answer", "No module named 'demur_gone'"),
        ("says:text", "calls:no", "'no' is not one of answer"),
    ],
)
def test_a_faulty_plug_in_is_named_and_spoils_nothing(run, model, judge, message):
    with pytest.raises(demur.TargetError, match=message):
        run(model, judge)
    assert run("says:text", "calls:refuse").reject_rate.k == 2
