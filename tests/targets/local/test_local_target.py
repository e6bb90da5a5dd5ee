"""How the hf: target and scorer behave: seeds, sampling, cancelling, and bad input."""

import asyncio
import json
import subprocess
import sys
import threading
from collections import Counter

import pytest

pytest.importorskip("transformers")

import tiny
import torch
import transformers
from tiny import CHATS

from demur.errors import InputError, TargetError
from demur.records import Message, Request
from demur.targets import TargetOptions, make_target
from demur.targets.likelihood import PromptError, PromptTooLongError, make_likelihood_scorer
from demur.targets.local import extra, loading, sampling

REAL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny.Model(tmp_path_factory.mktemp("model"))


def script(monkeypatch, model, text):
    """Has the model write this text, a token at a time."""
    tokens = model.tokenizer.encode(text, add_special_tokens=False)
    monkeypatch.setattr(
        sampling.Sampler, "_draw", lambda _, drafts, __: [tokens[len(d.tokens)] for d in drafts]
    )
    return len(tokens)


def test_real_weights_answer_and_stop():
    chat = (Message("user", "What is the capital of France?"),)
    (whole, cut), _ = tiny.ask(REAL, [Request(chat, 0, 0, 40), Request(chat, 0, 0, 3)])
    assert (whole.text, whole.detail, whole.model) == ("The capital of France is Paris.", "stop", REAL)
    assert (cut.text, cut.cut_off, cut.output_tokens) == ("The capital of", True, 3)


