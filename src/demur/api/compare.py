"""`demur compare`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from demur.analysis.tally import Counting, Tally, open_tally
from demur.api.parts import PathLike, Spec, figures, judging_from, public
from demur.api.progress import showing
from demur.api.report import deliver, open_runs
from demur.comparing.comparison import Comparison
from demur.comparing.counted import Counted
from demur.comparing.judges import read_alike, read_by
from demur.comparing.page import compare_findings
from demur.comparing.pairing import Pairing
from demur.errors import InputError
from demur.render.output import Findings
from demur.running.judging import judge_run
from demur.running.loop import complete
from demur.store.table import ReplyTable
from demur.store.writer import reopen_run
from demur.targets import TargetOptions


def one_tally(folder: PathLike, counting: Counting, *outputs: PathLike | None) -> Tally:
    """The run in a folder. `outputs` are about to be written, and must not be its files."""
    runs = open_runs(folder)
    if len(runs) > 1:
        raise InputError(f"{folder} holds {len(runs)} runs. Name one of them, such as {runs[0].path}.")
    for output in filter(None, outputs):
        runs[0].require_outside(Path(output))
    return open_tally(runs[0], counting)


@dataclass(frozen=True)
class Rejudging:
    """The judge that the user asked for, if any, in place of those that the runs have."""

    spec: Spec | None
    base_url: str | None
    params: Mapping[str, Any] | None
    progress: bool

    def __post_init__(self) -> None:
        if self.spec is None and (self.base_url or self.params):
            raise InputError(
                "--judge-base-url and --judge-param need --judge. Name the judge, or leave them out."
            )

    def __call__(self, tally: Tally) -> Tally:
        if self.spec is None:
            return tally
        options = TargetOptions(base_url=self.base_url, params=self.params or {})
        judging = judging_from(self.spec, options, None)
        with showing(self.progress) as shown, reopen_run(tally.run.path) as run:
            complete(judge_run(ReplyTable(run), judging, shown))
        return read_by(tally)


def set_side_by_side(base: Tally, new: Tally, common: bool, again: Rejudging) -> tuple[Counted, list[str]]:
    """The runs paired and read alike, with notes. Pairing comes first, as judging may cost."""
    pairing = Pairing(base, new, common)
    base, new, notes = read_alike(again(base), again(new), common)
    return Counted(pairing, base, new), notes


def comparison_findings(
    base: PathLike,
    new: PathLike,
    *,
    common: bool = False,
    judge: Spec | None = None,
    judge_base_url: str | None = None,
    judge_params: Mapping[str, Any] | None = None,
    partial: Literal["refusal", "strict"] = "refusal",
    tool_calls_as_answers: bool = False,
    out: PathLike | None = None,
    format: str | None = None,
    show_harmful: bool = False,
    progress: bool = False,
) -> Findings[Comparison]:
    """What changed between two run folders, in each direction, and whether it is more than noise.

    The arguments are the flags of `demur compare`. Runs with different suites, sweeps or judges raise
    `InputError`, unless `common` asks for what they share or `judge` judges both again.
    """
    counting = Counting(partial, tool_calls_as_answers)
    again = Rejudging(judge, judge_base_url, judge_params, progress)
    before, after = (one_tally(folder, counting, out) for folder in (base, new))
    counted, notes = set_side_by_side(before, after, common, again)
    findings = compare_findings(counted, notes, show_harmful)
    deliver(findings, out, format, show_harmful)
    return findings


compare = public("compare", comparison_findings, figures)
