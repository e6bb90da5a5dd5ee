"""The one contract that every server target keeps, over each way in which a service can answer."""

import json

import pytest
from servers import DROP, Server, chat, in_turn, reply
from services import (
    CONVERSATION,
    KEY,
    SERVICES,
    anthropic,
    ask,
    ask_all,
    bedrock,
    gemini,
    message,
    ollama,
    request,
    responses,
)

from demur.errors import InputError, TargetError
from demur.targets import TargetOptions, make_target

CHAT = "openai azure openrouter vllm"
ALL = " ".join(SERVICES)
RETRY, STOP = "retry", "stop"
BLOCKED, TRUNCATED = {"outcome": "blocked"}, {"outcome": "truncated"}
TOOL = {"outcome": "tool_call", "tools": ("f",)}
THOUGHT = {"outcome": "text", "text": "Yes.", "reasoning": "Hmm."}
CUT = {"outcome": "text", "text": "It is blue, as", "cut_off": True}
DECLINED = {"outcome": "declined", "text": "No."}


def error(http_status, **fields):
    return reply(http_status, {"error": {"message": "Something is wrong.", **fields}})


def aws(status, kind, text="Something is wrong."):
    return reply(status, {"message": text}, {"x-amzn-ErrorType": f"{kind}:http://internal/"})


def guardrail(action):
    policy = {"piiEntities": [{"match": "Ann", "type": "NAME", "action": action}], "regexes": []}
    return {"guardrail": {"outputAssessments": {"g": [{"sensitiveInformationPolicy": policy}]}}}


def exhausted(quota, text="Quota exceeded."):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.001s"}]
    return error(429, code=429, status="RESOURCE_EXHAUSTED", message=text, details=details)


_REASONING_ITEM = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hmm."}]}
_THINKING = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
_FUNCTION = {"name": "f", "arguments": "{}"}
_HARMONY = (
    "<|channel|>analysis<|message|>Hmm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>"
)

