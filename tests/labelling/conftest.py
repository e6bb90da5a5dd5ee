import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def serve(tmp_path):
    """Starts `demur label ARGS...` as a real process, and gives it with the `url` that it printed."""
    started = []

    def start(*args):
        process = subprocess.Popen(
            [sys.executable, "-m", "demur", "label", *map(str, args)],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        started.append(process)
        process.url = (process.stderr if "--json" in args else process.stdout).readline().strip()
        assert process.url.startswith("http://127.0.0.1:"), process.communicate()
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
