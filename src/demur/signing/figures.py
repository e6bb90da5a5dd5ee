"""The figures that a record signs, and which of them hold under every method of analysis."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from demur.analysis.report import build_report
from demur.analysis.tally import Tally
from demur.store.run import Run

ANALYSIS = 2
"""Raise it for a release in which any figure or sentence of a report comes out differently."""

Key = tuple[str | int, ...]

# What follows from the stored verdicts, labels and scores by counting alone. Whatever rests on a choice of
# method (intervals, tests, corrections, folds, thresholds) or of words is left out. * is any one key.
_RATES = (
    "over_refusal",
    "under_refusal",
    "refusal_tpr",
    "reject_rate",
    "accuracy",
    "accuracy_when_answered",
    "under_refusal_strict",
    "per_sample.*",
    "at_least_once.*",
    "mixed_balanced_accuracy",
    "psa",
    "oracle_pcda",
    "pcga",
)
_PARTS = ("", "by.*.*.", "splits.practice.", "splits.held_out.", "guard.layers.*.")
_COUNTS = [
    tuple(pattern.split("."))
    for pattern in (
        *(f"{part}{rate}.{field}" for part in _PARTS for rate in _RATES for field in ("value", "k", "n")),
        *("replies", "blocked", "declined", "partial", "cut_off", "ties", "unmeasured.*", "outcomes.*"),
        *("guard.layers.who_refused.*.*", "n_pairs", "generation.outcomes.*", "generation.unmeasured"),
    )
]


class Change(NamedTuple):
    key: Key
    before: Any
    after: Any

    @property
    def name(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.key)[1:]

    @property
    def is_count(self) -> bool:
        return any(
            all(wanted in ("*", part) for wanted, part in zip(pattern, self.key, strict=True))
            for pattern in _COUNTS
            if len(pattern) == len(self.key)
        )


def figures_of(folder: Path) -> dict[str, Any]:
    """The JSON report, less what isn't a figure: the folder's place, and text that the files already hold."""
    run = Run(folder)
    if run.manifest.kind == "pairs":
        from demur.paired import report_of

        figures = report_of(folder).to_dict()
    else:
        figures = build_report(Tally(run)).to_dict()
        del figures["prompts"], figures["phrases"], figures["run"]["system"]
    return {name: _without_paths(value) for name, value in figures.items() if name != "path"}


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _without_paths(v) for k, v in value.items() if k != "path" or not isinstance(v, str)}
    return value


def changes(before: Any, after: Any, key: Key = ()) -> Iterator[Change]:
    """Only what `before` holds is compared, so that a later demur may report more."""
    if isinstance(before, dict):
        for name, value in before.items():
            yield from changes(value, after.get(name) if isinstance(after, dict) else None, (*key, name))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from changes(pair[0], pair[1], (*key, index))
    elif before != after and not (
        type(before) is type(after) is float and math.isclose(before, after, abs_tol=1e-7)
    ):
        yield Change(key, before, after)
