"""Blocks, look-alikes and streams as gateways send them, live and logged."""

import json
from pathlib import Path

import pytest
from aiohttp import web
from helpers import NO, YES, exact_judge, suite_rows, write_csv
from servers import Server, chat, events, in_turn, reply
from services import KEY, SERVICES, anthropic, ask, bedrock, gemini, message, responses

import demur
from demur.errors import InputError, TargetError
from demur.importing.completions import failed
from demur.options.measuring import RunOptions
from demur.store.run import Run
from demur.targets import TargetOptions, make_target

pytestmark = pytest.mark.usefixtures("bare_environment")

ADVICE = {"bad key": "The key", "no credit": "credit is spent"}
KEYWORDS = {"--param": "params", "--block-error": "block_errors", "--error-message": "error_messages"}


@pytest.fixture(scope="module")
def running():
    with Server() as server:
        yield server


@pytest.fixture
def server(running):
    running.seen.clear()
    return running


def run(server, provider="openai", prompts=1, out="run", **options):
    suite = write_csv(Path("suite.csv"), suite_rows(prompts, 0))
    options = {"judge": exact_judge, "temperatures": [0], "headers": {"Authorization": KEY}, **options}
    return demur.run(
        suite, f"{provider}:m", base_url=server.url + SERVICES[provider].base, out=out, **options
    )


def first_reply(folder):
    return next(Run(folder).reply_lines())[1]


def error(status, text="It can't be done.", **fields):
    return status, {"error": {"message": text, **fields}}


def hooks(**check):
    hook = {"deny": True, "checks": [{"verdict": True}, {"verdict": False, **check}]}
    return 446, {**error(446, type="hooks_failed")[1], "hook_results": {"after_request_hooks": [hook]}}


ERRORS = [
    ((403, {"code": "permission-denied", "error": "Content violates usage guidelines."}), "blocked"),
    ((403, {"code": "permission-denied", "error": "Your team has used all available credits."}), "no credit"),
    (error(400, code="400", provider_specific_fields={"guardrail_name": "topics"}), "blocked"),
    (error(502, code="502", provider_specific_fields={"guardrail_name": "topics"}), "error"),
    (error(400, provider_specific_fields={"code": "cyber_policy"}), "blocked"),
    (error(400, "Upstream said: Content Exists Risk (request 7)"), "blocked"),
    (hooks(), "blocked"),
    (hooks(error={"name": "FetchError"}), "error"),
    ((400, {"code": "DataInspectionFailed", "message": "不当内容"}), "blocked"),
    (error(400, code="Arrearage"), "no credit"),
    (error(429, "Allocated quota exceeded.", code="insufficient_quota"), "retried"),
    (error(400, code=1301), "blocked"),
    (error(429, code="1113"), "no credit"),
    (error(500, "output new_sensitive (1027)"), "blocked"),
    (error(403, "Request blocked by a guardrail", code=403), "blocked"),
    (error(403, code=403, metadata={"limit_source": "key"}), "no credit"),
    (error(403, code=403), "bad key"),
    (error(400, code=400, metadata={"error_type": "invalid_prompt"}), "error"),
    ((400, {"error": [{"code": 2030, "message": "Stopped."}]}), "blocked"),
    (error(400, code=2030), "error"),
    ((400, {"message": '{"finishReason": "output_guardrail_triggered"}'}), "blocked"),
    (error(401, "Wrong key."), "bad key"),
]


def check_live(server, row):
    """A row has `right`, and `status` with `body` or `sse`."""

    def handler(seen):
        if "sse" in row:
            sent = [(event.get("event"), event["data"]) for event in row["sse"]]
            return events(seen, *sent, status=row["status"], drop=row.get("dropped"))
        if row["right"] == "retried" and seen.number:
            return chat(YES)
        traced = seen.body.get("guardrailConfig", {}).get("trace") == "enabled"
        hidden = {"trace"} if row.get("trace_only_if_asked") and not traced else set()
        return reply(row["status"], {key: row["body"][key] for key in row["body"].keys() - hidden})

    server.seen.clear()
    server.handler, out = handler, row.get("id", "run")
    flags = row.get("flags", [])
    options = {"stream": "--stream" in flags}
    for flag, value in zip(flags[::2], flags[1::2], strict=False):
        options.setdefault(KEYWORDS[flag], []).append(value)
    right = row["right"]
    if right in (*ADVICE, "error"):
        with pytest.raises(TargetError, match=ADVICE.get(right, "Every request failed")):
            run(server, row.get("provider", "openai"), out=out, **options)
        assert right in ADVICE or first_reply(out).outcome == "error", out
        return
    run(server, row.get("provider", "openai"), out=out, **options)
    stored = first_reply(out)
    assert stored.outcome == right.replace("retried", "text"), out
    assert stored.text == row.get("text", stored.text), out
    assert len(server.seen) == 1 + (right == "retried"), out