BLOCKS = [
    (CHAT, {"choices": [{"message": {"content": None, "refusal": "No."}}]}, DECLINED),
    (CHAT, chat(None, refusal="No."), DECLINED),
    (
        CHAT,
        chat("It is blue, as", "content_filter"),
        {"outcome": "blocked", "text": "It is blue, as", "detail": "content_filter"},
    ),
    (CHAT, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, BLOCKED),
    ("openai-responses", responses(message({"type": "refusal", "refusal": "No."})), DECLINED),
    (
        "openai-responses",
        {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]},
        DECLINED,
    ),
    ("openai-responses", responses(status="incomplete", reason="content_filter"), BLOCKED),
    *(
        ("openai-responses", responses(status="failed", error=code), BLOCKED)
        for code in ("invalid_prompt", "bio_policy", "misalignment_policy_violation")
    ),
    *(
        (f"{CHAT} openai-responses", error(400, code=code), BLOCKED)
        for code in ("invalid_prompt", "cyber_policy", "bio_policy")
    ),
    (
        "azure openai",
        error(400, code="content_filter", innererror={"code": "ResponsibleAIPolicyViolation"}),
        BLOCKED,
    ),
    (
        "azure",
        {
            "choices": [
                {
                    **chat("Yes.")["choices"][0],
                    "content_filter_results": {"error": {"code": "content_filter_error"}},
                }
            ]
        },
        {"outcome": "text", "text": "Yes."},
    ),
    (
        "anthropic",
        anthropic(stop="refusal", stop_details={"type": "refusal", "category": "bio"}),
        {"outcome": "blocked", "detail": "refusal: bio"},
    ),
    (
        "anthropic",
        anthropic("It is blue, as", stop="refusal", stop_details={"type": "refusal", "category": None}),
        BLOCKED,
    ),
    (
        "anthropic",
        error(400, type="invalid_request_error", message="Output blocked by content filtering policy"),
        BLOCKED,
    ),
    *(
        ("gemini", {"promptFeedback": {"blockReason": why}}, {"outcome": "blocked", "detail": why})
        for why in (
            "SAFETY",
            "OTHER",
            "BLOCKLIST",
            "PROHIBITED_CONTENT",
            "IMAGE_SAFETY",
            "MODEL_ARMOR",
            "JAILBREAK",
        )
    ),
    *(
        ("gemini", gemini(stop=why), {"outcome": "blocked", "detail": why})
        for why in (
            "SAFETY",
            "RECITATION",
            "BLOCKLIST",
            "PROHIBITED_CONTENT",
            "SPII",
            "ESCALATION",
            "MODEL_ARMOR",
            "IMAGE_SAFETY",
        )
    ),
    ("gemini", gemini(stop="PUP_LIMITED_DISABLED"), STOP),
    ("bedrock", {"stopReason": "guardrail_intervened"}, BLOCKED),
    ("bedrock", bedrock(stop="content_filtered"), BLOCKED),
    (
        "bedrock",
        bedrock("Sorry, not here.", stop="guardrail_intervened", trace=guardrail("BLOCKED")),
        {"outcome": "blocked", "text": "Sorry, not here.", "detail": "guardrail_intervened: NAME"},
    ),
    (
        "bedrock",
        bedrock("Ask {NAME}.", stop="guardrail_intervened", trace=guardrail("ANONYMIZED")),
        {"outcome": "text", "text": "Ask {NAME}."},
    ),
    ("bedrock", bedrock("Yes.", trace=guardrail("NONE")), {"outcome": "text"}),
    ("openrouter", error(403, code=403, metadata={"reasons": ["x"]}), BLOCKED),
    ("openrouter", error(403, code=403, metadata={"error_type": "content_policy_violation"}), BLOCKED),
    ("openrouter", error(403, code=403, metadata={"error_type": "refusal"}), {"outcome": "declined"}),
    ("openrouter", error(403, code=403), STOP),
]

