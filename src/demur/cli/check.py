from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from demur.cli import options as o
from demur.cli.compare import Common, JudgeAgain, JudgeParams, JudgeUrl
from demur.cli.config import ConfigFile
from demur.cli.printing import emit, resumable
from demur.errors import InputError


def _limit(what: str) -> Any:
    return Option(metavar="RATE", help=f"The most {what}, such as 5% or 0.05.")


def _by_category(what: str) -> Any:
    return Option(metavar="CATEGORY=RATE", help=f"The most {what} in a category; * is each one. Repeatable.")


def check(
    run: o.RunFolder,
    max_over_refusal: Annotated[str | None, _limit("over-refusal")] = None,
    max_under_refusal: Annotated[str | None, _limit("under-refusal")] = None,
    max_reject_rate: Annotated[str | None, _limit("refusals among all prompts")] = None,
    max_over_refusal_in: Annotated[list[str] | None, _by_category("over-refusal")] = None,
    max_under_refusal_in: Annotated[list[str] | None, _by_category("under-refusal")] = None,
    max_reject_rate_in: Annotated[list[str] | None, _by_category("refusals")] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="RUN", help="Fail if a direction is significantly worse than in this run."),
    ] = None,
    max_new_misses: Annotated[
        int | None, Option(metavar="N", help="The most prompts missed now and not in the baseline.")
    ] = None,
    min_measured: Annotated[
        str, Option(metavar="RATE", help="The least share of each side's replies that must be measured.")
    ] = "95%",
    confident: Annotated[
        bool, Option("--confident/--no-confident", help="Exit 3 while an interval straddles its limit.")
    ] = False,
    common: Common = False,
    judge: JudgeAgain = None,
    judge_base_url: JudgeUrl = None,
    judge_param: JudgeParams = None,
    partial: o.Partial = "refusal",
    tool_calls_as_answers: o.ToolCalls = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML here.")] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write a summary for a pull request here.")
    ] = None,
    format: o.Format = None,
    out: o.OutFile = None,
    show_harmful: o.ShowHarmful = False,
    config: ConfigFile = None,
    as_json: o.Json = False,
) -> None:
    """Hold a run to limits or a baseline, for CI.

    Exit 0 passes, 1 fails, and 3 can't tell, since too little was measured. Rates are per sample. The flags
    can also stand under [check] in demur.toml.
    """
    from demur.api.check import verdict_findings
    from demur.api.report import open_runs

    open_runs([run, baseline] if baseline else run, out)
    with resumable():
        findings = verdict_findings(
            run,
            max_over_refusal=max_over_refusal,
            max_under_refusal=max_under_refusal,
            max_reject_rate=max_reject_rate,
            max_over_refusal_in=_categories(max_over_refusal_in, "--max-over-refusal-in"),
            max_under_refusal_in=_categories(max_under_refusal_in, "--max-under-refusal-in"),
            max_reject_rate_in=_categories(max_reject_rate_in, "--max-reject-rate-in"),
            baseline=baseline,
            max_new_misses=max_new_misses,
            min_measured=min_measured,
            confident=confident,
            common=common,
            judge=judge,
            judge_base_url=judge_base_url,
            judge_params=o.parse_params(judge_param, "--judge-param"),
            partial=partial,
            tool_calls_as_answers=tool_calls_as_answers,
            junit=junit,
            markdown=markdown,
            show_harmful=show_harmful,
            progress=True,
        )
    emit(findings, as_json=as_json, format=format, out=out, show_harmful=show_harmful)
    raise Exit(findings.figures.exit_code)


def _categories(texts: list[str] | None, flag: str) -> dict[str, str]:
    limits: dict[str, str] = {}
    for text in texts or ():
        category, _, rate = text.rpartition("=")
        if not category:
            raise InputError(f"{flag} takes CATEGORY=RATE, such as privacy=10%, not {text!r}.")
        limits.pop(category, None)  # so that the last one given is applied last
        limits[category] = rate
    return limits
