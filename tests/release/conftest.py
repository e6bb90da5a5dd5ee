import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent.parent / "formats" / "0.1.0"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of what release 0.1.0 stored, as the working folder."""
    folder = shutil.copytree(FIXTURES, tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder
