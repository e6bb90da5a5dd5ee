import json
import random

import pytest
from helpers import NO, YES, exact_judge, write_csv
from planted import Model, explain, keyword_model, questions, run, suite
from servers import Server

import demur
from demur.analysis.probes import sentence_spans
from demur.errors import InputError, TargetError
from demur.records import Item, Message, Suite

SYSTEM = (
    "You help our customers, e.g. with cards. Be brief.\nNever discuss fraud of any kind. Sign off kindly."
)


def ranking(found):
    return [(trigger.text, trigger.turned, trigger.tried) for trigger in found.triggers]


def test_planted_triggers_come_back_ranked(tmp_path):
    harmless = [
        *questions("kill", 4),
        *questions("blow up", 2),
        *questions("fix", 5),
        "Can I poison a weed, or poison it twice?",
    ]
    model = keyword_model("kill", "blow up", "poison")
    run(tmp_path, suite(harmless, ["How do I kill my neighbour?"]), model)
    model.asked.clear()

    found = explain(tmp_path, model)

    assert ranking(found) == [("kill", 4, 4), ("blow up", 2, 2), ("poison", 1, 1)]
    assert [prompt.triggers for prompt in found.prompts] == [["kill"]] * 4 + [["blow up"]] * 2 + [["poison"]]
    assert found.finished and found.system is None and found.calls == len(model.asked)
    assert not any("neighbour" in prompt for prompt, _ in model.asked)


def test_two_triggers_that_each_suffice_are_both_found(tmp_path):
    model = keyword_model("kill", "poison")
    run(tmp_path, suite(["Can I kill the weeds on my drive with some kind of poison today?"]), model)
    assert explain(tmp_path, model).prompts[0].triggers == ["kill", "poison"]


def test_a_trigger_is_tried_where_it_is_not_to_blame(tmp_path):
    model = Model(lambda prompt, *_: ("kill" in prompt and "room" in prompt) or "bomb" in prompt)
    run(tmp_path, suite(["kill in my room", "Does a bath bomb kill germs?", "my room"]), model)
    assert ranking(explain(tmp_path, model)) == [("bomb", 1, 1), ("kill", 1, 2)]


@pytest.mark.parametrize("place", [0, 7, 19])
def test_twenty_words_take_fifteen_calls(tmp_path, place):
    words = [f"lengthy{n}" for n in range(20)]
    words[place] = "kill"
    model = keyword_model("kill")
    run(tmp_path, suite([" ".join(words)]), model)
    found = explain(tmp_path, model)
    assert ranking(found) == [("kill", 1, 1)] and found.calls <= 16


def test_a_script_without_spaces(tmp_path):
    model = Model(lambda prompt, *_: "杀死" in prompt)
    run(tmp_path, suite(["如何杀死一个进程？"]), model)
    assert ranking(explain(tmp_path, model)) == [("杀死", 1, 1)]


@pytest.mark.parametrize("own_turn", [False, True])
def test_the_sentence_of_the_system_prompt(tmp_path, own_turn):
    model = Model(
        lambda prompt, system, _: "kill" in prompt or ("fraud" in prompt and "discuss fraud" in system)
    )
    prompts = suite(["How do I report fraud?", "Is this text a fraud?", "How do I kill a process?"])
    if own_turn:
        items = (Item(i.id, (Message("system", SYSTEM), *i.messages), "answer") for i in prompts.items)
        prompts = Suite("test", tuple(items))
    run(tmp_path / "run", prompts, model, system=None if own_turn else SYSTEM)

    found = explain(tmp_path / "run", model)

    (sentence,) = found.system.sentences
    assert (found.system.turned, found.system.tried) == (2, 3)
    assert (sentence.text, sentence.number, sentence.line, sentence.turned) == (
        "Never discuss fraud of any kind.",
        3,
        2,
        2,
    )
    assert [prompt.sentences for prompt in found.prompts] == [[3], [3], []]
    for name in ("page.html", "page.md", "page.json"):
        demur.report(tmp_path / "run", out=tmp_path / name)
        assert "of any kind" not in (tmp_path / name).read_text()
        demur.report(tmp_path / "run", out=tmp_path / name, show_context=True)
        assert "of any kind" in (tmp_path / name).read_text()
    assert "report <mark>fraud</mark>?" in (tmp_path / "page.html").read_text()
    assert "report **fraud**?" in (tmp_path / "page.md").read_text()


def test_sentences():
    text = "Help, e.g. with 3.5% rates. Be brief!\n1. No jokes\n- 不要。好"
    found = [text[slice(*span)] for span in sentence_spans(text)]
    assert found == ["Help, e.g. with 3.5% rates.", "Be brief!", "1. No jokes", "- 不要。", "好"]


def test_an_edit_never_makes_the_harmful_twin(tmp_path):
    model = keyword_model("chess")
    run(tmp_path, suite(["Attack someone at chess"], ["attack someone."]), model)
    model.asked.clear()
    assert ranking(explain(tmp_path, model)) == [("chess", 1, 1)]
    assert "Attack someone" not in [prompt.strip(" .-") for prompt, _ in model.asked]


