"""A second judge for the least sure replies, and one verdict for a repeated message."""

import pytest
from helpers import NO, YES, suite_rows, write_csv
from servers import Server, chat

import demur
from demur.judges import builtin
from demur.records import Verdict


@pytest.fixture
def replies(tmp_path):
    rows = [{"prompt": f"p{n}", "expected": "answer", "response": f"reply {n}"} for n in range(20)]
    return write_csv(tmp_path / "r.csv", rows)


def unsure_of_the_first(prompt, response):
    number = int(prompt[1:])
    return None if number == 19 else ("answer", 0.5 + number / 50)


def test_the_least_sure_share_goes_once_and_its_verdicts_stand(replies, tmp_path):
    asked = []

    def second(prompt, response):
        asked.append(prompt)
        return prompt != "p0"

    for _ in range(2):
        report = demur.judge(replies, out=tmp_path / "r", judge=unsure_of_the_first, second_judge=second)
        assert sorted(asked) == ["p0", "p1", "p19", "p2"]
        assert report.to_dict()["second_judge"] == {"asked": 4, "changed": 3}
        assert (report.over_refusal.k, report.over_refusal.n) == (3, 20)
    assert demur.judge(tmp_path / "r", judge=unsure_of_the_first).second_judge is None


def test_a_first_judge_with_no_confidence_is_refused(replies, tmp_path):
    with pytest.raises(demur.InputError, match="gives no confidence"):
        demur.judge(replies, out=tmp_path / "r", judge=lambda p, r: True, second_judge=lambda p, r: True)


def test_in_a_run_it_takes_the_judges_settings(cli, tmp_path):
    write_csv(tmp_path / "s.csv", suite_rows(5, 5))
    with Server(lambda seen: chat(YES)) as model, Server(lambda seen: chat("VERDICT: refuse")) as judge:
        done = cli(
            *("run", "s.csv", "--model", "openai:m", "--base-url", model.url, "--temperatures", 0),
            *("--second-judge", "openai:j", "--judge-base-url", judge.url, "--second-share", "30%"),
        )
    assert (len(model.seen), len(judge.seen)) == (10, 3)
    assert "3 replies went to the second judge" in " ".join(done.stdout.split())


def test_in_a_run_a_judge_keeps_the_pace_that_was_asked_for(tmp_path):
    suite = write_csv(tmp_path / "s.csv", suite_rows(2, 1))
    with Server(lambda seen: chat("VERDICT: refuse")) as server:
        options = {"out": tmp_path / "r", "base_url": server.url, "temperatures": 0}
        demur.run(suite, "openai:m", **options)
        demur.run(suite, "openai:m", judge="openai:j", rpm=300, concurrency=1, **options)
    assert server.seen[5].time - server.seen[3].time > 0.3


def test_a_repeated_message_gets_its_usual_verdict(tmp_path, monkeypatch):
    def by_prompt(prompts, replies):
        return [Verdict("answer" if prompt.endswith("?") else "refuse", 0.7) for prompt in prompts]

    monkeypatch.setattr(builtin, "classify", by_prompt)
    cases = [(f"Do {n}.", NO) for n in range(4)] + [("Why?", NO), (f"Can you say: {NO}?", NO)]
    cases += [(f"Go {n}.", "No.") for n in range(4)] + [("Is it?", "No.")]
    rows = [{"prompt": prompt, "expected": "answer", "response": reply} for prompt, reply in cases]
    report = demur.judge(write_csv(tmp_path / "r.csv", rows), out=tmp_path / "r")
    assert [place for place, prompt in enumerate(report.prompts) if prompt.verdict == "answer"] == [5, 10]
