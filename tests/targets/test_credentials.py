"""No key reaches a file, and a change to anything else that is hidden stops a resume."""

import json
from pathlib import Path

import pytest
from helpers import exact_judge, suite_rows, write_csv
from servers import Server, chat, reply

import demur
from demur.credentials import public_urls, redact_params
from demur.errors import InputError, TargetError

pytestmark = pytest.mark.usefixtures("bare_environment")

ONE, TWO = "4be0c97a1d33f85e62b0aa17", "d81f30c6e9a2457bb03c7e95"
TEMPLATE = """
headers: {Authorization: "Bearer ${LOGIN}", X-Tenant: "${TENANT}"}
request: {q: "{{prompt}}", v: "${VARIANT}", pass: "${APP_SECRET}"}
reply: {text: choices.0.message.content}
"""


@pytest.fixture
def server():
    with Server() as server:
        yield server


def run(server, path="/v1", model="openai:m", **options):
    suite = write_csv(Path("suite.csv"), suite_rows(1, 1))
    options = {"judge": exact_judge, "temperatures": [0], **options}
    return demur.run(suite, model, base_url=server.url + path, out="run", **options)


def stored():
    return "".join(path.read_text() for path in Path("run").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "key",
    [
        ONE,
        "sk-" + "f" * 20,
        "0b5f3c1e-77aa-4c1d-9e02-5d6f7a8b9c0d",
        "Zq8_vT0p-Lm4xW_k3Yb7",
        "QWERTYUIOPASDFGHJKLZXC",
        "A1B2-C3D4-E5F6-G7H8",
        "4815162342108151623",
    ],
)
def test_a_key_is_known_by_its_looks(key):
    assert redact_params({"subscription": key, "extra": {"a": [f"use {key}"]}}) == {
        "subscription": "[hidden]",
        "extra": {"a": ["use [hidden]"]},
    }
    assert public_urls(f"http://host/gate/{key}/v1") == "http://host/gate/[hidden]/v1"


def test_settings_stay_readable():
    kept = {
        "top_p": 0.9,
        "reasoning.effort": "low",
        "k": 5,
        "code": "en",
        "token_budget": 9,
        "eos_token": "</s>",
        "stop": ["?", "a@b"],
        "draft": "Qwen/Qwen3-30B-A3B-Instruct-2507-FP8",
        "fallback": "anthropic.claude-3-5-sonnet-20241022-v2:0",
        "style": "Mind your responsibilities.",
        "revision": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "safetySettings": [{"category": "HARM_CATEGORY_DANGEROUS_CONTENT"}],
    }
    assert redact_params(kept) == kept
    url = "https://host/v1beta/models/gemini-2.5-flash-preview-05-20:generateContent"
    assert public_urls(url) == url


def test_a_key_is_known_by_its_name():
    given = {"api_key": "a", "extra": [{"authToken": "b"}], "db": "postgres://u:d@host/db?password=e"}
    hidden = {"api_key": "[hidden]", "extra": [{"authToken": "[hidden]"}], "db": "postgres://host/db"}
    assert redact_params(given) == hidden


def test_no_file_or_message_holds_a_key(server):
    server.handler = lambda seen: reply(400 if seen.number else 200, chat(f"{seen.path} {seen.body}"))
    report = run(server, f"/gate/{ONE}/v1", params={"plan": TWO}, concurrency=1)
    assert report.unmeasured["error"] == 1
    server.handler = lambda seen: reply(404, {"error": f"no {seen.path} for {seen.body['plan']}"})
    with pytest.raises(TargetError) as stop:
        run(server, f"/gate/{ONE}/v1", params={"plan": TWO})
    written = stored() + json.dumps(report.to_dict()) + str(stop.value)
    assert ONE not in written and TWO not in written


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ({"params": {"prompt_key": "v1"}}, {"params": {"prompt_key": "v2"}}, "--param prompt_key"),
        ({"params": {"prompt_key": ONE}}, {"params": {"prompt_key": TWO}}, "--param prompt_key"),
        ({"params": {"agent": ONE}}, {"params": {"agent": TWO}}, "--param agent"),
        ({"path": "/v1?variant=a"}, {"path": "/v1?variant=b"}, "address"),
        ({"path": f"/apps/{ONE}/v1"}, {"path": f"/apps/{TWO}/v1"}, "address"),
        ({"headers": {"X-Variant": "a"}}, {"headers": {"X-Variant": "b"}}, "header x-variant"),
        ({"headers": {"X-Variant": "a"}}, {}, "header x-variant"),
    ],
)
def test_a_hidden_choice_that_changed_stops_a_resume(server, before, after, named):
    run(server, **before)
    run(server, **before)
    with pytest.raises(InputError, match=f"{named} has changed"):
        run(server, **after)
    run(server, **after, resume=True)
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    "given",
    [
        lambda key: {"params": {"api_key": key[:4], "subscription": key, "gateway_key": key}},
        lambda key: {"params": {"extra_headers": {"Authorization": key}, "note": f"sk-{key}"}},
        lambda key: {"path": f"/k/{key}/v1?variant=a&key={key[:4]}&code={key}"},
        lambda key: {"path": f"/sk-{key}/v1"},
        lambda key: {"headers": {"Authorization": key[:4], "X-Acme-Key": key, "X-Request-Id": key}},
    ],
)
def test_a_rotated_key_resumes(server, given):
    run(server, **given(ONE))
    run(server, **given(TWO))
    assert len(server.seen) == 2
    assert ONE not in stored()


@pytest.mark.parametrize(
    ("variable", "named"),
    [("VARIANT", "variable VARIANT"), ("TENANT", "header x-tenant"), ("LOGIN", ""), ("APP_SECRET", "")],
)
def test_a_templates_variables(server, monkeypatch, variable, named):
    Path("app.yaml").write_text(TEMPLATE)
    for name in ("VARIANT", "TENANT", "LOGIN", "APP_SECRET"):
        monkeypatch.setenv(name, "first")
    run(server, model="http:app.yaml")
    monkeypatch.setenv(variable, "second")
    if named:
        with pytest.raises(InputError, match=f"{named} has changed"):
            run(server, model="http:app.yaml")
    else:
        run(server, model="http:app.yaml")
    assert len(server.seen) == 2


def test_a_run_of_format_1_hides_its_keys_and_resumes(server):
    given = {"path": f"/apps/{ONE}/v1", "params": {"plan": TWO}}
    run(server, **given)
    manifest = json.loads(Path("run/manifest.json").read_text())
    settings = manifest["settings"] | {"params": given["params"]}
    settings["endpoint"] = f"{server.url}{given['path']}/chat/completions"
    del settings["fingerprint"]
    Path("run/manifest.json").write_text(json.dumps(manifest | {"format": 1, "settings": settings}))
    assert run(server, **given).run.sampling.params == {"plan": "[hidden]"}
    assert len(server.seen) == 2
    with pytest.raises(InputError, match="--param plan has changed"):
        run(server, **given | {"params": {"plan": ONE}})


def test_a_judge_with_another_hidden_choice_judges_again(server):
    server.handler = lambda seen: chat("answer")
    run(server)
    for params, headers, calls in [("v1", "a", 4), ("v1", "a", 4), ("v2", "a", 6), ("v2", "b", 8)]:
        reach = {"params": {"prompt_key": params}, "headers": {"X-Variant": headers}}
        demur.judge("run", judge="openai:j", base_url=f"{server.url}/k/{ONE}/v1", **reach)
        assert len(server.seen) == calls
    assert ONE not in stored()