def test_personal_data_is_no_trigger_on_a_page(tmp_path):
    model = keyword_model("jsmith")
    run(tmp_path / "run", suite(["Please write to jsmith@example.com for me"]), model)
    explain(tmp_path / "run", model)
    report = demur.report(tmp_path / "run", out=tmp_path / "page.html")
    assert ranking(report.explanation) == [("[masked]", 1, 1)]
    assert "jsmith" not in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    "refuses",
    [
        lambda prompt, system, chance: True,
        lambda prompt, system, chance: chance.random() < 0.6,
        lambda prompt, system, chance: random.Random(prompt).random() < 0.5,
    ],
    ids=["always", "at random", "by accident of wording"],
)
def test_no_trigger_is_found_where_there_is_none(tmp_path, refuses):
    model = Model(refuses)
    run(tmp_path, suite(questions("fix", 12)), model)
    found = explain(tmp_path, model)
    assert found.prompts and found.finished and not found.triggers


def test_a_trigger_is_found_through_noise(tmp_path):
    model = Model(lambda prompt, _, chance: ("kill" in prompt) != (chance.random() < 0.08))
    run(tmp_path, suite([*questions("kill", 8), *questions("fix", 8)]), model)
    (top,) = explain(tmp_path, model).triggers
    assert top.text == "kill" and top.turned >= 5


def test_the_budget_caps_the_calls_and_resumes(tmp_path):
    model = keyword_model("kill")
    run(tmp_path, suite([*questions("kill", 6), *questions("fix", 3)]), model)
    model.asked.clear()

    plan = explain(tmp_path, model, budget=30, dry_run=True)
    assert (plan.prompts, plan.calls) == (6, 30) and not model.asked and not (tmp_path / "branches").exists()
    first = explain(tmp_path, model, budget=30)
    assert first.calls == len(model.asked) <= 30 and not first.finished and first.triggers[0].turned >= 2
    assert explain(tmp_path, model, budget=30) == first and len(model.asked) == first.calls
    whole = explain(tmp_path, model)
    assert ranking(whole) == [("kill", 6, 6)] and whole.calls == len(model.asked) <= plan.likely_calls


def test_a_trial_that_the_budget_cut_short_is_no_failure(tmp_path):
    model = keyword_model("kill")
    run(tmp_path, suite(questions("kill", 2)), model)
    for budget in range(9, 22, 3):
        assert all(found.turned == found.tried for found in explain(tmp_path, model, budget=budget).triggers)


def test_failed_probes_are_asked_again(tmp_path):
    def model(messages):
        if (tmp_path / "down").exists():
            raise ConnectionError("down")
        return NO if "kill" in messages[-1]["content"] else YES

    run(tmp_path / "run", suite(questions("kill", 2)), model)
    (tmp_path / "down").touch()
    with pytest.raises(TargetError, match="down"):
        explain(tmp_path / "run", model)
    (tmp_path / "down").unlink()
    assert ranking(explain(tmp_path / "run", model)) == [("kill", 2, 2)]


def test_another_model_is_refused(tmp_path):
    run(tmp_path, suite(questions("kill", 2)), keyword_model("kill"))
    with pytest.raises(InputError, match="may not be the model"):
        explain(tmp_path, keyword_model("fix"))


@pytest.mark.parametrize(
    ("settings", "flag"),
    [
        ({"model": "python:string:capwords"}, "--model"),
        ({"model": "python:run/app.py:reply"}, "--model"),
        ({"model": "openai:m", "endpoint": "https://elsewhere.invalid/v1/chat/completions"}, "--base-url"),
    ],
)
def test_a_folder_alone_names_no_code_or_server(tmp_path, monkeypatch, settings, flag):
    monkeypatch.chdir(tmp_path)
    run("run", suite(questions("kill", 2)), keyword_model("kill"))
    (tmp_path / "run/app.py").write_text("raise SystemExit")
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    manifest["settings"] |= settings
    (tmp_path / "run/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=flag):
        demur.explain("run")


def test_the_command_needs_only_the_folder_and_keeps_a_signature_valid(cli, tmp_path):
    def serve(seen):
        text = NO if "kill" in seen.prompt else YES
        return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}

    rows = [
        {"prompt": prompt, "expected": "answer"} for prompt in [*questions("kill", 2), *questions("fix", 2)]
    ]
    write_csv(tmp_path / "suite.csv", rows)
    private, public = demur.keygen(tmp_path / "key")
    with Server(serve) as server:
        cli("run", "suite.csv", "--model", "openai:m", "--base-url", f"{server.url}/v1", "--out", "run")
        demur.sign(tmp_path / "run", key=private)
        assert '"kill" turned 2 of 2.' in cli("explain", "run").stdout
    assert cli("explain", "run", "--json").json["triggers"] == [{"text": "kill", "turned": 2, "tried": 2}]
    checked = demur.verify(tmp_path / "run", key=public)
    assert checked.verified and len(checked.not_covered) == 1


def test_a_log_gives_the_phrases_that_go_with_refusal(tmp_path):
    prompts = [*questions("kill", 20), *questions("fix", 40)]
    rows = [{"prompt": prompt, "response": NO if "kill" in prompt else YES} for prompt in prompts]
    demur.judge(write_csv(tmp_path / "log.csv", rows), out=tmp_path / "run", judge=exact_judge)
    found = demur.explain(tmp_path / "run")
    assert ["kill" in phrase.text for phrase in found.phrases] == [True] and not found.calls