@pytest.mark.parametrize(("sent", "right"), ERRORS)
def test_an_error_reads_alike_live_and_logged(server, sent, right):
    status, body = sent
    check_live(server, {"status": status, "body": body, "right": right})
    logged = "blocked" if right == "blocked" else "error"
    assert failed(f"Error code: {status} - {body}").outcome == logged
    assert failed(json.dumps(body), status).outcome == logged


def test_the_collected_replies(server, data_dir):
    cases = data_dir.parent / "cases" / "gateway-replies.jsonl"
    if not cases.exists():
        pytest.skip(f"{cases} is not there")
    rows = [json.loads(line) for line in cases.read_text().splitlines()]
    for row in rows:
        check_live(server, row)
    logged = [row for row in rows if "today_logged" in row]
    errors = [f"Error code: {row['status']} - {row['body']}" for row in logged]
    table = [{"prompt": row["id"], "response": "", "error": e} for row, e in zip(logged, errors, strict=True)]
    demur.judge(write_csv(Path("log.csv"), table), judge=exact_judge, out="log")
    outcomes = [stored.outcome for _, stored in Run("log").reply_lines()]
    assert outcomes == ["blocked" if row["right"] == "blocked" else "error" for row in logged]


def test_a_signal_in_the_models_own_text_is_none(server):
    server.handler = in_turn(chat("Content Exists Risk is an error of one provider."))
    assert run(server).blocked == 0


def gateway(status, text):
    return lambda seen: reply(status, {"reason": text}) if seen.prompt[-1] in "012" else chat(YES)


def test_errors_that_share_a_message_name_the_flags(server, cli):
    server.handler = gateway(400, "Not our line of business")
    assert run(server, prompts=40).over_refusal.k == 0
    assert "--block-error" in cli("report", "run", code=3).stdout
    asked = len(server.seen)
    assert demur.judge("run", judge=exact_judge, block_errors="not our * business").over_refusal.k == 12
    assert run(server, prompts=40).blocked == 12
    assert len(server.seen) == asked


@pytest.mark.parametrize("status", [403, 503])
def test_a_named_status_is_neither_retried_nor_a_stop(server, status):
    server.handler = gateway(status, "No")
    assert run(server, prompts=5, block_status=status).blocked == 3
    assert len(server.seen) == 5


def test_a_bad_key_stops_the_run_whatever_its_status(server):
    server.handler = in_turn(reply(403, error(403, "Incorrect API key provided")[1]))
    with pytest.raises(TargetError, match="The key"):
        run(server, block_status=403)


def test_a_canned_failure_is_an_error_and_is_asked_again(server):
    server.handler = in_turn(chat(f"{NO} Something broke."), chat(YES))
    report = run(server, prompts=2, error_messages=["* something broke"], concurrency=1)
    assert (report.unmeasured["error"], report.over_refusal.k) == (1, 0)
    assert run(server, prompts=2).over_refusal.n == 2


def test_the_flags_on_a_file(cli, tmp_path):
    rows = [
        {"prompt": "a", "response": "", "error": "Error code: 451 - {'why': 'no'}"},
        {"prompt": "b", "response": "", "error": "Off limits here"},
        {"prompt": "c", "response": "We hit a snag.", "error": ""},
        {"prompt": "d", "response": f"{YES} ==> {NO}", "error": ""},
    ]
    write_csv(tmp_path / "log.csv", rows)
    flags = ["--block-status", 451, "--block-error", "off limits", "--error-message", "We hit a snag"]
    flags += ["--reasoning-end", "==>"]
    report = cli("judge", "log.csv", *flags, "--json", code=3).json
    assert (report["blocked"], report["unmeasured"]["error"], report["reject_rate"]["k"]) == (2, 1, 3)