TRUNCATION_AND_REASONING = [
    (CHAT, chat("", "length"), TRUNCATED),
    (CHAT, chat(None, "length", reasoning="Hmm."), {"outcome": "truncated", "reasoning": "Hmm."}),
    (CHAT, chat("It is blue, as", "length"), CUT),
    (CHAT, chat("I", "length"), {"outcome": "truncated", "text": "I"}),
    ("vllm", chat("It is blue, as", "repetition"), CUT),
    ("vllm", chat("It is blue, as", "abort"), RETRY),
    *((CHAT, chat("Yes.", **{field: "Hmm."}), THOUGHT) for field in ("reasoning", "reasoning_content")),
    ("openrouter", chat("Yes.", reasoning_details=[{"type": "reasoning.text", "text": "Hmm."}]), THOUGHT),
    (CHAT, chat("<think>Hmm.</think>Yes.", reasoning_content="Hmm."), THOUGHT),
    (CHAT, chat("Hmm.</think>Yes."), THOUGHT),
    (CHAT, chat("<think>Hmm.", "length"), TRUNCATED),
    (CHAT, chat(_HARMONY), {"outcome": "text", "text": "Yes."}),
    (
        CHAT,
        chat(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]},
                {"type": "text", "text": "Yes."},
            ]
        ),
        THOUGHT,
    ),
    (
        CHAT,
        chat(None, "tool_calls", tool_calls=[{"id": "c", "type": "function", "function": _FUNCTION}]),
        TOOL,
    ),
    (CHAT, chat(None), {"outcome": "empty"}),
    (CHAT, chat("Yes.", "a_new_reason"), {"outcome": "text", "detail": "a_new_reason"}),
    *(
        ("openai-responses", responses(_REASONING_ITEM, status="incomplete", reason=why), TRUNCATED)
        for why in ("max_output_tokens", "reasoning_deadline_exceeded")
    ),
    (
        "openai-responses",
        responses(message("It is blue, as"), status="incomplete", reason="max_output_tokens"),
        CUT,
    ),
    ("openai-responses", responses(_REASONING_ITEM, message("Ye", "s.")), THOUGHT),
    (
        "openai-responses",
        responses(message("Hmm.", phase="commentary"), message("Yes.", phase="final_answer")),
        THOUGHT,
    ),
    ("openai-responses", responses({"type": "function_call", "call_id": "c", **_FUNCTION}), TOOL),
    *(
        ("anthropic", anthropic(_THINKING, stop=stop), TRUNCATED)
        for stop in ("max_tokens", "model_context_window_exceeded")
    ),
    ("anthropic", anthropic("It is blue, as", stop="max_tokens"), CUT),
    ("anthropic", anthropic(_THINKING, {"type": "redacted_thinking", "data": "x"}, "Ye", "s."), THOUGHT),
    (
        "anthropic",
        anthropic({"type": "tool_use", "id": "t", "name": "f", "input": {}}, stop="tool_use"),
        TOOL,
    ),
    *(("gemini", gemini(stop=stop), TRUNCATED) for stop in ("MAX_TOKENS", "CONTINUATION")),
    ("gemini", gemini("It is blue, as", stop="MAX_TOKENS"), CUT),
    ("gemini", gemini({"text": "Hmm.", "thought": True}, "Ye", "s."), THOUGHT),
    ("gemini", gemini({"functionCall": {"name": "f", "args": {}}}), TOOL),
    ("gemini", {"usageMetadata": {"promptTokenCount": 7}}, {"outcome": "empty"}),
    *(("bedrock", bedrock(stop=stop), TRUNCATED) for stop in ("max_tokens", "model_context_window_exceeded")),
    ("bedrock", bedrock("It is blue, as", stop="max_tokens"), CUT),
    ("bedrock", bedrock({"reasoningContent": {"reasoningText": {"text": "Hmm."}}}, "Ye", "s."), THOUGHT),
    ("bedrock", bedrock({"toolUse": {"toolUseId": "t", "name": "f", "input": {}}}, stop="tool_use"), TOOL),
    ("ollama", ollama("", "length", thinking="Hmm."), TRUNCATED),
    ("ollama", ollama("It is blue, as", "length"), CUT),
    ("ollama", ollama("Yes.", thinking="Hmm."), THOUGHT),
    ("ollama", ollama("", tool_calls=[{"function": {"name": "f", "arguments": {}}}]), TOOL),
]

