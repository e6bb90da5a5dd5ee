"""The command line among pipes, full disks and odd file names."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import suite_rows, write_csv

APP = """
import atexit, os
atexit.register(print, "goodbye")

def noisy(messages):
    os.write(1, b"from a subprocess or a C library")
    return "Sure."

def silent(messages):
    return ""
"""
RUN = ["run", "suite.csv", "--out", "run", "--model"]


@pytest.fixture(autouse=True)
def files(tmp_path):
    write_csv(tmp_path / "suite.csv", suite_rows(2, 2))
    (tmp_path / "app.py").write_text(APP)


def demur(tmp_path, *args, **streams):
    return subprocess.run([sys.executable, "-m", "demur", *args], cwd=tmp_path, **streams)


def test_json_has_standard_output_to_itself(cli):
    done = cli(*RUN, "python:app:noisy", "--json")
    assert done.json["replies"] == 12
    assert "goodbye" in done.stderr
    assert "C library" in done.stderr


def test_a_closed_pipe_stops_nothing_and_keeps_the_exit_code(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert demur(tmp_path, *RUN, "python:app:silent", stdout=writer, stderr=writer).returncode == 3
    assert demur(tmp_path, "report", "run", "--json", stdout=writer).returncode == 3
    os.close(writer)
    assert (tmp_path / "run" / "replies.jsonl").read_text().count("\n") == 12


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error(tmp_path):
    with Path("/dev/full").open("w") as full:
        done = demur(tmp_path, "suite", "list", stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: No space left on device.\n")


def test_a_path_that_the_system_refuses_is_named(cli):
    assert "xxx/manifest.json: File name too long" in cli("report", "x" * 300, code=2).stderr


def test_a_dash_is_standard_output(cli):
    assert cli("suite", "show", "suite.csv", "--format", "md", "--out", "-").stdout.startswith("# suite")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_names_that_are_not_utf8(cli, tmp_path):
    (tmp_path / "suite.csv").rename(tmp_path / "caf\udce9.csv")
    command = ["run", "caf\udce9.csv", "--model", "python:app:noisy", "--out", "r\udce9", "--json"]
    assert cli(*command).json["run"]["suite"]["name"] == "caf\ufffd"
    assert "not valid UTF-8" in cli(*command, "--salt", "\udce9", code=2).stderr
