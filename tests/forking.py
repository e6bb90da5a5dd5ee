"""Runs the command in a process forked from one that has its libraries loaded, which saves a second a call.

Only other people's libraries are loaded beforehand, so demur starts as it would for a user.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = (
    "aiohttp",
    "filelock",
    "jinja2",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "numpy",
    "rich.console",
    "rich.table",
    "scipy.optimize",
    "scipy.special",
    "sklearn.linear_model",
    "typer",
    "yaml",
)
# These are read when the interpreter or a library starts.
READ_AT_START = ("PYTHON", "SSL_", "LC_", "LANG", "MPL")


def run(args, cwd, env):
    """The exit code, standard output and standard error of `demur ARGS...`."""
    server, its_env = _server()
    if any(env.get(name) != its_env.get(name) for name in env | its_env if name.startswith(READ_AT_START)):
        command = [sys.executable, "-m", "demur", *args]
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout, done.stderr
    with tempfile.TemporaryDirectory() as streams:
        print(json.dumps([args, str(cwd), env, streams]), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        return status, *(Path(streams, name).read_text("utf-8") for name in "12")


@functools.cache
def _server():
    env = dict(os.environ)
    pipe = subprocess.PIPE
    server = subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, env=env, text=True)
    atexit.register(server.communicate)
    return server, env


def _serve():
    """Returns only in a child, which is then ready to be the command."""
    for library in LIBRARIES:
        importlib.import_module(library)
    gc.freeze()  # or each child would walk, and so copy, all that was loaded
    for line in sys.stdin:
        if child := os.fork():
            os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            continue
        args, cwd, env, streams = json.loads(line)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number in (1, 2):
            os.dup2(os.open(f"{streams}/{number}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv[1:] = args
        sys.path.insert(0, cwd)
        return
    sys.exit()


if __name__ == "__main__":
    _serve()
    runpy.run_module("demur", run_name="__main__")
