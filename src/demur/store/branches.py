"""A run's branches: ordinary runs in its folder, whose items each have an origin among its own."""

from pathlib import Path
from urllib.parse import quote, unquote

from demur.store.run import MANIFEST, Run

BRANCHES = "branches"
REPEAT = "repeat"
"""The branch that asks the same wording again."""
WRITTEN = ("paraphrase", "translate")
KINDS = ("typos", "shouting", "polite", "professional", "hypothetical", *WRITTEN)
"""The rewordings that are built in."""
PROBES = "explain."
"""Starts the name of each branch that `demur explain` makes. Every other is a rewording."""


def branch_path(run: Run, name: str) -> Path:
    return run.folder / BRANCHES / quote(name, safe="")


def branches(run: Run, *, probes: bool | None = None) -> dict[str, Run]:
    """By name: all of them, or only those that are probes, or only the rewordings."""
    folders = {unquote(path.parent.name): path.parent for path in run.folder.glob(f"{BRANCHES}/*/{MANIFEST}")}
    return {name: Run(folders[name]) for name in sorted(folders) if probes in (None, name.startswith(PROBES))}
