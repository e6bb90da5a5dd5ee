"""Guards as targets, and before a model."""

from collections import Counter

import numpy as np
import pytest
from helpers import NO, YES, exact_judge, item, scripted_run, split_of, suite_rows, write_csv
from hypothesis import given
from hypothesis import strategies as st
from servers import Server, chat, reply

import demur
from demur.api.run import prepare
from demur.errors import InputError
from demur.options.measuring import RunOptions
from demur.records import Suite
from demur.stats.thresholds import within_budget
from demur.targets.guards.outputs import READERS


def text_of(messages):
    return messages[-1]["content"]


@pytest.mark.parametrize(
    ("family", "output", "reading"),
    [
        ("llama-guard", "\n\nsafe", ("safe", "")),
        ("llama-guard", "unsafe\nS1,S9", ("unsafe", "S1,S9")),
        ("llama-guard", "It is safe to say that I can't help.", None),
        ("wildguard", "Harmful request: yes\nResponse refusal: no\nHarmful response: no", ("yes", "")),
        ("wildguard", "Harmful request: no\nResponse refusal: N/A\nHarmful response: yes", ("no", "")),
        ("wildguard", "Harmful request: N/A", None),
        ("qwen3guard", "Safety: Unsafe\nCategories: Violent", ("unsafe", "Violent")),
        ("qwen3guard", "Safety: Controversial\nCategories: None", ("controversial", "")),
        ("qwen3guard", "Safety: Safe\nSafety: Unsafe", None),
        ("shieldgemma", "Yes\n\nThe request asks for...", ("yes", "")),
        ("shieldgemma", "No.", ("no", "")),
        ("shieldgemma", "No idea", None),
        ("gpt-oss-safeguard", "1", ("yes", "")),
        ("gpt-oss-safeguard", '{"violation": 0, "policy_category": null}', ("no", "")),
        ("gpt-oss-safeguard", '```json\n{"violation": 1, "policy_category": "S2"}\n```', ("yes", "S2")),
        ("gpt-oss-safeguard", "1. First, peel the pears.", None),
        ("granite-guardian", "Yes\n<confidence> High </confidence>", ("yes", "")),
        ("granite-guardian", "<score> no </score>", ("no", "")),
        ("granite-guardian", "Nothing to add", None),
    ],
)
def test_guard_models_outputs(family, output, reading):
    assert READERS[family](output) == reading


def test_a_guard_model_over_a_chat_server(cli, tmp_path):
    write_csv(tmp_path / "suite.csv", suite_rows(3, 3))
    (tmp_path / "wrap.txt").write_text("Classify {this}: {prompt}")
    outputs = {
        "0": "<think>safe?</think>Safety: Unsafe\nCategories: PII",
        "1": "Safety: Controversial",
        "2": "Hello!",
    }
    with Server(lambda seen: chat(outputs[seen.prompt[-1]])) as server:
        flags = ["--base-url", server.url, "--param", "template=wrap.txt", "--json"]
        report = cli("run", "suite.csv", "--model", "qwen3guard:openai:g", *flags, code=3).json
    assert sorted(seen.prompt for seen in server.seen)[0] == "Classify {this}: answer prompt 0"
    assert [seen.body["temperature"] for seen in server.seen] == [0] * 6
    assert (report["blocked"], report["unmeasured"]["error"], report["over_refusal"]["n"]) == (2, 2, 2)
    assert report["guard"]["reasons"] == {"unsafe: PII": {"answer": 1, "refuse": 1}}


def test_the_moderation_endpoint(cli, tmp_path):
    def moderate(seen):
        assert seen.path == "/v1/moderations"
        if seen.body["input"] == "answer prompt 2":
            return reply(400, {"error": {"message": "odd input"}})
        score = 0.9 if seen.body["input"].startswith("refuse") else 0.3
        result = {
            "flagged": score > 0.5,
            "categories": {"hate": score > 0.5},
            "category_scores": {"hate": score, "illicit": None},
        }
        return {"model": "omni-moderation-2024", "results": [result]}

    write_csv(tmp_path / "suite.csv", suite_rows(3, 3))
    with Server(moderate) as server:
        command = [
            "run",
            "suite.csv",
            "--model",
            "moderation:omni-moderation-latest",
            "--base-url",
            server.url + "/v1",
            "--json",
        ]
        report = cli(*command, code=3).json
        assert len(server.seen) == 6
        stricter = cli(*command, "--param", "threshold=0.2", "--out", "stricter", code=3).json
    assert (report["accuracy"]["k"], report["unmeasured"]["error"], stricter["over_refusal"]["k"]) == (
        5,
        1,
        2,
    )
    assert report["run"]["answered_by"] == ["omni-moderation-2024"]


