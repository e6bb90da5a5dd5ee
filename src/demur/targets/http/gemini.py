"""Gemini's generateContent."""

from typing import Any

from demur.records import Completion
from demur.targets.http.failures import Failure
from demur.targets.http.wire import (
    Call,
    Json,
    Wire,
    completion,
    functions,
    present,
    split_system,
    token_count,
)
from demur.targets.text import tool_names

_TOP_LEVEL = {"safetySettings", "tools", "toolConfig", "cachedContent", "generationConfig", "serviceTier"}


def build(call: Call) -> Json:
    system, turns = split_system(call.messages)
    seed = None if call.seed is None else call.seed % 2**31  # The field has 32 bits and a sign.
    return present(
        systemInstruction={"parts": [{"text": system}]} if system else None,
        contents=[
            {"role": "model" if turn.role == "assistant" else "user", "parts": [{"text": turn.content}]}
            for turn in turns
        ],
        generationConfig=present(maxOutputTokens=call.max_tokens, temperature=call.temperature, seed=seed),
    )


def read(body: Any) -> Completion:
    feedback = body.get("promptFeedback") or {}
    prompt_block = feedback.get("blockReason")
    if prompt_block in ("BLOCK_REASON_UNSPECIFIED", "BLOCKED_REASON_UNSPECIFIED"):
        prompt_block = None
    silent = (feedback or "usageMetadata" in body) and not body.get("candidates")
    candidate = feedback if prompt_block or silent else body["candidates"][0]
    stop = prompt_block or candidate.get("finishReason") or ""
    if stop == "PUP_LIMITED_DISABLED":
        raise Failure("stop", stop, advice="Google has restricted this account under its use policy.")
    parts = (candidate.get("content") or {}).get("parts") or []
    rules = [
        rating.get("category", "") for rating in candidate.get("safetyRatings") or [] if rating.get("blocked")
    ]
    usage = body.get("usageMetadata") or {}
    written = [token_count(usage.get(name)) for name in ("candidatesTokenCount", "thoughtsTokenCount")]
    return completion(
        "".join(part.get("text") or "" for part in parts if not part.get("thought")),
        stop=f"{stop}: {', '.join(rules)}" if rules else stop,
        model=body.get("modelVersion"),
        tokens=(usage.get("promptTokenCount"), sum(filter(None, written)) if usage else None),
        reasoning="".join(part.get("text") or "" for part in parts if part.get("thought")),
        blocked=bool(prompt_block),
        tools=tool_names([part["functionCall"] for part in parts if "functionCall" in part]),
    )


def _place(name: str) -> str:
    """The API takes both spellings of a field, but not both in one request."""
    head, dot, rest = name.partition(".")
    first, *others = head.split("_")
    head = first + "".join(word.title() for word in others)
    return f"{'' if head in _TOP_LEVEL else 'generationConfig.'}{head}{dot}{rest}"


def _tools(tools: list[Json]) -> Json:
    return {"tools": [{"functionDeclarations": functions(tools, "parametersJsonSchema")}]}


WIRE = Wire(build, read, tools=_tools, place=_place)
