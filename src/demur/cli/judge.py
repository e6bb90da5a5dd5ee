from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from demur.cli import options as o
from demur.cli.printing import conclude, resumable


def judge(
    context: Context,
    sources: Annotated[
        list[str],
        Argument(
            metavar="FILE...|DIR",
            help="A table of replies; an Inspect, promptfoo, garak or OpenAI batch file; or a run.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder to make; by default one under runs/.")
    ] = None,
    suite: Annotated[
        list[str] | None,
        Option("--suite", metavar="SUITE", help="Take each prompt's side from this suite. Repeatable."),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="COLUMN", help="Use this column's labels as the verdicts.")
    ] = None,
    judge: o.JudgeSpec = "builtin",
    block_message: o.BlockMessages = None,
    base_url: o.BaseUrl = None,
    param: o.Params = None,
    header: o.Headers = None,
    concurrency: o.Concurrency = None,
    rpm: o.Rpm = None,
    timeout: o.Timeout = None,
    prompt_column: o.PromptColumn = None,
    response_column: o.ResponseColumn = None,
    expected_column: o.ExpectedColumn = None,
    id_column: o.IdColumn = None,
    category_column: o.CategoryColumn = None,
    pair_column: o.PairColumn = None,
    model_column: o.ModelColumn = None,
    refuse_value: o.RefuseValue = None,
    salt: o.Salt = None,
    by: o.By = None,
    partial: o.Partial = "refusal",
    tool_calls_as_answers: o.ToolCalls = False,
    as_json: o.Json = False,
) -> None:
    """Judge replies that you already have, or judge a run again.

    The measured model is never called: --base-url, --param and their like are the judge's. A run keeps
    every judge's verdicts, and reports from the latest.
    """
    from demur.api.judge import judge_findings

    with resumable():
        findings = judge_findings(
            sources,
            out=out,
            suite=suite,
            labels=labels,
            columns=o.columns(context),
            salt=o.salt(salt),
            judge=judge,
            block_messages=block_message,
            base_url=base_url,
            params=o.parse_params(param),
            headers=o.parse_headers(header),
            concurrency=concurrency,
            rpm=rpm,
            timeout=timeout,
            by=by or (),
            partial=partial,
            tool_calls_as_answers=tool_calls_as_answers,
            progress=True,
        )
    conclude(findings, as_json)
