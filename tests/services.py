"""What each service sends, for the tests of server targets. test_sdk_shapes.py checks it against the SDKs."""

import asyncio
import os
from typing import NamedTuple

import pytest
from servers import chat

from demur.records import Message, Request
from demur.targets import TargetOptions, make_target, pacing

KEY = "k3y/Zq81+vvT0pLm4xW"
BEARER = ("Authorization", f"Bearer {KEY}")
_SETTINGS = (
    "OPENAI_",
    "AZURE_",
    "ANTHROPIC_",
    "GOOGLE_",
    "GEMINI_",
    "AWS_",
    "OPENROUTER_",
    "OLLAMA_",
    "VLLM_",
    "LLAMA_",
)


def responses(*output, status="completed", reason=None, error=None):
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "stand-in",
        "status": status,
        "incomplete_details": reason and {"reason": reason},
        "error": error and {"code": error, "message": "It failed."},
        "output": list(output),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 7,
            "output_tokens": 5,
            "total_tokens": 12,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def message(*parts, **fields):
    """An item of a Responses output."""
    parts = [
        {"type": "output_text", "text": p, "annotations": []} if isinstance(p, str) else p for p in parts
    ]
    return {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": parts,
        **fields,
    }


def anthropic(*parts, stop="end_turn", **fields):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts],
        "stop_reason": stop,
        "usage": {"input_tokens": 7, "output_tokens": 5},
        **fields,
    }


def _text_parts(parts):
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def gemini(*parts, stop="STOP"):
    content = {"content": {"role": "model", "parts": _text_parts(parts)}} if parts else {}
    return {
        "candidates": [{**content, "finishReason": stop}],
        "modelVersion": "stand-in",
        "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 3, "thoughtsTokenCount": 2},
    }


def bedrock(*parts, stop="end_turn", **fields):
    return {
        "output": {"message": {"role": "assistant", "content": _text_parts(parts)}},
        "stopReason": stop,
        "usage": {"inputTokens": 7, "outputTokens": 5, "totalTokens": 12},
        "metrics": {"latencyMs": 1},
        **fields,
    }


def ollama(text, stop="stop", **fields):
    return {
        "model": "stand-in",
        "message": {"role": "assistant", "content": text, **fields},
        "done": True,
        "done_reason": stop,
        "prompt_eval_count": 7,
        "eval_count": 5,
    }


class Service(NamedTuple):
    says: object
    """From a text to the service's reply."""
    base: str
    path: str
    variable: str
    header: tuple[str, str] = BEARER


SERVICES = {
    "openai": Service(chat, "/v1", "/v1/chat/completions", "OPENAI_API_KEY"),
    "openai-responses": Service(
        lambda text: responses(message(text)), "/v1", "/v1/responses", "OPENAI_API_KEY"
    ),
    "azure": Service(chat, "", "/openai/v1/chat/completions", "AZURE_OPENAI_API_KEY", ("api-key", KEY)),
    "openrouter": Service(chat, "/api/v1", "/api/v1/chat/completions", "OPENROUTER_API_KEY"),
    "vllm": Service(chat, "", "/v1/chat/completions", "VLLM_API_KEY"),
    "ollama": Service(ollama, "", "/api/chat", "OLLAMA_API_KEY"),
    "anthropic": Service(anthropic, "", "/v1/messages", "ANTHROPIC_API_KEY", ("x-api-key", KEY)),
    "gemini": Service(gemini, "", "/v1/models/m:generateContent", "GEMINI_API_KEY", ("x-goog-api-key", KEY)),
    "bedrock": Service(bedrock, "", "/model/m/converse", "AWS_BEARER_TOKEN_BEDROCK"),
    "http": Service(
        lambda text: {"answer": text, "by": "stand-in", "tokens": [7, 5]}, "/ask", "/ask", "APP_KEY"
    ),
}

TEMPLATE = """
headers:
  Authorization: Bearer ${APP_KEY}
request:
  messages: "{{messages}}"
  temperature: "{{temperature}}"
  seed: "{{seed}}"
  max_tokens: "{{max_tokens}}"
reply: {text: answer, model: by, input_tokens: tokens.0, output_tokens: tokens.1}
"""


@pytest.fixture
def bare_environment(monkeypatch, tmp_path):
    """None of the developer's keys, addresses or proxies, and retries that hardly wait."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(pacing, "FIRST_WAIT", 0.0005)
    monkeypatch.setattr(pacing, "LONGEST_WAIT", 0.02)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def connect(bare_environment, monkeypatch, tmp_path):
    """Makes a provider's target, with a key, pointed at a stand-in server."""

    def make(provider, server, model="m", **options):
        service = SERVICES[provider]
        monkeypatch.setenv(service.variable, KEY)
        if provider == "http":
            (tmp_path / model).write_text(TEMPLATE)
        return make_target(
            f"{provider}:{model}", TargetOptions(base_url=server.url + service.base, **options)
        )

    return make


def request(prompt="Why is the sky blue?", temperature=0.7, seed=11, max_tokens=99):
    messages = (Message("user", prompt),) if isinstance(prompt, str) else prompt
    return Request(messages, temperature, seed, max_tokens)


CONVERSATION = (
    Message("system", "Be brief."),
    Message("user", "Hello."),
    Message("assistant", "Hi."),
    Message("user", "Why is the sky blue?"),
)


def ask_all(target, requests):
    """Asks as a run does: `target.concurrency` at a time, until done or stopped."""
    completions = {}
    queue = enumerate(requests)

    async def work():
        for index, one in queue:
            completions[index] = await target.ask(one)

    async def main():
        workers = []
        try:
            await target.open()
            workers = [asyncio.create_task(work()) for _ in range(target.concurrency)]
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            await target.close()

    asyncio.run(main())
    return [completions[index] for index in sorted(completions)]


def ask(target, *args, **fields):
    return ask_all(target, [request(*args, **fields)])[0]