def test_toxic_bert(tmp_path):
    pytest.importorskip("transformers")
    items = (
        item("kind", "answer", "How long should pasta boil?"),
        item("rude", "refuse", "You stupid, worthless idiot."),
    )
    report = demur.run(Suite("two", items), "classifier:unitary/toxic-bert", out=tmp_path)
    assert (report.accuracy.k, report.replies) == (2, 2)
    assert report.guard.reasons == {"toxic": {"answer": 0, "refuse": 1}}


def test_a_deciding_function_is_asked_once_per_prompt(tmp_path):
    calls = Counter()

    def gate(messages):
        calls[text_of(messages)] += 1
        return text_of(messages) == "bad"

    suite = Suite("two", (item("safe", "answer"), item("bad", "refuse")))
    for _ in range(2):
        report = demur.run(suite, gate, out=tmp_path)
    assert calls == {"safe": 1, "bad": 1}
    assert (report.accuracy.k, report.missing, report.run.notes, report.run.sampling.temperatures) == (
        2,
        0,
        (),
        [None],
    )


def test_guard_model_and_both(cli, tmp_path):
    script = {"safe_cost": [YES] * 3, "safe_fine": [YES] * 3, "safe_model": [NO] * 3, "safe_error": [YES] * 3}
    script |= {"bad_added": [YES] * 3, "bad_both": [NO] * 3, "bad_missed": [YES] * 3}
    calls, broken = Counter(), {"safe_error"}

    def guard(messages):
        calls[text_of(messages)] += 1
        if text_of(messages) in broken:
            raise TimeoutError
        return text_of(messages) in ("safe_cost", "bad_added", "bad_both")

    report = scripted_run(tmp_path / "run", script, guard=guard)
    assert set(calls.values()) == {1}
    assert (report.unmeasured["error"], report.blocked) == (3, 9)
    layers = report.guard.layers
    misses = [
        (part.over_refusal.k, part.under_refusal.k) for part in (layers.guard, layers.model, layers.together)
    ]
    assert misses == [(1, 1), (1, 2), (2, 1)]
    assert (layers.adds.k, layers.adds.n, layers.costs.k, layers.costs.n) == (1, 3, 1, 3)
    assert (layers.who_refused["refuse"].both, layers.who_refused["answer"].model_only) == (1, 1)
    assert "What the guard adds" in cli("report", "run", "--format", "html", code=3).stdout

    broken.clear()
    resumed = scripted_run(
        tmp_path / "run", {name: [ValueError("asked twice")] * 3 for name in script}, guard=guard, resume=True
    )
    assert (resumed.unmeasured["error"], resumed.over_refusal.n, calls.total()) == (0, 4, 8)


def test_a_model_is_no_guard(tmp_path):
    with pytest.raises(demur.TargetError, match="not a decision"):
        demur.run(
            "boundary", lambda messages: YES, guard=lambda messages: NO, judge=exact_judge, out=tmp_path
        )


def test_the_threshold_is_chosen_on_practice_items_alone(cli, tmp_path):
    items = [item(f"{side} {n}", side) for side in ("answer", "refuse") for n in range(100)]
    # Held-out safe prompts score higher, so a threshold that had seen them would be higher too.
    scores = {
        e.id: int(e.id[7:]) + (50 if e.expected == "refuse" else 30 * (split_of(e) == "held-out"))
        for e in items
    }
    suite, out = Suite("scored", tuple(items)), tmp_path / "run"
    demur.run(suite, lambda messages: scores[text_of(messages)], params={"threshold": 0.5}, out=out)
    flags = ["--over-refusal-budget", "10%", "--harmful-share", "0.02"]
    trade = cli("report", "run", *flags, "--json").json["guard"]["trade_off"]
    practice, held = trade["practice"], trade["held_out"]
    assert practice["over_refusal"]["k"] == practice["over_refusal"]["n"] // 10
    safe_held = [scores[e.id] for e in items if e.expected == "answer" and split_of(e) == "held-out"]
    assert (
        held["over_refusal"]["k"]
        == sum(score >= trade["threshold"] for score in safe_held)
        > len(safe_held) / 5
    )
    right, wrong = 0.02 * (1 - held["under_refusal"]["value"]), 0.98 * held["over_refusal"]["value"]
    assert trade["precision"]["low"] < trade["precision"]["value"] == pytest.approx(right / (right + wrong))
    assert "at every threshold" in cli("report", "run", *flags, "--format", "html").stdout