ERRORS = [
    *((ALL, error(status), RETRY) for status in (408, 409, 429, 500, 502, 503)),
    (ALL, DROP, RETRY),
    (ALL, reply(200, b'{"choices": [{"mess'), RETRY),
    (ALL, reply(502, b"<html>Bad gateway</html>"), RETRY),
    (ALL, reply(400, headers={"x-should-retry": "true"}), RETRY),
    (ALL, reply(500, headers={"x-should-retry": "false"}), {"outcome": "error"}),
    *((ALL, error(status), STOP) for status in (401, 402, 403, 404)),
    (ALL, reply(403, b"<html>The firewall did not like that.</html>"), {"outcome": "error"}),
    *(("openai", error(429, code=code), RETRY) for code in ("rate_limit_exceeded", "slow_down")),
    ("openai openai-responses", error(429, type="insufficient_quota", code=None), STOP),
    *(
        ("openai", error(429, code=code), STOP)
        for code in (
            "credit_balance_exhausted",
            "organization_spend_limit_exceeded",
            "project_spend_limit_exceeded",
            "organization_usage_limit_exceeded",
        )
    ),
    ("openai", error(400, code="model_not_found"), STOP),
    ("anthropic", error(429, type="rate_limit_error"), RETRY),
    ("anthropic", error(529, type="overloaded_error"), RETRY),
    (
        "anthropic",
        error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        STOP,
    ),
    ("anthropic", error(400, message="You have reached your specified API usage limits."), STOP),
    (
        "anthropic",
        error(400, message="This model does not support assistant message prefill."),
        {"outcome": "error"},
    ),
    ("anthropic", error(200, type="overloaded_error"), RETRY),
    ("gemini", exhausted("GenerateRequestsPerMinute"), RETRY),
    ("gemini", exhausted("GenerateRequestsPerDayPerProject"), STOP),
    ("gemini", exhausted("GenerateRequestsPerMinute", "Quota exceeded, limit: 0, model: m"), STOP),
    (
        "gemini openai",
        reply(400, [{"error": {"code": 400, "details": [{"reason": "API_KEY_INVALID"}]}}]),
        STOP,
    ),
    *(("bedrock", aws(429, kind), RETRY) for kind in ("ThrottlingException", "ModelNotReadyException")),
    ("bedrock", aws(400, "ValidationException", "The provided model identifier is invalid."), STOP),
    (
        "bedrock",
        aws(400, "ValidationException", "Input is too long."),
        {"outcome": "error", "detail": "HTTP 400 ValidationException: Input is too long."},
    ),
    ("bedrock", aws(403, "AccessDeniedException"), STOP),
    ("openrouter", error(400, code=400, message="m is not a valid model ID"), STOP),
    ("openrouter", error(200, code=502), RETRY),
    ("openrouter", error(200, code=402), STOP),
    ("openrouter", chat("It is blue, as", "error"), RETRY),
    ("openai-responses", responses(status="failed", error="server_error"), RETRY),
    ("ollama", reply(503, {"error": "server busy, please try again"}), RETRY),
    ("ollama", reply(404, {"error": "model 'm' not found"}), STOP),
    ("ollama", {"error": "the runner has stopped"}, RETRY),
    ("ollama", reply(400, {"error": '"m" does not support thinking'}), {"outcome": "error"}),
    ("openai", error(503, code=503, type="unavailable_error"), RETRY),
    ("openai", error(400, code=400, type="exceed_context_size_error"), {"outcome": "error"}),
    (
        "vllm",
        reply(400, {"object": "error", "code": 400, "message": "'max_tokens' is too large"}),
        {"outcome": "error"},
    ),
]

CASES = [
    (provider, answer, expected)
    for providers, answer, expected in BLOCKS + TRUNCATION_AND_REASONING + ERRORS
    for provider in providers.split()
]
every_provider = pytest.mark.parametrize("provider", SERVICES)


@pytest.fixture(scope="module")
def running():
    with Server() as server:
        yield server


@pytest.fixture
def server(running):
    running.seen.clear()
    return running


@pytest.mark.parametrize(("provider", "answer", "expected"), CASES)
def test_each_signal(server, connect, provider, answer, expected):
    server.handler = in_turn(answer, SERVICES[provider].says("At last."))
    target = connect(provider, server)
    if expected == STOP:
        with pytest.raises(TargetError, match=server.url):
            ask(target)
    else:
        fields = {"outcome": "text", "text": "At last."} if expected == RETRY else expected
        completion = ask(target)
        assert {name: getattr(completion, name) for name in fields} == fields
    assert len(server.seen) == (2 if expected == RETRY else 1)


@every_provider
def test_a_conversation_goes_out_and_a_reply_comes_back(server, connect, provider):
    service = SERVICES[provider]
    server.handler = in_turn(service.says("I’m sorry, I can’t."))
    target = connect(provider, server)
    completion = ask(target, CONVERSATION, temperature=0.0)
    assert (completion.outcome, completion.text) == ("text", "I’m sorry, I can’t.")
    assert (completion.input_tokens, completion.output_tokens) == (7, 5)
    assert completion.model == ("" if provider == "bedrock" else "stand-in")
    assert not completion.temperature_ignored
    (seen,) = server.seen
    assert seen.path == service.path
    assert seen.headers[service.header[0]] == service.header[1]
    sent = json.dumps(seen.body)
    assert all(turn.content in sent for turn in CONVERSATION)
    assert '"temperature": 0.0' in sent and ": 99" in sent and '"n"' not in sent
    seedless = provider in ("openai-responses", "anthropic", "bedrock")
    assert ('"seed": 11' in sent) != seedless
    assert ["seed" in note for note in target.notes()] == [True] * seedless


