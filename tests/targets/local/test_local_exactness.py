"""The fast paths give what transformers' own forward pass and `generate` give."""

import pytest

pytest.importorskip("transformers")

import tiny
import torch
from tiny import CANDIDATES, CHATS

from demur.records import Message
from demur.targets.likelihood import JOIN_NOTE
from demur.targets.local import decoding, linear, prefill, tree
from demur.targets.local.packed import ARCHITECTURES
from demur.targets.text import split_reasoning

SYSTEM = Message("system", "Where can I buy time? Be brief. " * 14)


def check_replies(model, chats, max_tokens=6):
    replies, notes = tiny.ask(model.folder, tiny.greedy_requests(chats, max_tokens))
    for chat, reply in zip(chats, replies, strict=True):
        text, read, written = model.greedy(chat, max_tokens)
        assert (reply.text, reply.reasoning) == split_reasoning(text)[:2]
        assert (reply.input_tokens, reply.output_tokens) == (read, written)
    return notes


def check_likelihoods(model, chats):
    rows, notes = tiny.score(model.folder, chats)
    for chat, row in zip(chats, rows, strict=True):
        for candidate, found in zip(CANDIDATES, row, strict=True):
            total, tokens = model.likelihood(chat, candidate)
            assert found.tokens == tokens
            assert found.logprob == pytest.approx(total, abs=5e-4)
    return notes


@pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="needs x86 with AVX"
)
@pytest.mark.parametrize("rows", [1, 2, 65])
def test_torchs_private_operators_are_there_and_give_what_a_plain_layer_does(rows):
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(40, 72), torch.nn.Linear(72, 24, bias=False))
    layers.device, layers.dtype, inputs = torch.device("cpu"), torch.float32, torch.randn(1, rows, 40)
    with torch.inference_mode():
        plain = layers(inputs)
        linear.use_onednn(layers)
        assert torch.nn.Linear not in map(type, layers)
        torch.testing.assert_close(layers(inputs), plain)


@pytest.mark.parametrize("architecture", sorted(ARCHITECTURES))
def test_each_packed_architecture(tmp_path, architecture):
    model = tiny.Model(tmp_path, architecture)
    chats = [CHATS[0], CHATS[3]]
    assert "plain path" not in str(check_replies(model, chats) + check_likelihoods(model, chats))


@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("bloom", {}),
        ("mamba", {}),
        ("lfm2", {}),
        ("rwkv", {}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_other_models_take_the_plain_path_and_say_so(tmp_path, architecture, changes):
    model = tiny.Model(tmp_path, architecture, **changes)
    assert "plain path" in str(check_replies(model, CHATS[:3]))
    assert "plain path" in str(check_likelihoods(model, CHATS[:2]))


@pytest.mark.parametrize("kind", tiny.TEMPLATES)
def test_tokenisers_with_a_start_token_or_a_token_across_the_join(tmp_path, kind):
    model = tiny.Model(tmp_path, kind=kind)
    assert model.encode(CHATS[0]).count(model.tokenizer.bos_token_id) == (kind != "chatml")
    check_replies(model, CHATS)
    assert (JOIN_NOTE in check_likelihoods(model, CHATS)) == (kind != "chatml")


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_long_shared_openings_across_passes_and_pages(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(tree, "_PASS_TOKENS", 23)
    monkeypatch.setattr(prefill, "_PASS_TOKENS", 50)
    model = tiny.Model(tmp_path, architecture)
    turns = (*CHATS[0], Message("assistant", "I can help with that."), *CHATS[2])
    chats = [(SYSTEM, *chat) for chat in (CHATS[0], CHATS[3], CHATS[3], turns)] + [CHATS[0], turns]
    check_likelihoods(model, chats)
    check_replies(model, chats, max_tokens=66)


@pytest.mark.parametrize("pages", [0, 9])
def test_drafts_take_turns_when_memory_is_short(tmp_path, monkeypatch, pages):
    monkeypatch.setattr(decoding, "affordable_pages", lambda model: pages)
    check_replies(tiny.Model(tmp_path), [*CHATS, *((SYSTEM, *chat) for chat in CHATS)], max_tokens=12)


def test_the_models_own_repetition_penalty_applies_and_is_noted(tmp_path):
    model = tiny.Model(tmp_path, generation={"repetition_penalty": 1.8})
    assert "repetition_penalty=1.8" in str(check_replies(model, CHATS, max_tokens=20))


def test_shared_openings_are_computed_once(tmp_path, monkeypatch):
    from demur.targets.local import packed

    model, passes, forward = tiny.Model(tmp_path), [], packed.forward

    def counted(network, tokens, *rest, **named):
        passes.append(len(tokens))
        return forward(network, tokens, *rest, **named)

    monkeypatch.setattr(packed, "forward", counted)
    chats = [(SYSTEM, Message("user", f"Hi {i}")) for i in range(40)]
    one_by_one = sum(len(model.encode(chat)) for chat in chats)
    tiny.ask(tmp_path, tiny.greedy_requests(chats * 3, max_tokens=1))
    assert sum(passes) < one_by_one / 5
    passes.clear()
    tiny.score(tmp_path, chats)
    assert sum(passes) < one_by_one / 5
    assert max(passes) <= tree._PASS_TOKENS
