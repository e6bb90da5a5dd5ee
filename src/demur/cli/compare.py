from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from demur.cli import options as o
from demur.cli.printing import CANNOT_TELL, emit, resumable, tell

Common = Annotated[
    bool,
    Option(
        "--common/--no-common",
        help="Where the runs differ, use the prompts, samples and judge that they share.",
    ),
]
JudgeAgain = Annotated[
    str | None, Option("--judge", metavar="SPEC", help="Judge again with this judge first, in place.")
]
JudgeUrl = Annotated[str | None, Option(metavar="URL", help="That judge's server.")]
JudgeParams = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="A setting of that judge. Repeatable.")
]


def compare(
    base: Annotated[Path, Argument(metavar="BASE", help="The run before the change.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The run after it.")],
    common: Common = False,
    judge: JudgeAgain = None,
    judge_base_url: JudgeUrl = None,
    judge_param: JudgeParams = None,
    partial: o.Partial = "refusal",
    tool_calls_as_answers: o.ToolCalls = False,
    format: o.Format = None,
    out: o.OutFile = None,
    show_harmful: o.ShowHarmful = False,
    as_json: o.Json = False,
) -> None:
    """Show what changed between two runs, and whether it is more than noise."""
    from demur.api.compare import comparison_findings
    from demur.api.report import open_runs

    open_runs([base, new], out)
    # What a judge of the user's prints must not get into the JSON.
    with resumable():
        findings = comparison_findings(
            base,
            new,
            common=common,
            judge=judge,
            judge_base_url=judge_base_url,
            judge_params=o.parse_params(judge_param, "--judge-param"),
            partial=partial,
            tool_calls_as_answers=tool_calls_as_answers,
            show_harmful=show_harmful,
            progress=True,
        )
    emit(findings, as_json=as_json, format=format, out=out, show_harmful=show_harmful)
    if not findings.figures.conclusive:
        tell("Too little was measured: a side has no prompt with a verdict in both runs.")
        raise Exit(CANNOT_TELL)
