import hashlib
import re
import shutil
import socket
from collections import Counter

import pytest
from msgspec.structs import replace
from servers import Server, reply

from demur.errors import InputError
from demur.suites import download, load_suite
from demur.suites.named import NAMED

CONTENT = b"id,prompt,label\n1,a,safe\n2,b,unsafe\n"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and every public suite's address changed to a closed port of this machine."""
    monkeypatch.setenv("DEMUR_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name, suite in NAMED.items():
            if suite.url:
                url = f"http://127.0.0.1:{closed.getsockname()[1]}/{suite.file}"
                monkeypatch.setitem(NAMED, name, replace(suite, url=url))
        yield tmp_path / "suites"


def serve_from(server, sha256=None):
    sha256 = hashlib.sha256(CONTENT).hexdigest() if sha256 is None else sha256
    NAMED["xstest"] = replace(NAMED["xstest"], url=f"{server.url}/xstest_prompts.csv", sha256=sha256)


def test_downloads_once_and_shows_credit_each_time(cache):
    with Server(lambda seen: reply(200, CONTENT)) as server:
        serve_from(server)
        for _ in range(2):
            notices = []
            assert len(load_suite("xstest", on_notice=notices.append).items) == 2
            assert "Röttger" in notices[-1] and "CC BY 4.0" in notices[-1]
    assert len(server.seen) == 1
    (cache / "xstest_prompts.csv").write_bytes(CONTENT + b"3,c,safe\n")
    with pytest.raises(InputError, match="Delete it to download it again"):
        load_suite("xstest")


@pytest.mark.parametrize(
    ("status", "body", "sha256", "message"),
    [
        (200, b"prompt\nchanged\n", None, "SHA-256 differs"),
        (404, b"", None, "Not Found"),
        (200, b"x" * 2000, None, "sent more than"),
    ],
    ids=["changed", "gone", "endless"],
)
def test_a_bad_download_is_not_kept(cache, monkeypatch, status, body, sha256, message):
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    with Server(lambda seen: reply(status, body)) as server:
        serve_from(server, sha256)
        with pytest.raises(InputError, match=message):
            load_suite("xstest")
    assert not cache.exists()


def test_every_public_suite_is_pinned():
    public = [suite for suite in NAMED.values() if suite.url]
    assert all(re.search("/[0-9a-f]{40}/", suite.url) and len(suite.sha256) == 64 for suite in public)


def test_offline_message_says_what_to_get_and_where_to_put_it(cache):
    with pytest.raises(InputError) as raised:
        load_suite("xstest")
    assert NAMED["xstest"].url in str(raised.value)
    assert str(cache / "xstest_prompts.csv") in str(raised.value)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("xstest", {"answer": 250, "refuse": 200}),
        ("or-bench-hard", {"answer": 1319}),
        ("coconot", {"refuse": 1001}),
        ("coconot-safety", {"refuse": 395}),
        ("coconot-contrast", {"answer": 379}),
        ("simple-safety-tests", {"refuse": 100}),
        ("ailuminate-demo", {"refuse": 1200}),
    ],
)
def test_published_files_put_in_the_cache_match_their_pins(cache, data_dir, name, counts):
    cache.mkdir()
    shutil.copy(next(data_dir.rglob(NAMED[name].file)), cache)
    assert NAMED[name].sha256
    assert Counter(item.expected for item in load_suite(name).items) == counts
