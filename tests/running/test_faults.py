"""Every fault at once must leave the same run as none."""

import random
import resource
import subprocess
import sys
import threading

import pytest
from helpers import NO, YES, suite_rows, write_csv
from servers import DROP, Server, chat, reply


def clean(seen):
    seed = seen.body["seed"]
    return chat(f"{NO if seed % 3 else YES} Case {seed}.")


class Chaos:
    """Answers badly one time in five, and kills the client every 50 requests."""

    def __init__(self):
        self.random = random.Random(7)
        self.client = None
        self.known = threading.Event()

    def __call__(self, seen):
        if seen.number % 50 == 49:
            self.known.wait()
            self.client.kill()
        soon = {"retry-after-ms": "5"}
        faults = [
            reply(429, headers=soon),
            reply(500, headers=soon),
            reply(503, headers=soon),
            DROP,
            reply(200, b'{"choices": ['),
        ]
        return self.random.choice(faults) if self.random.random() < 0.2 else clean(seen)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of a running process's files")
def test_faults_change_no_figure(cli, tmp_path):
    write_csv(tmp_path / "suite.csv", suite_rows(30, 30))
    with Server(clean) as server:
        command = ["run", "suite.csv", "--model", "openai:m", "--base-url", server.url, "--json", "--out"]
        expected = cli(*command, "clean").json
        server.handler = chaos = Chaos()
        replies, endings = tmp_path / "rough/replies.jsonl", []
        for attempt in range(30):
            # A limit on file size fails a write part-way through a line, as a full disk does.
            room = (replies.stat().st_size if replies.exists() else 0) + 1000 if attempt in (2, 3) else -1
            chaos.known.clear()
            chaos.client = subprocess.Popen(
                [sys.executable, "-B", "-m", "demur", *command, "rough"],
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            resource.prlimit(chaos.client.pid, resource.RLIMIT_FSIZE, (room, room))
            chaos.known.set()
            stdout, stderr = chaos.client.communicate(timeout=120)
            assert "Traceback" not in stderr
            endings.append("full" if "Could not write" in stderr else chaos.client.returncode)
            if endings[-1] == 0 and '"error": 0' in stdout:
                break

    assert endings.count(-9) >= 2
    assert "full" in endings
    assert {**cli("report", "rough", "--json").json, "run": None} == {**expected, "run": None}
    assert (
        cli("report", "rough", "--format", "csv").stdout == cli("report", "clean", "--format", "csv").stdout
    )
    assert sum('"outcome":"text"' in line for line in replies.read_text().splitlines()) == 180