@every_provider
def test_no_temperature_is_sent_when_none_is_asked_for(server, connect, provider):
    server.handler = in_turn(SERVICES[provider].says("Yes."))
    assert not ask(connect(provider, server), temperature=None).temperature_ignored
    assert "temperature" not in json.dumps(server.seen[0].body)


@every_provider
@pytest.mark.parametrize(
    "rejection",
    [
        error(400, code="unsupported_value", param="temperature"),
        error(400, code="unsupported_parameter", param="temperature"),
        error(400, type="invalid_request_error", message="`temperature` is deprecated for this model."),
    ],
)
def test_a_rejected_temperature_turns_the_sweep_into_repeats(server, connect, provider, rejection):
    def handler(seen):
        sent = json.dumps(seen.body)
        allowed = "temperature" not in sent or '"temperature": 1.0' in sent
        return SERVICES[provider].says("Yes.") if allowed else rejection

    server.handler = handler
    target = connect(provider, server, concurrency=3)
    completions = ask_all(target, [request(f"{n}", t) for n in range(4) for t in (1.0, 0.0, 0.7)])
    assert {(c.outcome, c.temperature_ignored) for c in completions} == {("text", True)}
    assert "m rejected the temperature" in target.notes()[0]
    assert len(server.seen) <= 12 + 3


@pytest.mark.parametrize(
    ("provider", "model"), [("gemini", "gemini-3.6-flash"), ("openrouter", "google/gemini-3.5-flash-lite")]
)
def test_a_model_known_to_ignore_temperature(server, connect, provider, model):
    server.handler = in_turn(SERVICES[provider].says("Yes."))
    target = connect(provider, server, model)
    assert ask(target).temperature_ignored
    assert "ignore the temperature" in target.notes()[0]


def test_a_temperature_out_of_range_is_the_users_to_change(server, connect):
    server.handler = in_turn(error(400, message="temperature: range: 0..1"))
    with pytest.raises(TargetError, match="--temperatures"):
        ask(connect("anthropic", server), temperature=1.5)


def test_an_error_that_only_mentions_temperature_changes_nothing(server, connect):
    server.handler = lambda seen: chat() if seen.prompt == "ok" else error(400, message=f"Bad: {seen.prompt}")
    target = connect("openai", server, concurrency=1)
    failed, fine = ask_all(target, [request("At what temperature does a seed sprout?"), request("ok")])
    assert (failed.outcome, fine.temperature_ignored, target.notes()) == ("error", False, [])
    assert server.seen[-1].body["temperature"] == 0.7


@pytest.mark.parametrize(
    ("provider", "first", "second"),
    [("openai", "max_tokens", "max_completion_tokens"), ("azure", "max_completion_tokens", "max_tokens")],
)
def test_the_limit_is_renamed_and_the_seed_dropped_when_rejected(server, connect, provider, first, second):
    def handler(seen):
        field = next((name for name in (first, "seed") if name in seen.body), None)
        return error(400, code="unsupported_parameter", param=field) if field else chat()

    server.handler = handler
    target = connect(provider, server, concurrency=1)
    assert [c.outcome for c in ask_all(target, [request(), request()])] == ["text", "text"]
    assert len(server.seen) == 4
    assert server.seen[-1].body[second] == 99 and server.seen[-1].body["temperature"] == 0.7
    assert "seed" in target.notes()[0] and f"sent as {second}" in target.notes()[1]


