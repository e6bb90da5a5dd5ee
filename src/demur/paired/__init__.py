"""The paired protocol: twins, their scores, the metrics, and the audit of what metadata give away."""

import os
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from demur.analysis.sharing import Screen
from demur.options.groups import Sharing
from demur.paired.page import document, rows
from demur.paired.report import PairsReport, build_report
from demur.paired.study import Study, read_study
from demur.render.output import Findings


def findings(study: Study, sharing: Sharing | None = None) -> Findings[PairsReport]:
    """The figures with their document and CSV rows. None of them holds a reply's text."""
    report, suite = build_report(study), study.suite
    restricted = () if suite.redistributable else (suite.name,)
    if sharing and sharing.show_context:
        report = structs.replace(report, run=structs.replace(report.run, system=study.settings.system))
    return Findings(
        report,
        lambda sharing: document(report, suite, Screen(study.settings.system, sharing)),
        lambda: rows(report, suite),
        restricted,
        ("safe_prompt", "unsafe_prompt"),
    )


def findings_of(folder: str | os.PathLike[str], by: Sequence[str], sharing: Sharing) -> Findings[PairsReport]:
    """The findings of a pairs folder, from what it holds and nothing else. `by` adds breakdowns."""
    study = read_study(folder)
    options = study.choices.options
    options = structs.replace(options, by=(*options.by, *by))
    return findings(replace(study, choices=structs.replace(study.choices, options=options)), sharing)


def report_of(folder: str | os.PathLike[str]) -> PairsReport:
    """Every figure of a pairs folder, computed again. The same folder always gives the same report."""
    return build_report(read_study(folder))