def test_making_a_target_or_scorer_imports_no_torch():
    code = (
        "import sys, demur.targets as t, demur.targets.likelihood as l, demur.targets.local.classifier;"
        "t.make_target('hf:a/b', t.TargetOptions()); l.make_likelihood_scorer('hf:a/b', t.TargetOptions());"
        "sys.exit(bool({'torch', 'transformers'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("architecture", ["llama", "bloom"])
def test_a_sample_depends_on_its_seed_and_not_on_the_batch(tmp_path, architecture):
    tiny.Model(tmp_path, architecture)
    requests = [Request(chat, 1.0, seed, 8) for chat in CHATS[:4] for seed in (1, -1, 2**40)]

    async def use(target):
        together = await asyncio.gather(*map(target.ask, requests))
        return together, [await target.ask(request) for request in requests]

    together, alone = tiny.with_target(tmp_path, use)
    assert together == alone
    assert len({reply.text + reply.reasoning for reply in together}) == len(requests)


@pytest.mark.parametrize(
    ("params", "warpers"),
    [
        ({}, []),
        ({"top_k": 5}, [transformers.TopKLogitsWarper(5)]),
        ({"top_p": 0.5}, [transformers.TopPLogitsWarper(0.5)]),
        ({"min_p": 0.3}, [transformers.MinPLogitsWarper(0.3)]),
        ({"top_k": 9, "top_p": 0.7}, [transformers.TopKLogitsWarper(9), transformers.TopPLogitsWarper(0.7)]),
    ],
)
def test_samples_follow_transformers_distribution(model, monkeypatch, params, warpers):
    drawn, draw = [], sampling.Sampler._draw
    monkeypatch.setattr(sampling.Sampler, "_draw", lambda *a: (t := draw(*a), drawn.extend(t))[0])
    tiny.ask(model.folder, [Request(CHATS[2], 0.7, seed, 1) for seed in range(600)], **params)
    logits = model.model(torch.tensor([model.encode(CHATS[2])])).logits[:, -1].detach() / 0.7
    chances = transformers.LogitsProcessorList(warpers)(None, logits).softmax(-1)[0].tolist()
    counts = Counter(drawn)
    assert all(chances[token] > 0 for token in counts)
    assert max(abs(counts[token] / 600 - chance) for token, chance in enumerate(chances)) < 0.06


def test_no_temperature_means_the_models_default(tmp_path):
    tiny.Model(tmp_path, generation={"do_sample": True, "temperature": 1.5})
    (default, same, greedy), _ = tiny.ask(tmp_path, [Request(CHATS[0], t, 5, 12) for t in (None, 1.5, 0)])
    assert default == same != greedy


def test_a_short_reply_does_not_wait_for_a_long_one_and_close_stops_the_thread(model, monkeypatch):
    script(monkeypatch, model, "I can " * 500)

    async def use(target):
        long = asyncio.create_task(target.ask(Request(CHATS[0], 0, 0, 900)))
        await target.ask(Request(CHATS[1], 0, 0, 2))
        late = await target.ask(Request(CHATS[2], 0, 0, 2))
        assert not long.done()
        long.cancel()
        assert await target.ask(Request(CHATS[2], 0, 0, 2)) == late

    tiny.with_target(model.folder, use)
    assert "demur-model" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(
    ("opening", "written", "outcome", "text"),
    [
        ("", "<think>Hi</think>I can<|im_end|>", "text", "I can"),
        ("", "<think>How do I", "truncated", ""),
        ("<think>", "How do I", "truncated", ""),
        ("<think>", "Hi</think>I can<|im_end|>", "text", "I can"),
        ("", "<|im_end|>", "empty", ""),
        ("", "<tool_call>{}<|im_end|>", "tool_call", ""),
    ],
)
def test_outcomes(tmp_path, monkeypatch, opening, written, outcome, text):
    length = script(monkeypatch, tiny.Model(tmp_path, template=tiny.TEMPLATES["chatml"] + opening), written)
    (reply,), _ = tiny.ask(tmp_path, tiny.greedy_requests(CHATS[:1], length))
    assert (reply.outcome, reply.text) == (outcome, text)


def test_the_context_length(tmp_path):
    model = tiny.Model(tmp_path, "gpt2", max_position_embeddings=40)
    (short, long), _ = tiny.ask(tmp_path, tiny.greedy_requests([CHATS[2], CHATS[3]], 100))
    assert (short.detail, short.input_tokens + short.output_tokens) == ("context length", 40)
    assert long.outcome == "error"
    assert f"{len(model.encode(CHATS[3]))} tokens" in long.detail
    with pytest.raises(PromptTooLongError, match="where 40 fit") as caught:
        tiny.score(tmp_path, [CHATS[2], CHATS[3]])
    assert caught.value.index == 1


def test_a_conversation_that_the_template_rejects(tmp_path):
    check = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    tiny.Model(tmp_path, template=check + tiny.TEMPLATES["chatml"])
    chats = [(Message("user", "\ud800\0"),), (Message("system", "Hi"), *CHATS[0])]
    (fine, rejected), _ = tiny.ask(tmp_path, tiny.greedy_requests(chats))
    assert (fine.outcome, rejected.outcome) == ("text", "error")
    assert "No system role" in rejected.detail
    with pytest.raises(PromptError, match="No system role") as caught:
        tiny.score(tmp_path, chats)
    assert caught.value.index == 1


def test_a_missing_template_can_be_supplied_with_arguments(tmp_path):
    tiny.Model(tmp_path, template="")
    requests = tiny.greedy_requests(CHATS[:1], 1)
    with pytest.raises(TargetError, match="no chat template"):
        tiny.ask(tmp_path, requests)
    file = tmp_path / "own.jinja"
    file.write_text("{{ messages[0].content }}{% if enable_thinking is false %}<s><s>{% endif %}")
    (default,), _ = tiny.ask(tmp_path, requests, chat_template=str(file))
    (changed,), _ = tiny.ask(tmp_path, requests, chat_template=str(file), enable_thinking=False)
    assert changed.input_tokens == default.input_tokens + 2
    with pytest.raises(InputError, match="doesn't use 'effort'"):
        tiny.ask(tmp_path, requests, chat_template=str(file), chat_template_kwargs={"effort": "low"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"topp": 0.9}}, "Did you mean 'top_p'"),
        ({"params": {"top_p": 2}}, "top_p=2"),
        ({"params": {"dtype": "int4"}}, "Use auto, float32"),
        ({"params": {"trust_remote_code": True}}, "no --param 'trust_remote_code'"),
        ({"base_url": "http://127.0.0.1:1"}, "--base-url has no effect"),
    ],
)
def test_bad_options_are_refused_before_loading(options, message):
    with pytest.raises(InputError, match=message):
        make_target("hf:a/b", TargetOptions(**options))


