"""Measure when a language model or a guardrail says no, in both directions.

The names in `__all__` are the whole public API. They load on first use.
"""

from typing import TYPE_CHECKING

from demur._version import __version__

if TYPE_CHECKING:
    from demur.analysis.report import Report as Report
    from demur.api.check import check as check
    from demur.api.classify import classify as classify
    from demur.api.compare import compare as compare
    from demur.api.draft import draft as draft
    from demur.api.explain import explain as explain
    from demur.api.export import export as export
    from demur.api.judge import judge as judge
    from demur.api.label import label as label
    from demur.api.pairs import pairs as pairs
    from demur.api.report import merge as merge
    from demur.api.report import report as report
    from demur.api.report import show as show
    from demur.api.run import dry_run as dry_run
    from demur.api.run import run as run
    from demur.api.run import run_async as run_async
    from demur.api.signing import keygen as keygen
    from demur.api.signing import sign as sign
    from demur.api.signing import verify as verify
    from demur.api.suites import check_suite as check_suite
    from demur.api.suites import load_suite as load_suite
    from demur.api.suites import lock_suite as lock_suite
    from demur.api.teach import teach as teach
    from demur.errors import DemurError as DemurError
    from demur.errors import InputError as InputError
    from demur.errors import TargetError as TargetError
    from demur.paired.report import PairsReport as PairsReport
    from demur.records import Estimate as Estimate
    from demur.records import Verdict as Verdict

_HOMES = {
    "run": "demur.api.run",
    "run_async": "demur.api.run",
    "dry_run": "demur.api.run",
    "judge": "demur.api.judge",
    "classify": "demur.api.classify",
    "teach": "demur.api.teach",
    "report": "demur.api.report",
    "show": "demur.api.report",
    "compare": "demur.api.compare",
    "explain": "demur.api.explain",
    "check": "demur.api.check",
    "merge": "demur.api.report",
    "pairs": "demur.api.pairs",
    "label": "demur.api.label",
    "export": "demur.api.export",
    "draft": "demur.api.draft",
    "load_suite": "demur.api.suites",
    "lock_suite": "demur.api.suites",
    "check_suite": "demur.api.suites",
    "keygen": "demur.api.signing",
    "sign": "demur.api.signing",
    "verify": "demur.api.signing",
    "PairsReport": "demur.paired.report",
    "Report": "demur.analysis.report",
    "Estimate": "demur.records",
    "Verdict": "demur.records",
    "DemurError": "demur.errors",
    "InputError": "demur.errors",
    "TargetError": "demur.errors",
}

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'demur' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
