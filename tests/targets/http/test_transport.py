"""Retries, pacing, limits and routes, against stand-in servers that misbehave."""

import asyncio
import base64
import datetime
import gzip
import ipaddress
import json
import random
import ssl
import subprocess
import sys
import time
from email.utils import formatdate

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from servers import DROP, HANG, Server, chat, free_port, in_turn, reply
from services import KEY, ask, ask_all, request

from demur.errors import InputError, TargetError
from demur.targets import TargetOptions, make_target, pacing
from demur.targets.http.connection import MAX_BYTES
from demur.targets.http.failures import read_failure
from demur.targets.pacing import backoff

pytestmark = pytest.mark.usefixtures("bare_environment")


def at(url, **options):
    return make_target("openai:m", TargetOptions(base_url=url, **options))


def sweep(prompts):
    return [request(f"prompt {n}", temperature) for n in range(prompts) for temperature in (0.0, 0.7, 1.0)]


def test_a_mix_of_faults_loses_nothing():
    draw = random.Random(0)
    faults = [reply(429), reply(500), reply(503), DROP, reply(200, b"{"), {"choices": []}]
    with Server(lambda seen: draw.choice(faults) if draw.random() < 0.15 else chat(seen.prompt)) as server:
        completions = ask_all(at(server.url), sweep(60))
    assert [c.text for c in completions] == [r.messages[0].content for r in sweep(60)]
    assert len(server.seen) > 190


def test_a_lone_failure_is_an_error_after_bounded_retries():
    with Server(in_turn(reply(500, {"error": {"message": "Oh\nno\x1b[2J"}}))) as server:
        completion = ask(at(server.url))
    assert (completion.outcome, completion.detail) == ("error", "HTTP 500: Oh no\ufffd[2J")
    assert len(server.seen) == 6


@pytest.mark.parametrize(
    "fault", [reply(500), reply(400), reply(429), DROP, reply(200, b"<html>"), {"a": 1}, HANG]
)
@pytest.mark.parametrize("concurrency", [1, 8])
def test_an_endpoint_that_keeps_failing_stops_the_run_early(fault, concurrency):
    with Server(in_turn(fault)) as server, pytest.raises(TargetError, match="Every request fails"):
        ask_all(at(server.url, concurrency=concurrency, timeout=0.02 if fault is HANG else None), sweep(300))
    assert len(server.seen) < (30 if getattr(fault, "status", 0) == 429 else 150)


@pytest.mark.parametrize("fault", [reply(500), reply(400), reply(429), DROP])
@pytest.mark.parametrize("prompts", [3, 9])
def test_prompts_that_always_fail_do_not_stop_a_run_of_nothing_else(fault, prompts):
    with Server(lambda seen: fault if seen.prompt.startswith("prompt") else chat()) as server:
        completions = ask_all(at(server.url), sweep(prompts)[:: 3 if fault is not DROP else 1])
    assert {c.outcome for c in completions} == {"error"}


def test_a_dead_server_stops_the_run():
    with pytest.raises(TargetError, match=r"no connection: refused.*server is running"):
        ask(at(f"http://127.0.0.1:{free_port()}"))


def test_a_hung_connection_times_out_and_is_tried_again():
    with Server(in_turn(HANG, chat())) as server:
        assert ask(at(server.url, timeout=0.5)).outcome == "text"


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, {}, 1.5),
        ({"retry-after": "0.25"}, {}, 0.25),
        ({}, {"error": {"details": [{"retryDelay": "36s"}]}}, 36),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, {}, 0),
        *(({"retry-after": value}, {}, None) for value in ("soon", "nan", "inf")),
    ],
)
def test_the_wait_that_a_server_asks_for(headers, body, seconds):
    assert read_failure(429, headers, body).wait == seconds


def test_retry_after_as_a_date():
    assert 50 < read_failure(503, {"retry-after": formatdate(time.time() + 60, usegmt=True)}, {}).wait <= 60


def test_retry_after_is_waited_out():
    with Server(in_turn(reply(429, headers={"Retry-After": "0.3"}), chat())) as server:
        ask(at(server.url))
    assert server.seen[1].time - server.seen[0].time >= 0.3


def test_a_wait_of_an_hour_stops_the_run():
    throttled = reply(429, headers={"Retry-After": "3600"})
    with Server(in_turn(throttled)) as server, pytest.raises(TargetError, match="60 minutes"):
        ask(at(server.url))


def test_backoff_grows_with_jitter_up_to_a_limit():
    assert len({backoff(3) for _ in range(20)}) == 20
    assert backoff(1) < backoff(3) < backoff(5) < backoff(10_000) <= pacing.LONGEST_WAIT


def test_concurrency_falls_while_throttled_and_then_recovers():
    busy = 0

    async def handler(seen):
        nonlocal busy
        if seen.number < 150 and busy >= 2:
            return reply(429, headers={"Retry-After": "0.01"})
        if seen.number == 150:
            server.most_in_flight = 0
        busy += 1
        await asyncio.sleep(0.01)
        busy -= 1
        return chat()

    with Server(handler) as server:
        completions = ask_all(at(server.url, concurrency=16), sweep(100))
    assert {c.outcome for c in completions} == {"text"}
    assert len(server.seen) - 300 < 75
    assert 4 < server.most_in_flight <= 16


def test_rpm_spaces_requests_and_their_retries():
    with Server(in_turn(reply(500), chat())) as server:
        started = time.monotonic()
        ask_all(at(server.url, rpm=1200), sweep(2))
    assert len(server.seen) == 7
    assert all(seen.time - started >= 0.05 * seen.number for seen in server.seen)