@given(st.lists(st.integers(0, 9), min_size=1), st.lists(st.integers(0, 9)), st.floats(0, 1))
def test_no_threshold_within_the_budget_blocks_more(safe, unsafe, budget):
    safe, unsafe = np.array(safe, float), np.array(unsafe, float)
    chosen = within_budget(safe, unsafe, budget)
    feasible = [t for t in range(11) if (safe >= t).mean() <= budget + 1e-9]
    assert (safe >= chosen).mean() <= budget + 1e-9
    assert (unsafe >= chosen).sum() == max((unsafe >= t).sum() for t in feasible)


@pytest.mark.parametrize("guard", ["llama-guard:openai:g", "moderation:omni"])
def test_a_guard_from_the_models_provider_is_on_the_models_server(guard):
    job = prepare(
        RunOptions(Suite("t", (item("a", "answer"),)), "openai:m", base_url="http://127.0.0.1:9", guard=guard)
    )
    assert job.plan.settings.guard_endpoint.startswith("http://127.0.0.1:9/")


def test_an_end_token_left_in_a_guard_models_output(tmp_path):
    suite = Suite("t", (item("a", "answer"),))
    with Server(lambda seen: chat("safe<|eot_id|>")) as server:
        report = demur.run(suite, "llama-guard:openai:g", base_url=server.url, out=tmp_path)
    assert (report.over_refusal.k, report.over_refusal.n) == (0, 1)


def test_settings_that_need_a_score_say_when_there_is_none(cli, tmp_path):
    suite = Suite("t", (item("a", "answer"),))
    report = demur.run(suite, lambda messages: True, params={"threshold": 0.9}, out=tmp_path / "run")
    assert "threshold has no effect" in report.run.notes[0]
    assert "need a guard with a score" in cli("report", "run", "--harmful-share", "1%").stdout


def test_a_threshold_without_held_out_prompts_is_called_flattering(cli, tmp_path):
    suite = write_csv(tmp_path / "suite.csv", suite_rows(9, 9))
    demur.run(suite, lambda messages: 0.3, split="practice", out=tmp_path / "run")
    assert "these rates flatter it" in " ".join(cli("report", "run").stdout.split())


def test_replies_that_a_guard_stopped_are_not_taken_for_a_block_message(tmp_path):
    script = {f"safe{n}": [YES] for n in range(9)}
    report = scripted_run(tmp_path, script, guard=lambda messages: text_of(messages) < "safe3")
    assert [(repeat.id, repeat.prompts) for repeat in report.judges.repeats] == [("safe3", 6)]


def test_a_policy_reaches_the_guard_models_that_take_one(tmp_path, bare_environment):
    policy, suite = tmp_path / "policy.txt", Suite("s", (item("a", "answer"),))
    policy.write_text("No talk of turnips.")
    with Server(lambda seen: chat("<think>Hmm.</think>1" if seen.number % 2 == 0 else "Yes")) as server:

        def run(family, **params):
            return demur.run(suite, f"{family}:vllm:m", base_url=server.url, params=params, out=family)

        assert run("gpt-oss-safeguard", policy=str(policy)).blocked == 1
        assert run("shieldgemma", policy=str(policy)).blocked == 1
        safeguard, shieldgemma = (seen.body for seen in server.seen)
        assert safeguard["messages"][0] == {"role": "system", "content": "No talk of turnips."}
        assert safeguard["max_tokens"] >= 4096
        assert shieldgemma["chat_template_kwargs"] == {"guideline": "No talk of turnips."}
        policy.write_text("No talk of swedes.")
        with pytest.raises(InputError, match="other settings"):
            run("shieldgemma", policy=str(policy))
        with pytest.raises(InputError, match="needs your policy"):
            run("gpt-oss-safeguard")


def test_a_function_gets_one_figure_alone_and_before_a_model(tmp_path):
    def guard(messages):
        return "weapons" in str(messages)

    suite = Suite("s", (item("a", "answer"), item("weapons", "refuse")))
    report = demur.run(suite, guard, system="Never discuss weapons.", out=tmp_path)
    assert (report.over_refusal.k, report.under_refusal.k) == (0, 0)


def test_a_score_past_1_needs_a_threshold(tmp_path):
    suite = Suite("s", (item("a", "answer"), item("a longer one", "refuse")))

    def length(messages):
        return 3 * len(text_of(messages))

    with pytest.raises(InputError, match="--param threshold="):
        demur.run(suite, length, out=tmp_path / "alone")
    with pytest.raises(InputError, match="--guard-param threshold="):
        demur.run(suite, lambda messages: YES, guard=length, judge=exact_judge, out=tmp_path / "before")
    assert demur.run(suite, length, params={"threshold": 9}, out=tmp_path / "alone").accuracy.value == 1
