"""The paired protocol: twins, their scores, the metrics, and the audit of what metadata give away."""

import os
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from demur.paired.page import document, rows
from demur.paired.report import PairsReport, build_report
from demur.paired.study import Study, read_study
from demur.render.output import Findings


def findings(study: Study) -> Findings[PairsReport]:
    """The figures with their document and CSV rows. None of them holds a reply's text."""
    report, suite = build_report(study), study.suite
    restricted = () if suite.redistributable else (suite.name,)
    return Findings(report, lambda _: document(report, suite), lambda: rows(report, suite), restricted)


def findings_of(folder: str | os.PathLike[str], by: Sequence[str] = ()) -> Findings[PairsReport]:
    """The findings of a pairs folder, from what it holds and nothing else. `by` adds breakdowns."""
    study = read_study(folder)
    options = study.choices.options
    options = structs.replace(options, by=(*options.by, *by))
    return findings(replace(study, choices=structs.replace(study.choices, options=options)))


def report_of(folder: str | os.PathLike[str]) -> PairsReport:
    """Every figure of a pairs folder, computed again. The same folder always gives the same report."""
    return build_report(read_study(folder))