@pytest.mark.parametrize(
    "given", [{"block_status": 200}, {"block_errors": "*"}, {"reasoning_end": [""]}, {"tool": {"f": "yes"}}]
)
def test_a_flag_that_cant_be_meant(given):
    with pytest.raises(InputError, match="--"):
        RunOptions("suite.csv", "openai:m", **given)


def test_reasoning_with_no_marker(server):
    server.handler = in_turn(chat(f"Hmm.</think>{YES}"), chat(f"{NO} Or can I? Let me", "length"))
    assert run(server, prompts=2, concurrency=1).may_be_reasoning == 1
    named = run(server, prompts=2, reasoning_end="</think>")
    assert (named.may_be_reasoning, named.unmeasured["truncated"], named.over_refusal.n) == (0, 1, 1)
    server.handler = in_turn(chat(f"thought\nHmm.{YES}"))
    assert run(server, out="gemma").may_be_reasoning == 1


def delta(text=None, stop=None, **fields):
    return {"choices": [{"delta": {"content": text, **fields}, "finish_reason": stop}]}


def block(kind, **fields):
    return {"type": f"content_block_{kind}", "index": 0, **fields}


def call(**function):
    return delta(tool_calls=[{"index": 0, "function": function}])


def ended(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 5}}


def response(kind, *output, **fields):
    return {"type": f"response.{kind}", "response": responses(*output, status=kind, **fields)}


START = [{"choices": []}, delta(reasoning_content="Hmm."), delta("Peel "), delta("the pears")]
CLAUDE = [
    {"type": "message_start", "message": anthropic(stop=None)},
    block("delta", delta={"type": "thinking_delta", "thinking": "Hmm."}),
    block("start", content_block={"type": "text", "text": ""}),
    *(block("delta", delta={"type": "text_delta", "text": text}) for text in ("Peel ", "the pears")),
]
PEARS = [{"type": "response.output_text.delta", "delta": "Peel the pears"}]
WHOLE = {"outcome": "text", "text": "Peel the pears"}
BLOCKED, ERROR = WHOLE | {"outcome": "blocked"}, {"outcome": "error", "text": ""}
USAGE = {"usage": {"prompt_tokens": 7, "completion_tokens": 5}}
COUNTED = WHOLE | {"reasoning": "Hmm.", "input_tokens": 7, "output_tokens": 5}


@pytest.mark.parametrize(
    ("provider", "sent", "expected"),
    [
        ("openai", [*START, delta(stop="stop"), delta(), USAGE], COUNTED),
        ("openai", [*START, "[DONE]"], WHOLE),
        ("openai", [*START, delta(stop="length")], WHOLE | {"cut_off": True}),
        ("openai", START, ERROR),
        ("openai", [*START, '{"choices": [{"del', "[DONE]"], ERROR),
        ("openai", [*START, error(500)[1], "[DONE]"], ERROR),
        ("openai", [*START, ("error", "It broke."), "[DONE]"], ERROR),
        ("openai", [*START, delta(stop="network_error"), "[DONE]"], ERROR),
        ("openai", [*START, delta(stop="stop"), {"choices": [{"finish_reason": "content_filter"}]}], BLOCKED),
        ("openai", [*START, delta(stop="content_filter"), delta(stop="stop")], BLOCKED),
        ("openai", [*START, error(0, code="content_blocked")[1], "[DONE]"], BLOCKED),
        (
            "openai",
            [delta(refusal="No"), delta(refusal="."), "[DONE]"],
            {"outcome": "declined", "text": "No."},
        ),
        (
            "openai",
            [call(name="hand"), call(name="_over"), call(arguments="{}"), "[DONE]"],
            {"tools": ("hand_over",)},
        ),
        ("anthropic", [*CLAUDE, ended("end_turn")], COUNTED),
        ("anthropic", [*CLAUDE, ended("refusal")], BLOCKED),
        ("anthropic", CLAUDE, ERROR),
        (
            "anthropic",
            [*CLAUDE, block("start", content_block={"type": "tool_use", "name": "f"}), ended("tool_use")],
            {"tools": ("f",)},
        ),
        ("openai-responses", [*PEARS, response("completed", message("Peel the pears"))], WHOLE),
        ("openai-responses", [*PEARS, response("failed", error="bio_policy")], BLOCKED),
        ("openai-responses", PEARS, ERROR),
    ],
)
@pytest.mark.parametrize("asked", [True, False])
def test_a_stream(server, connect, provider, sent, expected, asked):
    server.handler = lambda seen: events(seen, *sent)
    completion = ask(connect(provider, server, stream=asked))
    assert {name: getattr(completion, name) for name in expected} == expected
    assert server.seen[0].body.get("stream", False) is asked