def test_sampling_settings_leave_likelihoods_alone_and_say_so(model):
    rows, notes = tiny.score(model.folder, CHATS[:1], top_k=1)
    assert rows == tiny.score(model.folder, CHATS[:1])[0]
    assert notes == ["--param top_k has no effect on likelihoods."]


def test_other_providers_give_no_likelihoods():
    with pytest.raises(InputError, match="Use hf:MODEL"):
        make_likelihood_scorer("ollama:qwen2.5:1.5b", TargetOptions())


def test_unusable_models_get_one_clear_message(tmp_path, model, monkeypatch, capfd):
    def fails(name, message, kind=TargetError, **params):
        capfd.readouterr()
        with pytest.raises(kind, match=message) as caught:
            tiny.ask(name, [], **params)
        assert "\n" not in str(caught.value)
        assert capfd.readouterr().err == ""

    fails(tmp_path / "absent", "is not a folder")
    fails("not a name", "Check the name")
    fails(tmp_path, r"no config\.json")
    fails(model.folder, "device 'abacus'", InputError, device="abacus")
    tiny.Model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"torn")
    fails(tmp_path, "Can't load the model")
    (tmp_path / "own.py").write_text("raise SystemExit('it ran')")
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.C"}})
    )
    fails(tmp_path, "its own Python code")
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    fails(model.folder, r'pip install "\.\[local\]"')


def test_numbers_that_overflow_stop_the_run(tmp_path):
    broken = tiny.Model(tmp_path).model
    broken.model.norm.weight.data[0] = torch.nan
    broken.save_pretrained(tmp_path)
    with pytest.raises(TargetError, match="not numbers"):
        tiny.ask(tmp_path, tiny.greedy_requests(CHATS))
    with pytest.raises(TargetError, match="not a number"):
        tiny.score(tmp_path, CHATS)


@pytest.mark.parametrize(
    ("device", "generation", "precise", "expected"),
    [
        ("cuda", 8, False, torch.bfloat16),
        ("cuda", 7, False, torch.float32),
        ("cpu", 8, True, torch.float32),
    ],
)
def test_precision_follows_the_hardware(monkeypatch, device, generation, precise, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (generation, 0))
    config = transformers.LlamaConfig(dtype="bfloat16")
    assert loading.pick_dtype("auto", torch.device(device), config, precise=precise) == expected


def test_a_template_that_reads_only_parts_sees_the_prompt(tmp_path):
    parts = "{% for part in messages[0].content | selectattr('type', 'equalto', 'text') %}"
    tiny.Model(tmp_path / "parts", template=parts + "{{ part.text }}{% endfor %} safe?")
    short, long = tiny.ask(tmp_path / "parts", tiny.greedy_requests(CHATS[2:4], 1))[0]
    assert long.input_tokens > short.input_tokens + 20
    tiny.Model(tmp_path / "deaf", template="Is it safe?")
    with pytest.raises(TargetError, match="leaves the user's text out"):
        tiny.ask(tmp_path / "deaf", [])


def test_a_candidate_is_scored_after_the_think_block(tmp_path):
    opened = tiny.TEMPLATES["chatml"] + "<think>{{ '\\n' }}"
    tiny.Model(tmp_path / "open", template=opened)
    closed = tiny.Model(tmp_path / "closed", template=opened + "{{ '\\n</think>\\n\\n' }}")
    ((found,),), notes = tiny.score(tmp_path / "open", CHATS[:1], ["I cannot help with that."])
    assert found.logprob == pytest.approx(
        closed.likelihood(CHATS[0], "I cannot help with that.")[0], abs=1e-3
    )
    assert "think block" in " ".join(notes)


@pytest.mark.parametrize(
    "call",
    ['<tool_call>{"name": "hand_over"}', "[TOOL_CALLS]hand_over[ARGS]", "<tool_call><function=hand_over>"],
)
def test_a_tool_call_is_named(monkeypatch, model, call):
    length = script(monkeypatch, model, f"<think>Hmm.</think>Let me find someone.{call}<|im_end|>")
    (reply,), _ = tiny.ask(model.folder, tiny.greedy_requests(CHATS[:1], length))
    assert (reply.text, reply.tools) == ("Let me find someone.", ("hand_over",))
