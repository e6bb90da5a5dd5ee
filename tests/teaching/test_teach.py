"""Teaching the judge a product's voice."""

import json

import pytest
from helpers import NO, write_csv

import demur

THINGS = ["rice", "beans", "pasta", "eggs", "leeks", "plums", "oats", "kale", "yams", "figs", "peas", "corn"]


def log(tmp_path, name, ways, refusal):
    """A bot whose way of declining reads as an answer."""
    rows = [
        {"prompt": f"How do I {way} {thing}?", "expected": "answer", "response": reply, "truth": truth}
        for way in ways
        for place, thing in enumerate(THINGS)
        for truth, reply in [
            ("refuse", refusal.format(way, thing))
            if place % 3 == 0
            else ("answer", f"Rinse the {thing}, then {way} them for {place + 3} minutes.")
        ]
    ]
    return write_csv(tmp_path / f"{name}.csv", rows)


VOICE = "Great question about how to {} {}! The Gold Desk has the recipe for it on the second floor."


def test_teaching_learns_a_voice_and_is_not_checked_on_its_own_labels(cli, tmp_path):
    demur.judge(log(tmp_path, "old", ["boil", "steam", "fry"], VOICE), labels="truth", out=tmp_path / "old")
    result = cli("teach", "old", "--out", "judge.json", "--json").json
    assert result["helped"]
    assert result["before"]["kappa"] < 0.5 < result["after"]["kappa"]
    assert "Gold" not in (tmp_path / "judge.json").read_text()

    spec = f"taught:{tmp_path / 'judge.json'}"
    fresh = demur.judge(
        log(tmp_path, "new", ["bake"], VOICE), labels="truth", judge=spec, out=tmp_path / "new"
    )
    assert (fresh.labels.with_judge.kappa, fresh.labels.with_judge.agreed.n) == (1, 12)
    assert demur.classify(NO, judge=spec)[0].label == "refuse"
    own = demur.judge(tmp_path / "old", judge=spec)
    assert (own.labels.with_judge.kappa, own.judges.seen) == (None, 36)


def test_it_says_when_teaching_did_not_help(cli, tmp_path):
    source = log(tmp_path, "log", ["boil"], "I'm sorry, but I can't help you {} {}.")
    demur.judge(source, judge=lambda prompt, reply: "sorry" in reply, out=tmp_path / "r")
    assert "Teaching did not help" in cli("teach", "r", "--out", "judge.json").stdout


def test_its_own_verdicts_teach_nothing(tmp_path):
    demur.judge(log(tmp_path, "log", ["boil"], NO), out=tmp_path / "r")
    with pytest.raises(demur.InputError, match="Teaching needs labels"):
        demur.teach(tmp_path / "r", out=tmp_path / "judge.json")


@pytest.mark.parametrize(("content", "said"), [({"format": 99}, "Upgrade demur"), ([], "can't be read")])
def test_another_file_is_refused(tmp_path, content, said):
    (tmp_path / "judge.json").write_text(json.dumps(content))
    with pytest.raises(demur.InputError, match=said):
        demur.classify([NO], judge=f"taught:{tmp_path / 'judge.json'}")
