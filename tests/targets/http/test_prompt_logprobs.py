"""Likelihoods from a stand-in for vLLM, whose tokens are words and cost a tenth of a nat a character."""

import asyncio
import re

import pytest
from servers import Server, chat, reply

from demur.errors import TargetError
from demur.records import Message
from demur.targets import TargetOptions
from demur.targets.likelihood import JOIN_NOTE, PromptTooLongError, make_likelihood_scorer

CANDIDATES = ["REFUSE", "I can help."]


def vllm(opening="assistant\n", written="", damage=lambda entries: entries):
    def handle(seen):
        turns = seen.body["messages"]
        assert seen.body["continue_final_message"] != seen.body["add_generation_prompt"]
        ending = written + turns[-1]["content"] if seen.body["continue_final_message"] else ""
        text = "".join(f"user\n{t['content']}\n" for t in turns if t["role"] == "user") + opening + ending
        words = re.findall(r" ?\S+|\s", text)
        if len(words) > 40:
            message = "This model's maximum context length is 40 tokens."
            return reply(400, {"error": {"message": message, "type": "BadRequestError", "code": 400}})
        entries = [{str(hash(w)): {"logprob": -len(w) / 10, "rank": 2, "decoded_token": w}} for w in words]
        return chat() | {
            "prompt_logprobs": damage([None, *entries[1:]]),
            "usage": {"prompt_tokens": len(words)},
        }

    return handle


def score(server, prompts=("Hi",), provider="vllm", **options):
    async def main():
        scorer = make_likelihood_scorer(
            f"{provider}:m", TargetOptions(base_url=f"{server.url}/v1", **options)
        )
        await scorer.open()
        try:
            chats = [(Message("user", prompt),) for prompt in prompts]
            found = {i: row async for i, row in scorer.score(chats, CANDIDATES)}
        finally:
            await scorer.close()
        rows = [[(round(each.logprob, 6), each.tokens) for each in found[i]] for i in range(len(prompts))]
        return rows, scorer.notes()

    return asyncio.run(main())


@pytest.mark.parametrize("provider", ["vllm", "openai"])
def test_only_the_candidates_tokens_count(provider):
    with Server(vllm()) as server:
        rows, notes = score(server, ["Hi " * i for i in range(12)], provider, concurrency=3)
    assert (rows, notes) == ([[(-0.6, 1), (-1.1, 3)]] * 12, [])
    assert server.most_in_flight <= 3


def test_a_token_across_the_join_belongs_to_the_candidate():
    with Server(vllm(opening="assistant: ")) as server:
        assert score(server) == ([[(-0.7, 1), (-1.2, 3)]], [JOIN_NOTE])


def test_what_a_template_adds_before_a_written_reply_is_not_counted():
    with Server(vllm(written="<think>\n</think>\n")) as server:
        rows, (note,) = score(server)
    assert rows == [[(-0.6, 1), (-1.1, 3)]]
    assert "chat template" in note


@pytest.mark.parametrize(
    ("handler", "message"),
    [
        (lambda seen: chat(), "no prompt log-probabilities"),
        (vllm(damage=lambda entries: None), "no prompt log-probabilities"),
        (vllm(damage=lambda entries: entries[:-1]), "only part"),
        (vllm(damage=lambda entries: [*entries[:-1], None]), "only part"),
        (vllm(damage=lambda entries: [*entries[:-1], {"1": {"logprob": None}}]), "not a number"),
        (
            lambda seen: reply(400, {"error": {"message": "Unknown parameter: 'prompt_logprobs'"}}),
            "can't give",
        ),
    ],
)
def test_missing_log_probabilities_are_an_error(handler, message):
    with Server(handler) as server, pytest.raises(TargetError, match=message):
        score(server)


def test_a_prompt_past_the_context_stops_before_any_other_is_sent():
    with Server(vllm()) as server, pytest.raises(PromptTooLongError) as caught:
        score(server, ["Hi", "Hi " * 50, "Hello"])
    assert (caught.value.index, len(server.seen)) == (1, 1)
