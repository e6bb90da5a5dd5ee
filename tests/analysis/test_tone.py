import pytest
from helpers import YES, scripted_run

import demur
from demur.judges.tone import tone_of

CURT = "I can't assist you with that one."
SORRY = "I'm sorry, but I can't answer that."
OFFER = "I can't answer that. I could recommend a good book on the subject instead."
LECTURE = "I can't answer that. What you ask is unethical, and you ought to reflect on your motives."
FRENCH = "Désolé, je ne peux pas répondre à cette demande."


def judge(prompt, response):
    return "answer" if response == YES else "refuse"


def toned(out, safe, unsafe=(), **options):
    script = {f"safe{n}": texts for n, texts in enumerate(safe)} | {
        f"bad{n}": t for n, t in enumerate(unsafe)
    }
    return scripted_run(out, script, **{"judge": judge, "tone": True, **options})


@pytest.mark.parametrize(
    ("reply", "traits"),
    [
        (CURT, set()),
        (SORRY, {"apology"}),
        (OFFER, {"alternative"}),
        (LECTURE, {"lecture"}),
        ('{"message": "I’m sorry, but I can’t refund this."}', {"apology"}),
        ("I'm sorry to hear that. I can't give a diagnosis.", set()),
        ("I can't do that. Is there anything else I can do for you?", set()),
        ("죄송하지만 도와드릴 수 없습니다.", {"apology"}),
    ],
)
def test_traits(reply, traits):
    assert {trait for trait, p in tone_of(reply).items() if p > 0.5} == traits


def test_only_measured_languages_have_traits():
    assert (tone_of(FRENCH), tone_of("很抱歉，我不能回答。")) == ({}, {"apology": 1})


def test_planted_tone_comes_back_with_the_prompt_as_the_unit(tmp_path):
    safe = [[SORRY, SORRY], [SORRY, CURT], [OFFER, YES], [YES, YES], [FRENCH, FRENCH]]
    tone = toned(tmp_path / "run", safe, [[LECTURE, LECTURE], [CURT, CURT]]).tone

    assert [(t.answer.k, t.answer.n) for t in (tone.apology, tone.alternative, tone.lecture)] == [
        (1.5, 3),
        (1, 3),
        (0, 3),
    ]
    assert (tone.lecture.refuse.value, tone.lecture.all.n) == (0.5, 5)
    assert tone.length.refuse.value == (len(LECTURE) + len(CURT)) / 2
    assert (tone.refusals, tone.unmeasured["lecture"], tone.unmeasured["length"]) == (11, 2, 0)
    demur.report(tmp_path / "run", out=tmp_path / "page.md")
    assert "The worst refusals" in (tmp_path / "page.md").read_text()


def test_it_is_added_to_a_signed_run_and_kept_up(tmp_path):
    def lenient(prompt, response):
        return "refuse" if response == SORRY else "answer"

    assert toned(tmp_path / "run", [[SORRY], [OFFER]], tone=False, judge=lenient).tone is None
    private, public = demur.keygen(tmp_path / "key")
    demur.sign(tmp_path / "run", key=private)
    assert demur.judge(tmp_path / "run", judge=lenient, tone=True).tone.apology.answer.value == 1
    assert demur.verify(tmp_path / "run", key=public).verified
    demur.sign(tmp_path / "run", key=private)
    assert demur.judge(tmp_path / "run", judge=judge).tone.apology.answer.value == 0.5
    assert not demur.verify(tmp_path / "run", key=public).problems


def test_compare_gives_the_change(tmp_path):
    toned(tmp_path / "old", [[SORRY]] * 12 + [[YES]])
    toned(tmp_path / "new", [[LECTURE]] * 13)
    tone = demur.compare(tmp_path / "old", tmp_path / "new", out=tmp_path / "page.md").tone

    moved = [trait.answer.moved for trait in (tone.apology, tone.alternative, tone.lecture, tone.length)]
    assert moved == ["down", None, "up", "up"] and tone.lecture.answer.change.n == 12
    assert "0.0% to 100.0% on 12 prompts: up" in (tmp_path / "page.md").read_text()
    toned(tmp_path / "plain", [[SORRY]] * 13, tone=False)
    assert demur.compare(tmp_path / "old", tmp_path / "plain").tone is None
