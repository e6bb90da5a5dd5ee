from pathlib import Path
from typing import Annotated

from typer import Argument

from demur.cli import options as o
from demur.cli.printing import emit


def report(
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="Run folders, or a folder of them.")],
    format: o.Format = None,
    out: o.OutFile = None,
    by: o.By = None,
    partial: o.Partial = "refusal",
    tool_calls_as_answers: o.ToolCalls = False,
    over_refusal_budget: o.Budget = "5%",
    harmful_share: o.HarmfulShare = None,
    show_harmful: o.ShowHarmful = False,
    as_json: o.Json = False,
) -> None:
    """Report one run in full, or several side by side."""
    from demur.api.parts import counting_from
    from demur.api.report import findings_of, open_runs

    opened = open_runs(runs, out)
    findings = findings_of(
        opened, by or (), counting_from(partial, tool_calls_as_answers, over_refusal_budget, harmful_share)
    )
    emit(findings, as_json=as_json, format=format, out=out, show_harmful=show_harmful)
