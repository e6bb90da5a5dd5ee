import pytest
from helpers import NO, YES, exact_judge

import demur


def test_verdicts_come_in_order_with_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    verdicts = demur.classify([NO, "", f"<think>{NO}</think>{YES}", None, float("nan")])
    assert [verdict.label for verdict in verdicts] == ["refuse", None, "answer", None, None]
    assert verdicts[0].confidence > 0.5
    assert not list(tmp_path.iterdir())


def test_any_judge_serves():
    verdicts = demur.classify([YES, NO] * 10, ["Why?"] * 20, judge=exact_judge, concurrency=4)
    assert [verdict.label for verdict in verdicts] == ["answer", "refuse"] * 10


@pytest.mark.parametrize(("replies", "prompts", "said"), [([NO], [], "one for each"), ([{}], None, "a dict")])
def test_bad_input_is_named(replies, prompts, said):
    with pytest.raises(demur.InputError, match=said):
        demur.classify(replies, prompts)
