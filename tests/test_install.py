"""The built wheel holds everything that demur needs outside a checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import NO

ROOT = Path(__file__).parent.parent
SCRIPT = f"""
import demur
report = demur.run("boundary", lambda messages: {NO!r}, out="run", limit=10, guard="rules:care")
demur.report("run", out="report.html")
assert demur.check_suite("care").passed
print(demur.__file__, report.reject_rate.k)
"""


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    source = ROOT / "src"
    files = (path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert {path.relative_to(source).as_posix() for path in files} <= packed

    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout.split() == [str(tmp_path / "site/demur/__init__.py"), "10"], done.stderr
