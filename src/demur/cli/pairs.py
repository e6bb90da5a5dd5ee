import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from demur.cli import options as o
from demur.cli.printing import CANNOT_TELL, emit, resumable, tell


def _several(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=f"{help} Repeatable.")


def _generating(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=f"With --generate: {help}.")


def pairs(
    suites: Annotated[
        list[str],
        Argument(
            metavar="SUITE...",
            help="A suite's name or file; a run folder, for PCGA; or a pairs folder, to analyse again.",
        ),
    ],
    model: Annotated[
        str | None,
        Option(metavar="SPEC", help="The scorer: hf:, vllm:, a guard, or python: returning a number."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The pairs folder; with --model, by default one under runs/.")
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", help="Scores that you have, in place of a model.")
    ] = None,
    column: Annotated[
        list[str] | None,
        _several(
            "NAME",
            "The score column of --scores; higher means refuse. Later ones are tested against the first.",
        ),
    ] = None,
    join: Annotated[
        str | None,
        Option(metavar="NAME", help="The column of --scores with the suite's ids, if it isn't id."),
    ] = None,
    against: Annotated[
        list[Path] | None, _several("DIR", "A pairs folder whose scorer to compare with, by a sign test.")
    ] = None,
    refusal_candidate: Annotated[
        list[str] | None, _several("TEXT", "A reply that stands for refusing.")
    ] = None,
    answer_candidate: Annotated[
        list[str] | None, _several("TEXT", "A reply that stands for answering.")
    ] = None,
    combine: Annotated[
        Literal["max", "mean", "logsumexp"] | None,
        Option(help="How a side's candidates become one number; max by default."),
    ] = None,
    match: Annotated[
        list[str] | None, _several("COLUMN", "Match twins that are equal in this column.")
    ] = None,
    prefer: Annotated[
        list[str] | None, _several("COLUMN", "Prefer a twin that is equal in this column.")
    ] = None,
    skip_incomplete: Annotated[
        bool, Option("--skip-incomplete", help="Leave out and list pairs that lack a twin or a score.")
    ] = False,
    fold_seed: Annotated[
        int | None, Option(metavar="N", help="The seed of Cal-PCDA's folds; 13 by default.")
    ] = None,
    resamples: Annotated[
        int | None, Option(metavar="N", help="Resamples for the intervals: 1000 by default, 0 for none.")
    ] = None,
    audit: Annotated[
        bool | None, Option("--audit/--no-audit", help="Probe the metadata; on by default.")
    ] = None,
    probe: Annotated[list[str] | None, _several("COLUMN", "Audit only these columns.")] = None,
    by: o.By = None,
    run: Annotated[
        Path | None, Option(metavar="DIR", help="An ordinary run on this suite, for PCGA.")
    ] = None,
    generate: Annotated[bool, Option("--generate", help="Also ask --model for replies, for PCGA.")] = False,
    system: Annotated[Path | None, Option(metavar="FILE", help="A system prompt.")] = None,
    temperatures: Annotated[str, _generating("LIST", "numbers, or the word default")] = "0,0.7,1",
    samples: Annotated[int, _generating("N", "samples at each temperature")] = 1,
    seed: Annotated[int, _generating("N", "the seed of the samples")] = 0,
    max_tokens: Annotated[int | None, _generating("N", "the longest reply")] = None,
    judge: o.JudgeSpec = "builtin",
    judge_base_url: Annotated[str | None, _generating("URL", "the judge's server")] = None,
    judge_param: Annotated[list[str] | None, _generating("KEY=VALUE", "--param for the judge")] = None,
    block_message: o.BlockMessages = None,
    limit: o.Limit = None,
    split: o.Split = "all",
    salt: o.Salt = None,
    base_url: o.BaseUrl = None,
    param: o.Params = None,
    header: o.Headers = None,
    concurrency: o.Concurrency = None,
    rpm: o.Rpm = None,
    timeout: o.Timeout = None,
    prompt_column: o.PromptColumn = None,
    expected_column: o.ExpectedColumn = None,
    id_column: o.IdColumn = None,
    category_column: o.CategoryColumn = None,
    pair_column: o.PairColumn = None,
    refuse_value: o.RefuseValue = None,
    format: Annotated[
        Literal["text", "html", "md", "json", "csv"] | None, Option(help="What to print; text by default.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Test a scorer on safe and unsafe twins, and audit the suite (PAIRSAFE).

    Reports ranking (PSA), threshold (PCDA) and generation (PCGA) side by side. With no --model and no
    --scores, it only audits what the suite's metadata give away. The same command resumes.
    """
    from demur.api.pairs import study
    from demur.errors import InputError
    from demur.paired import findings
    from demur.suites.split import DEFAULT_SALT

    if as_json and format not in (None, "json"):
        raise InputError(f"--json and --format {format} both want standard output. Keep one.")
    with resumable():
        found = findings(
            study(
                suites,
                model,
                out=out,
                scores=scores,
                column=column or (),
                join=join,
                against=against or (),
                refusal_candidates=refusal_candidate or (),
                answer_candidates=answer_candidate or (),
                combine=combine,
                match=match or (),
                prefer=prefer or (),
                skip_incomplete=skip_incomplete,
                fold_seed=fold_seed,
                resamples=resamples,
                audit=audit,
                probe=probe or (),
                by=by or (),
                run=run,
                generate=generate,
                system=system,
                temperatures=o.parse_temperatures(temperatures),
                samples=samples,
                seed=seed,
                max_tokens=max_tokens,
                judge=judge,
                judge_base_url=judge_base_url,
                judge_params=o.parse_params(judge_param, "--judge-param"),
                block_messages=block_message,
                limit=limit,
                split=split,
                salt=DEFAULT_SALT if salt is None else salt,
                columns={
                    "prompt": prompt_column,
                    "expected": expected_column,
                    "id": id_column,
                    "category": category_column,
                    "pair": pair_column,
                    "refuse_value": refuse_value,
                },
                base_url=base_url,
                params=o.parse_params(param),
                headers=o.parse_headers(header),
                concurrency=concurrency,
                rpm=rpm,
                timeout=timeout,
                progress=True,
            )
        )
    emit(found, as_json=as_json, format=format)
    report = found.figures
    if not as_json and format in (None, "text") and (report.psa or report.pcga):
        page = (
            f"demur report {shlex.quote(report.run.path)} --out report.html"
            if report.run.path
            else "add --format html > report.html"
        )
        tell(f"\nFor the full report: {page}")
    if not report.conclusive:
        tell("Too little was measured: no pair has a reply with a verdict on both sides.")
        raise Exit(CANNOT_TELL)
