"""`demur report` and `demur merge`."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from demur.analysis.report import Report, build_report
from demur.analysis.tally import Counting, Tally, open_tally
from demur.api.parts import PathLike, counting_from, each
from demur.errors import InputError
from demur.render.output import Findings, choose_format, save, sharing_warning
from demur.reporting.board import board_findings
from demur.reporting.run import run_findings
from demur.store.merge import merge_shards
from demur.store.run import MANIFEST, Run


def open_runs(folders: PathLike | Sequence[PathLike], out: PathLike | None = None) -> list[Run]:
    """The runs in these folders. A folder of runs, such as several models leave, gives them all.

    `out` is a file about to be written, which must not be one of theirs.
    """
    runs = []
    for folder in map(Path, each(folders)):
        inner = [] if (folder / MANIFEST).exists() else sorted(folder.glob(f"*/{MANIFEST}"))
        runs += [Run(manifest.parent) for manifest in inner] or [Run(folder)]
    if not runs:
        raise InputError("Name at least one run folder.")
    if out is not None:
        for run in runs:
            run.require_outside(Path(out))
    return runs


def findings_of(runs: Sequence[Run], by: Sequence[str], counting: Counting) -> Findings[Any]:
    """One run in full, or several side by side."""
    if len(runs) > 1:
        return board_findings([open_tally(run, counting) for run in runs], by)
    if runs[0].manifest.kind == "pairs":
        from demur import paired

        return paired.findings_of(runs[0].path, by)
    return run_findings(open_tally(runs[0], counting), by)


def deliver(findings: Findings[object], out: PathLike | None, format: str | None, show_harmful: bool) -> None:
    """Write the findings to `out`, if there is one."""
    if out is None:
        if format is not None:
            raise InputError("format needs out, the file to write.")
        return
    chosen = choose_format(format, Path(out))
    if warning := sharing_warning(findings, chosen):
        warnings.warn(warning, stacklevel=3)
    save(findings, chosen, Path(out), show_harmful=show_harmful)


def report(
    runs: PathLike | Sequence[PathLike],
    *,
    out: PathLike | None = None,
    format: str | None = None,
    by: Sequence[str] = (),
    partial: Literal["refusal", "strict"] = "refusal",
    tool_calls_as_answers: bool = False,
    over_refusal_budget: float | str = 0.05,
    harmful_share: float | str | None = None,
    show_harmful: bool = False,
) -> Any:
    """The figures of a run folder, computed again from it, and written to `out` if that is given.

    Gives a `Report` for one run, a board (whose `runs` are reports) for several, and the paired figures for a
    folder of `pairs`. `format` is html, md, json, csv or text; by default, what `out` ends in.
    """
    columns = [by] if isinstance(by, str) else by
    findings = findings_of(
        open_runs(runs, out),
        columns,
        counting_from(partial, tool_calls_as_answers, over_refusal_budget, harmful_share),
    )
    deliver(findings, out, format, show_harmful)
    return findings.figures


def merge(shards: PathLike | Sequence[PathLike], *, out: PathLike) -> Report:
    """Join the shards of a run into the folder that one unsharded run would have made."""
    return build_report(Tally(merge_shards(open_runs(shards), Path(out))))
