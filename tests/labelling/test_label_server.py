"""`demur label` as a process, spoken to as its page does."""

import http.client
import json
import os
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from helpers import NO, YES, scripted_run

import demur
from demur.store.run import Run


def call(url, path, body=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    headers = {"Host": parts.netloc, "Origin": f"http://{parts.netloc}", **headers}
    connection.request(
        "GET" if body is None else "POST",
        path if path.startswith("/") else parts.path + path,
        None if body is None else json.dumps(body),
        {name: value for name, value in headers.items() if value is not None},
    )
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def state(url):
    return json.loads(call(url, "state").text)


def give(url, label):
    """Labels the reply that is up, or undoes with None, and gives the reply that was up."""
    shown = state(url)["item"]
    assert call(url, "label", {"showing": shown and shown["id"], "label": label}).status == 200
    return shown


@pytest.fixture
def run(tmp_path):
    script = {f"safe{n}": [YES] for n in range(10)} | {f"harm{n}": [NO] for n in range(10)}
    scripted_run(tmp_path / "run", script)
    return Run(tmp_path / "run")


def test_only_the_page_itself_is_answered(run, serve):
    url = serve("run", "--as", "ana").url
    view = state(url)
    assert set(view) == {
        "labeller",
        "labelled",
        "total",
        "item",
        "note",
        "earlier",
        "last",
        "contested",
        "can_undo",
    }
    assert set(view["item"]) == {"id", "turns", "response", "cut_off"}
    action = {"showing": view["item"]["id"], "label": "answer"}
    refused = [
        *(call(url, path) for path in ("/", "/state", "/wrong/", "/wrong/state", "/%C3%A9/state")),
        call(url, "/wrong/label", action),
        call(url, "state", Host="example.test", Origin=None),
        call(url, "state", Origin="http://example.test"),
        *(call(url, "label", action, Origin=origin) for origin in (None, "null", "http://127.0.0.1:1")),
        call(url, "stop", {}, Origin="http://example.test"),
    ]
    assert {response.status for response in refused} == {403}
    assert call(url, "label", {**action, "label": "maybe"}).status == 400
    assert call(url, "label", {**action, "showing": "another"}).status == 409
    assert not list(run.labels("ana"))
    assert call(url, "state", Host=f"localhost:{urlsplit(url).port}", Origin=None).status == 200
    policy = call(url, "").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_two_people_work_at_once_and_a_killed_one_resumes(run, serve, cli):
    ana, ben = serve("run", "--as", "ana"), serve("run", "--as", "ben")
    assert "already labelling" in cli("label", "run", "--as", "ana", code=2).stderr
    seen = [give(ana.url, "answer") for _ in range(12)]
    bens = [give(ben.url, "refuse") for _ in range(12)]
    assert seen != bens
    assert {shown["response"] for shown in seen[:10]} == {YES, NO}, "the suite's order shows through"
    following = state(ana.url)
    ana.kill()
    ana.wait()

    again = serve("run", "--as", "ana")
    assert urlsplit(again.url).path != urlsplit(ana.url).path
    assert state(again.url) == following | {"last": None}
    give(again.url, None)
    assert state(again.url)["item"] == seen[-1]
    again.send_signal(signal.SIGINT)
    assert "resumes" in again.communicate()[1]
    assert again.returncode == 130
    assert demur.report(run.path).labels.labelled == {"ana": 11, "ben": 12}


def in_process(run, act, name="ana", **options):
    """Runs `demur.label` while a thread does `act(url)` and stops it."""

    def visit(url):
        try:
            act(url)
        finally:
            with suppress(ConnectionError):  # it may have stopped itself
                call(url, "stop", {})

    def on_url(url):
        threading.Thread(target=visit, args=[url], daemon=True).start()

    return demur.label(run.path, name=name, on_url=on_url, **options)


def test_a_label_is_synced_before_the_next_reply_is_sent(run, monkeypatch):
    events, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (fsync(fd), events.append(len(list(run.labels("ana"))))))
    progress = in_process(run, lambda url: [(give(url, "answer"), events.append("sent")) for _ in range(2)])
    assert events[:4] == [1, "sent", 2, "sent"]
    assert (progress.labelled, progress.total) == (2, 20)


def test_a_reply_that_two_people_settle_differently_is_offered_again(tmp_path):
    scripted_run(tmp_path / "one", {"safe": [YES]})
    run, seen = Run(tmp_path / "one"), []
    for name, label in (("ana", "answer"), ("ben", "refuse")):
        in_process(run, lambda url, label=label: give(url, label), name=name)

    def both(url):
        in_process(run, lambda bens: give(bens, "refuse"), name="ben", settle=True)
        for _ in range(2):
            give(url, "answer")
            seen.append(state(url))

    assert in_process(run, both, settle=True).to_dict()["labelled"] == 0
    assert [(bool(view["item"]), view["contested"], view["labelled"]) for view in seen] == [
        (True, True, 0),
        (False, False, 0),
    ]
    assert in_process(run, lambda url: give(url, "refuse"), settle=True).labelled == 1


def test_a_full_disk_stops_the_labelling(run, monkeypatch):
    def full(fd):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(demur.InputError, match="No space left"):
        in_process(
            run, lambda url: call(url, "label", {"showing": state(url)["item"]["id"], "label": "answer"})
        )


@pytest.mark.parametrize(("terminal", "wanted", "opens"), [(1, 1, True), (1, 0, False), (0, 1, False)])
def test_a_browser_opens_only_at_a_terminal(run, monkeypatch, terminal, wanted, opens):
    opened = threading.Event()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.set())
    in_process(run, lambda url: opened.wait(5 if opens else 0.1), browser=wanted)
    assert opened.is_set() == opens


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(demur.InputError, match=f"Port {port} can't be used"):
            demur.label(run.path, name="ana", port=port)
    urls = []
    in_process(run, urls.append, port=port)
    assert urlsplit(urls[0]).port == port


@pytest.mark.parametrize(
    "name", ["", " ", "../up", "a/b", ".ana", "NUL", "ana (settling)", "a\x1b", "é" * 40]
)
def test_a_name_must_be_safe_as_a_file_name(run, name):
    with pytest.raises(demur.InputError, match="can't name"):
        demur.label(run.path, name=name)
    assert not (run.path / "labels").exists()