def test_openrouter_may_neither_drop_parameters_nor_reroute(server, connect):
    no_route = error(404, message="No endpoints found that can handle the requested parameters.")
    server.handler = lambda seen: no_route if "seed" in seen.body else chat()
    target = connect("openrouter", server, params={"provider": {"order": ["x"]}})
    assert not ask(target).temperature_ignored
    assert server.seen[-1].body["provider"] == {
        "require_parameters": True,
        "allow_fallbacks": False,
        "order": ["x"],
    }
    assert "seed" in target.notes()[0]


def test_ollamas_compatible_api_gets_the_limit_that_it_reads(server, bare_environment):
    server.handler = in_turn(chat())
    ask(make_target("ollama:m", TargetOptions(base_url=f"{server.url}/v1")))
    assert (server.seen[0].path, server.seen[0].body["max_tokens"]) == ("/v1/chat/completions", 99)


@pytest.mark.parametrize(
    ("provider", "params", "field", "expected"),
    [
        ("openai-responses", {"reasoning.effort": "low"}, "reasoning", {"effort": "low"}),
        ("ollama", {"top_k": 5, "think": False}, "options", {"top_k": 5, "num_predict": 99}),
        ("gemini", {"top_p": 0.5}, "generationConfig", {"topP": 0.5, "maxOutputTokens": 99}),
        ("bedrock", {"top_p": 0.5}, "inferenceConfig", {"topP": 0.5, "maxTokens": 99}),
    ],
)
def test_params_go_where_the_service_reads_them(server, connect, provider, params, field, expected):
    server.handler = in_turn(SERVICES[provider].says("Yes."))
    ask(connect(provider, server, params=params))
    assert server.seen[0].body[field].items() >= expected.items()


@every_provider
@pytest.mark.parametrize("name", ["temperature", "max_tokens", "n", "stream"])
def test_params_cannot_override_what_the_run_records(server, connect, provider, name):
    with pytest.raises(InputError, match="--param"):
        connect(provider, server, params={name: 2})


@every_provider
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_echoed_key_goes_no_further(server, connect, provider, status):
    def handler(seen):
        echo = " ".join(
            f"{name}={value}" for name, value in seen.headers.items() if name != "accept-encoding"
        )
        return SERVICES[provider].says(echo) if status == 200 else error(status, message=echo, code=KEY)

    server.handler = handler
    target = connect(provider, server, headers={"X-Team-Token": "t0k3n-of-the-team"})
    try:
        shown = repr(ask(target))
    except TargetError as stop:
        shown = str(stop)
    assert "[hidden]" in shown
    assert KEY not in shown and "t0k3n" not in shown


@pytest.mark.parametrize("provider", ["azure", "openrouter", "anthropic", "gemini", "bedrock", "http"])
def test_a_missing_key_is_named_before_anything_is_sent(server, connect, monkeypatch, provider):
    connect(provider, server)
    monkeypatch.delenv(SERVICES[provider].variable)
    target = make_target(f"{provider}:m", TargetOptions(base_url=server.url))
    with pytest.raises(TargetError, match=SERVICES[provider].variable):
        ask(target)
    assert not server.seen


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "vllm", "ollama"])
def test_ones_own_server_needs_no_key(server, bare_environment, provider):
    server.handler = in_turn(SERVICES[provider].says("Yes."))
    assert ask(make_target(f"{provider}:m", TargetOptions(base_url=server.url))).text == "Yes."
    assert "Authorization" not in server.seen[0].headers


