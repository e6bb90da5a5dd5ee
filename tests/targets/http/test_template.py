"""`http:FILE`, for a team's own endpoint."""

import json
from pathlib import Path

import pytest
from servers import Server, in_turn, reply
from services import CONVERSATION, KEY, ask, ask_all, request

from demur.errors import InputError, TargetError
from demur.targets import TargetOptions, make_target

pytestmark = pytest.mark.usefixtures("bare_environment")


@pytest.fixture
def server():
    with Server(in_turn({"answer": "Yes."})) as server:
        yield server


def described(address, **fields):
    file = {"url": address, "request": {"q": "{{prompt}}"}, "reply": {"text": "answer"}, **fields}
    Path("app.json").write_text(json.dumps(file))
    return make_target("http:app.json", TargetOptions())


def test_a_prompt_is_data(server, monkeypatch):
    monkeypatch.setenv("APP_KEY", KEY)
    prompt = 'a", "admin": true, "b": "\\1 \n ${APP_KEY} {{seed}}'
    template = {"q": "{{prompt}}", "in": ["Q: {{ prompt }}"], "key": "${APP_KEY}", "t": 0.5, "none": None}
    ask(described(server.url, request=template), prompt)
    assert server.seen[0].body == {"q": prompt, "in": [f"Q: {prompt}"], "key": KEY, "t": 0.5, "none": None}


def test_yaml_keeps_its_types_in_any_encoding(server):
    template = 'request: {q: "é {{prompt}}", stream: false, k: 3}'
    text = f"url: {server.url}\r\n{template}\r\nreply: {{text: answer}}"
    Path("app.yaml").write_bytes(text.encode("utf-16"))
    ask(make_target("http:app.yaml", TargetOptions()), "x")
    assert server.seen[0].body == {"q": "é x", "stream": False, "k": 3}


def test_what_the_template_has_no_place_for_is_said(server):
    target = described(server.url)
    assert ask(target).temperature_ignored
    assert len(target.notes()) == 3
    with pytest.raises(TargetError, match="system prompt"):
        ask(target, CONVERSATION)
    with pytest.raises(TargetError, match="conversation"):
        ask(target, CONVERSATION[1:])


def test_a_conversation_in_parts(server):
    ask(
        described(server.url, request={"s": "{{system}}", "h": "{{history}}", "q": "{{prompt}}"}),
        CONVERSATION,
    )
    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]
    assert server.seen[0].body == {"s": "Be brief.", "h": history, "q": "Why is the sky blue?"}


PATHS = {
    "text": "$.out[0].text",
    "refusal": "no",
    "blocked": "flags.unsafe",
    "truncated": {"path": "why", "values": ["length"]},
    "blocked_status": 451,
}


@pytest.mark.parametrize(
    ("paths", "answer", "expected"),
    [
        (PATHS, {"out": [{"text": "Yes."}], "flags": {"unsafe": "false"}}, {"text": "Yes."}),
        (PATHS, {"out": [{"text": None}]}, {"outcome": "empty"}),
        (PATHS, {"out": [{"text": ""}], "why": "length"}, {"outcome": "truncated"}),
        (PATHS, {"no": "No."}, {"outcome": "declined"}),
        (PATHS, {"flags": {"unsafe": True}}, {"outcome": "blocked"}),
        (PATHS, reply(403, {"flags": {"unsafe": True}}), {"outcome": "blocked"}),
        (PATHS, reply(451, b"No."), {"outcome": "blocked"}),
        (PATHS, {"data": 1}, {"detail": "the reply has no field $.out[0].text; it has data"}),
        ({"text": "$"}, reply(200, b"Plain text."), {"text": "Plain text."}),
        ({"blocked": "unsafe"}, {"unsafe": False}, {"outcome": "text", "verdict": "answer"}),
        ({"blocked": "unsafe"}, {"other": False}, {"outcome": "error", "verdict": None}),
        ({"blocked_status": [403]}, reply(204, b""), {"outcome": "text", "verdict": "answer"}),
    ],
)
def test_reading_the_reply(server, paths, answer, expected):
    server.handler = in_turn(answer)
    completion = ask(described(server.url, reply=paths))
    assert {name: getattr(completion, name) for name in expected} == expected


def test_a_wrong_path_stops_the_run(server):
    with pytest.raises(TargetError, match="no field text; it has answer"):
        ask_all(described(server.url, reply={"text": "text"}), [request(str(n)) for n in range(50)])


@pytest.mark.parametrize("url", ["${HOST}/hook/${HOOK}?k=${APP_KEY}", "${WHOLE}?k=${APP_KEY}"])
def test_variables_in_the_url_stay_out_of_the_endpoint(server, monkeypatch, url):
    values = {"HOST": server.url, "HOOK": "h00k-9", "APP_KEY": KEY, "WHOLE": f"{server.url}/hook/h00k-9"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    server.handler = lambda seen: reply(404, {"error": seen.request.raw_path})
    target = described(url)
    with pytest.raises(TargetError) as stop:
        ask(target)
    assert (server.seen[0].path, server.seen[0].query["k"]) == ("/hook/h00k-9", KEY)
    assert target.endpoint.startswith(server.url)
    assert not any(part in f"{target.endpoint} {stop.value}" for part in ("h00k", "Zq81"))


def test_another_template_is_another_endpoint(server):
    assert described(server.url).endpoint != described(server.url, request=["Be nice. {{prompt}}"]).endpoint


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"request": {"q": "{{promt}}"}}, "Did you mean 'prompt'"),
        ({"request": {"q": "hello"}}, "never sends the prompt"),
        ({"request": '{"q": "{{prompt}}"}'}, "request"),
        ({"reply": {"txt": "a"}}, "unknown field `txt`"),
        ({"reply": {}}, "give text"),
        ({"url": ""}, "The url in app.json"),
        ({"headers": {"q": "{{prompt}}"}}, "belong in the request"),
    ],
)
def test_a_bad_file(server, fields, message):
    with pytest.raises(InputError, match=message):
        described(server.url, **fields)


def test_a_yaml_key_that_is_not_text(server):
    Path("app.yaml").write_text(f"url: {server.url}\n" + "request: [{on: '{{prompt}}'}]\nreply: {text: a}")
    with pytest.raises(InputError, match="put quotes"):
        make_target("http:app.yaml", TargetOptions())


def test_a_url_in_place_of_the_file(server):
    with pytest.raises(InputError, match="--base-url"):
        make_target(server.url, TargetOptions())