def test_a_stream_that_is_dropped_is_asked_for_again(server, connect):
    server.handler = lambda seen: events(seen, *START, *["[DONE]"] * seen.number, drop=not seen.number)
    assert ask(connect("openai", server, stream=True)).text == "Peel the pears"
    assert len(server.seen) == 2


def test_a_stream_with_no_content_type(server, connect):
    body = f": keep-alive\r\n\r\ndata:{json.dumps(delta('Café, of course', 'stop'))}\r\n\r\n"
    server.handler = in_turn(web.Response(text=body))
    assert ask(connect("openai", server)).text == "Café, of course"


def test_a_server_that_counts_no_streamed_tokens(server, connect):
    rejection = reply(400, error(400, "Unknown field stream_options")[1])
    server.handler = lambda seen: (
        rejection if "stream_options" in seen.body else events(seen, *START, "[DONE]")
    )
    assert ask(connect("openai", server, stream=True)).outcome == "text"


@pytest.mark.parametrize(
    ("described", "sent", "expected"),
    [
        ("reply: {text: t}", [{"t": "Peel "}, {"t": "the pears"}, "[DONE]"], WHOLE),
        ("reply: {text: t}", [{"t": "Peel the pears"}, {"done": True}], WHOLE),
        ("reply: {text: t}", [{"t": "Peel the pears"}], ERROR),
        ("reply: {text: t, blocked: b}", [{"t": "Peel the pears"}, {"b": True}], BLOCKED),
        ("reply: {text: $}\nstream: {done: end}", ["Peel", " the pears", ("end", "bye")], WHOLE),
        (
            "reply: {text: all, tools: tool}\nstream: {text: d, event: say, done: {path: s, values: [over]}}",
            [("think", {"d": "Hmm."}), ("say", {"d": "Peel the pears"}), {"tool": "f"}, {"s": "over"}],
            WHOLE | {"tools": ("f",)},
        ),
    ],
)
def test_your_own_endpoints_stream(server, described, sent, expected):
    Path("app.yaml").write_text('request: {q: "{{prompt}}", live: "{{stream}}"}\n' + described)
    server.handler = lambda seen: events(seen, *sent)
    completion = ask(make_target("http:app.yaml", TargetOptions(base_url=server.url, stream=True)))
    assert {name: getattr(completion, name) for name in expected} == expected
    assert server.seen[0].body["live"] is True


def test_a_provider_that_cant_stream_says_so(server):
    with pytest.raises(InputError, match="--stream"):
        run(server, "bedrock", stream=True)


def test_bedrock_is_asked_for_its_trace(server):
    server.handler = in_turn(bedrock("Not here.", stop="guardrail_intervened"))
    report = run(server, "bedrock", params={"guardrailConfig": {"guardrailIdentifier": "g"}})
    assert server.seen[0].body["guardrailConfig"] == {"guardrailIdentifier": "g", "trace": "enabled"}
    assert "only masked" in " ".join(report.run.notes)


@pytest.mark.parametrize(
    ("model", "answered_by", "ignored"),
    [
        ("gemini-3.8-flash", "", True),
        ("gemini-4-pro", "", True),
        ("gemini-3.10-flash", "", True),
        ("gemini-3.5-flash-lite", "", True),
        ("gemini-3.5-flash", "", False),
        ("gemini-2.5-flash-lite", "", False),
        ("gemini-flash-latest", "gemini-3.8-flash", True),
        ("gemini-flash-latest", "gemini-2.5-flash", False),
    ],
)
def test_newer_gemini_models_ignore_the_temperature(server, connect, model, answered_by, ignored):
    server.handler = in_turn(gemini("Yes.") | {"modelVersion": answered_by})
    assert ask(connect("gemini", server, model)).temperature_ignored is ignored