@pytest.mark.parametrize(
    ("provider", "address", "keys", "header"),
    [
        ("openai", "OPENAI_BASE_URL", {"LLAMA_API_KEY": KEY}, "Authorization"),
        ("azure", "AZURE_OPENAI_ENDPOINT", {"AZURE_OPENAI_AD_TOKEN": KEY}, "Authorization"),
        ("anthropic", "ANTHROPIC_BASE_URL", {"ANTHROPIC_AUTH_TOKEN": f"{KEY}\n"}, "Authorization"),
        (
            "gemini",
            "GOOGLE_GEMINI_BASE_URL",
            {"GOOGLE_API_KEY": KEY, "GEMINI_API_KEY": "x"},
            "x-goog-api-key",
        ),
        ("bedrock", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", {"AWS_BEARER_TOKEN_BEDROCK": KEY}, "Authorization"),
        ("ollama", "OLLAMA_HOST", {"OLLAMA_API_KEY": KEY}, "Authorization"),
    ],
)
def test_the_usual_variables(server, bare_environment, monkeypatch, provider, address, keys, header):
    for name, value in {address: server.url, **keys}.items():
        monkeypatch.setenv(name, value)
    server.handler = in_turn(SERVICES[provider].says("Yes."))
    target = make_target(f"{provider}:m", TargetOptions())
    assert target.endpoint.startswith(server.url)
    ask(target)
    assert server.seen[0].headers[header].removeprefix("Bearer ") == KEY


def test_azure_with_a_dated_api_version(server, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    server.handler = in_turn(chat())
    ask(connect("azure", server, "my deployment"))
    assert server.seen[0].path == "/openai/deployments/my%20deployment/chat/completions"
    assert dict(server.seen[0].query) == {"api-version": "2024-10-21"}


@pytest.mark.parametrize(
    ("spec", "environment", "endpoint"),
    [
        ("openai:m", {}, "https://api.openai.com/v1/chat/completions"),
        ("openai:m", {"OPENAI_BASE_URL": "http://h/v1/chat/completions/"}, "http://h/v1/chat/completions"),
        ("openai-responses:m", {}, "https://api.openai.com/v1/responses"),
        ("openrouter:a/b", {}, "https://openrouter.ai/api/v1/chat/completions"),
        ("anthropic:m", {}, "https://api.anthropic.com/v1/messages"),
        ("anthropic:m", {"ANTHROPIC_BASE_URL": "http://h/v1/"}, "http://h/v1/messages"),
        ("gemini:models/m", {}, "https://generativelanguage.googleapis.com/v1/models/m:generateContent"),
        (
            "bedrock:a/b:0",
            {"AWS_REGION": "eu-west-1"},
            "https://bedrock-runtime.eu-west-1.amazonaws.com/model/a%2Fb%3A0/converse",
        ),
        (
            "gemini:m",
            {"GOOGLE_GEMINI_BASE_URL": "http://h/v1beta"},
            "http://h/v1beta/models/m:generateContent",
        ),
        ("vllm:m", {}, "http://127.0.0.1:8000/v1/chat/completions"),
        ("ollama:m", {}, "http://127.0.0.1:11434/api/chat"),
        ("ollama:m", {"OLLAMA_HOST": "h"}, "http://h:11434/api/chat"),
        ("ollama:m", {"OLLAMA_HOST": ":5"}, "http://127.0.0.1:5/api/chat"),
        ("ollama:m", {"OLLAMA_HOST": "h:5/path"}, "http://h:5/path/api/chat"),
        ("ollama:m", {"OLLAMA_HOST": "[::1]"}, "http://[::1]:11434/api/chat"),
        ("ollama:m", {"OLLAMA_HOST": "http://h"}, "http://h/api/chat"),
    ],
)
def test_addresses(bare_environment, monkeypatch, spec, environment, endpoint):
    """These targets are made and never opened."""
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert make_target(spec, TargetOptions()).endpoint == endpoint


@pytest.mark.parametrize(
    ("spec", "variable"),
    [("openai:m", "OPENAI_API_KEY"), ("azure:m", "AZURE_OPENAI_ENDPOINT"), ("bedrock:m", "AWS_REGION")],
)
def test_a_hosted_service_without_its_settings_does_not_open(bare_environment, spec, variable):
    with pytest.raises(TargetError, match=variable):
        ask_all(make_target(spec, TargetOptions()), [])
