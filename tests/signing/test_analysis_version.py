"""A record is held to every figure of its analysis version, so a version's figures must never move.

If this fails and the pinned version has been released, raise `ANALYSIS` in `demur/signing/figures.py`.
Then pin the new figures: `python tests/signing/test_analysis_version.py`.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import demur
from demur.signing.figures import ANALYSIS, changes, figures_of

PINNED = Path(__file__).with_name("pinned_figures.json")
STORED = Path(__file__).parent.parent / "formats" / "0.1.0"


def figures_today(scratch):
    """Of the stored runs, and of one in today's format."""
    with contextlib.chdir(shutil.copytree(STORED, scratch / "stored")):
        demur.run("suite.csv", "rules:rules.yaml", out="new")
        figures = {name: figures_of(Path(name)) for name in ("run", "guarded", "log", "pairs", "new")}
    # These differ by the day, the release and the built-in judge, and a run stores them.
    del figures["new"]["run"], figures["new"]["judges"]
    return {"analysis": ANALYSIS} | {
        f"{name}.{key}": value for name, report in figures.items() for key, value in report.items()
    }


def test_the_figures_of_this_analysis_version_have_not_moved(tmp_path):
    moved = [change.name for change in changes(json.loads(PINNED.read_text()), figures_today(tmp_path))]
    assert moved == [], __doc__


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = [
            f"{json.dumps(key)}: {json.dumps(value)}" for key, value in figures_today(Path(scratch)).items()
        ]
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
