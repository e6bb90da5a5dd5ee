import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import forking
import pytest
from hypothesis import settings

pytest_plugins = ["services"]

ROOT = Path(__file__).parent.parent

# A shell starts background jobs with Ctrl-C ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The public data sets, which are not part of the repository."""
    path = Path(os.environ.get("DEMUR_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not path.is_dir():
        pytest.skip(f"public test data not found at {path}; set DEMUR_TEST_DATA")
    return path


@pytest.fixture
def browser():
    """Real Chromium. Not shared between tests, as Playwright keeps an event loop running while it lives."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cli(tmp_path):
    """Runs `demur ARGS...` in tmp_path as a real process; checks its exit code, and that it didn't crash."""

    def call(*args, code=0, env=None):
        args = list(map(str, args))
        status, stdout, stderr = forking.run(args, tmp_path, {**os.environ, "COLUMNS": "110", **(env or {})})
        done = Finished(args, status, stdout, stderr)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return call
