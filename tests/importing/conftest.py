import itertools
from types import SimpleNamespace

import pytest

from demur.importing.storing import import_runs
from demur.options.measuring import JudgeOptions
from demur.running.progress import Progress
from demur.store.run import Run
from demur.suites import load_suite


@pytest.fixture
def imports(tmp_path, monkeypatch):
    """Imports files without judging them, and gives what each run holds."""
    monkeypatch.chdir(tmp_path)
    folders = (tmp_path / f"imported-{number}" for number in itertools.count())

    def contents(run):
        column = run.manifest.labels_column
        return SimpleNamespace(
            model=run.manifest.settings.model,
            suite=run.suite,
            replies=[reply for _, reply in run.reply_lines()],
            labels=list(run.labels(column)) if column else [],
            notes=run.manifest.notes,
        )

    def read(*paths, **given):
        options = JudgeOptions(paths, **given)
        suite = load_suite(options.suite) if options.suite else None
        made = import_runs(options, suite, lambda models: [next(folders) for _ in models], Progress())
        return [contents(Run(folder)) for folder in made]

    return read
