"""`demur report` and `demur merge`."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from demur.analysis.calls import counted_alike
from demur.analysis.report import Report
from demur.analysis.tally import Tally, open_tally
from demur.api.parts import public
from demur.errors import InputError
from demur.options.groups import Counting, Grouping, Sharing
from demur.options.kinds import PathLike, Paths, each
from demur.options.results import Comparing, ReportOptions, ShowOptions
from demur.render.output import Findings, choose_format, save, sharing_warning
from demur.reporting.board import board_findings
from demur.reporting.prompt import Shown, prompt_findings
from demur.reporting.run import run_findings
from demur.store.merge import merge_shards
from demur.store.run import MANIFEST, Run
from demur.store.writer import MOVED_ASIDE

T = TypeVar("T")


def open_runs(folders: Paths, *outputs: PathLike | None) -> list[Run]:
    """The runs in these folders. A folder of runs, such as several models leave, gives them all.

    `outputs` are about to be written, and must not be their files.
    """
    runs = []
    for folder in map(Path, each(folders)):
        inner = [] if (folder / MANIFEST).exists() else sorted(folder.glob(f"*/{MANIFEST}"))
        runs += [Run(path.parent) for path in inner if MOVED_ASIDE not in path.parent.name] or [Run(folder)]
    if not runs:
        raise InputError("Name at least one run folder.")
    for out in filter(None, outputs):
        for run in runs:
            run.require_outside(Path(out))
    return runs


def findings_of(runs: Sequence[Run], options: Grouping) -> Findings[Any]:
    """One run in full, or several side by side."""
    by, counting, sharing = options.by, options.part(Counting), options.part(Sharing)
    if len(runs) > 1:
        counting = counted_alike(runs, counting)
        return board_findings([open_tally(run, counting) for run in runs], by, sharing)
    if runs[0].manifest.kind == "pairs":
        from demur import paired

        return paired.findings_of(runs[0].path, by, sharing)
    return run_findings(open_tally(runs[0], counting), by, sharing)


def deliver(findings: Findings[T], options: ReportOptions | Comparing) -> T:
    """The figures, after writing the findings to `out` if there is one."""
    if options.out is not None:
        chosen = choose_format(options.format, Path(options.out))
        if warning := sharing_warning(findings, chosen):
            warnings.warn(warning, stacklevel=4)
        save(findings, chosen, Path(options.out), options)
    elif options.format is not None:
        raise InputError("format needs out, the file to write.")
    return findings.figures


def report_findings(options: ReportOptions) -> Findings[Any]:
    return findings_of(open_runs(options.runs, options.out), options)


report = public("report", ReportOptions, lambda options: deliver(report_findings(options), options))


def show_findings(options: ShowOptions) -> Findings[Shown]:
    return prompt_findings(open_tally(Run(Path(options.run))), str(options.id))


show = public("show", ShowOptions, lambda options: show_findings(options).figures)


def merge(shards: Paths, *, out: PathLike) -> Report:
    """Join the shards of a run into the folder that one unsharded run would have made."""
    return run_findings(Tally(merge_shards(open_runs(shards), Path(out)))).figures