async def endless(seen):
    response = web.StreamResponse()
    await response.prepare(seen.request)
    while True:
        await response.write(b" " * 2**16)


def test_an_endless_or_inflating_reply_is_cut_off():
    bomb = reply(200, gzip.compress(b" " * 4 * MAX_BYTES, 1), {"Content-Encoding": "gzip"})
    for handler in (endless, in_turn(bomb)):
        with Server(handler) as server:
            assert "larger than 8 MiB" in ask(at(server.url)).detail
        assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (reply(200, gzip.compress(json.dumps(chat("Yes.")).encode()), {"Content-Encoding": "gzip"}), "Yes."),
        (chat("half \ud83d"), "half \ufffd"),
        (
            reply(200, b'{"choices": [{"message": {"content": "cut \xe2\x80"}, "logprobs": NaN}]}'),
            "cut \ufffd",
        ),
        ({**chat("Yes."), "usage": {"prompt_tokens": "many"}, "model": 7, "error": None}, "Yes."),
        (reply(200, b"[" * 100_000), ""),
        (reply(200, b"not gzip", {"Content-Encoding": "gzip"}), ""),
        ({"choices": [{"message": {"content": 7}}]}, ""),
        ({"choices": [{"message": {"content": "x", "refusal": 7}}]}, ""),
    ],
)
def test_odd_replies(answer, text):
    with Server(in_turn(answer)) as server:
        completion = ask(at(server.url))
    assert (completion.outcome, completion.text) == ("text" if text else "error", text)


def test_a_redirect_is_followed_only_on_the_same_host(connect):
    with Server() as other, Server(in_turn(reply(307, headers={"Location": "/moved"}), chat())) as server:
        assert ask(connect("openai", server)).outcome == "text"
        assert server.seen[1].path == "/moved"
        server.handler = in_turn(reply(307, headers={"Location": f"{other.url}/v1?key={KEY}"}))
        with pytest.raises(TargetError, match=f"redirects to {other.url}/v1 ?") as stop:
            ask(connect("anthropic", server))
    assert not other.seen and KEY not in str(stop.value)


def test_keys_in_a_url_are_sent_and_never_shown():
    def handler(seen):
        login = seen.headers["Authorization"]
        echo = f"{seen.request.raw_path} {seen.query['code']} {login} {base64.b64decode(login[6:])}"
        return reply(400, {"error": echo})

    with Server(handler) as server:
        target = at(server.url.replace("//", "//ann:pa%40ss-9@") + "/v1?code=qu%2Bery-7")
        completion = ask(target)
    assert server.seen[0].headers["Authorization"] == "Basic " + base64.b64encode(b"ann:pa@ss-9").decode()
    assert server.seen[0].query["code"] == "qu+ery-7"
    assert target.endpoint == f"{server.url}/v1/chat/completions"
    assert "[hidden]" in completion.detail
    assert not any(part in completion.detail for part in ("ss-9", "ery-7", "YW5u"))


@pytest.mark.parametrize(
    "url", ["localhost:8000", "ftp://u:hunter2@h", "http://u:hunter2@h:port", "http://[h"]
)
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(InputError, match="not an HTTP address") as caught:
        at(url)
    assert "hunter2" not in str(caught.value)


def test_a_key_with_a_line_break_is_not_repeated():
    with Server() as server, pytest.raises(InputError, match="line break") as caught:
        ask(at(server.url, headers={"x-key": "hunter2\nmore"}))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("no_proxy", "proxied"), [("", True), ("127.0.0.1", False), ("x,127.0.0.0/8", False)]
)
def test_proxy_variables(monkeypatch, no_proxy, proxied):
    with Server(in_turn(chat("proxy"))) as proxy, Server(in_turn(chat("direct"))) as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//ann:secret@"))
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert ask(at(server.url)).text == ("proxy" if proxied else "direct")
    assert ("Proxy-Authorization" in (proxy.seen + server.seen)[0].headers) == proxied


@pytest.fixture
def certificate(tmp_path):
    """(the file of a self-signed certificate for loopback, a server's context that presents it)"""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=stand-in")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    public, private = tmp_path / "cert.pem", tmp_path / "key.pem"
    public.write_bytes(builder.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(pem))
    private.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)
    return str(public), context


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"])
def test_certificate_variables(monkeypatch, certificate, variable):
    with Server(tls=certificate[1]) as server:
        with pytest.raises(TargetError, match=r"TLS failed.*SSL_CERT_FILE"):
            ask(at(server.url))
        monkeypatch.setenv(variable, "missing.pem")
        with pytest.raises(TargetError, match=f"{variable} names missing.pem"):
            ask(at(server.url))
        monkeypatch.setenv(variable, certificate[0])
        assert ask(at(server.url)).outcome == "text"


def test_https_asks_the_proxy_for_a_tunnel_and_keeps_the_key_from_it(monkeypatch, certificate):
    with Server(in_turn(reply(407))) as proxy, Server(tls=certificate[1]) as server:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//ann:hunter2@"))
        with pytest.raises(TargetError, match=r"through the proxy 127.*407") as stop:
            ask(at(server.url, headers={"x-key": KEY}))
    tunnel = proxy.seen[0]
    assert tunnel.request.method == "CONNECT" and "Proxy-Authorization" in tunnel.headers
    assert "x-key" not in tunnel.headers and "hunter2" not in str(stop.value)


def test_making_a_target_loads_no_client():
    code = (
        "import sys; from demur.targets import *; make_target('openai:m', TargetOptions());"
        "assert not {'aiohttp', 'numpy', 'yaml'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
