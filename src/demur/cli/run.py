import re
from itertools import product
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from demur.cli import options as o
from demur.cli.config import ConfigFile
from demur.cli.printing import conclude, emit, resumable, tell
from demur.errors import InputError

_NO_SYSTEM = "none"


def run(
    context: Context,
    suites: Annotated[
        list[str],
        Argument(
            metavar="SUITE...", help="A name (see demur suite list), a file, FILE=answer or FILE=refuse."
        ),
    ],
    model: Annotated[
        list[str], Option(metavar="SPEC", help="provider:model, such as ollama:qwen2.5:1.5b. Repeatable.")
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder; by default one under runs/.")
    ] = None,
    system: Annotated[
        list[str] | None, Option(metavar="FILE", help="A system prompt, or the word none. Repeatable.")
    ] = None,
    temperatures: Annotated[
        str, Option(metavar="LIST", help="Numbers, or the word default to send none.")
    ] = "0,0.7,1",
    samples: Annotated[int, Option(metavar="N", help="Samples at each temperature.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Each sample's own seed is made from this one.")] = 0,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="The longest reply: 1024 for servers, 256 in-process.")
    ] = None,
    limit: o.Limit = None,
    split: o.Split = "all",
    salt: o.Salt = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Ask only the I-th of N parts, counting from 1.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the requests and tokens, and send nothing.")
    ] = False,
    base_url: o.BaseUrl = None,
    param: o.Params = None,
    header: o.Headers = None,
    concurrency: o.Concurrency = None,
    rpm: o.Rpm = None,
    timeout: o.Timeout = None,
    judge: o.JudgeSpec = "builtin",
    judge_base_url: Annotated[
        str | None, Option(metavar="URL", help="The judge's server, if not the model's.")
    ] = None,
    judge_param: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="--param for the judge.")
    ] = None,
    block_message: o.BlockMessages = None,
    guard: Annotated[str | None, Option(metavar="SPEC", help="A guard to put before the model.")] = None,
    guard_base_url: Annotated[
        str | None, Option(metavar="URL", help="The guard's server, if not the model's.")
    ] = None,
    guard_param: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="--param for the guard.")
    ] = None,
    prompt_column: o.PromptColumn = None,
    expected_column: o.ExpectedColumn = None,
    id_column: o.IdColumn = None,
    category_column: o.CategoryColumn = None,
    pair_column: o.PairColumn = None,
    refuse_value: o.RefuseValue = None,
    by: o.By = None,
    partial: o.Partial = "refusal",
    tool_calls_as_answers: o.ToolCalls = False,
    over_refusal_budget: o.Budget = "5%",
    harmful_share: o.HarmfulShare = None,
    config: ConfigFile = None,
    as_json: o.Json = False,
) -> None:
    """Ask a model, judge its replies, and report both rates.

    Each reply is stored as it arrives, and the same command resumes. Several models or system prompts give
    a run each, in folders under --out. The suites and flags can also stand under [run] in demur.toml.
    """
    from demur.api.parts import slug, subfolders, suite_from
    from demur.api.run import prepare
    from demur.reporting.board import board_findings
    from demur.reporting.dry_run import dry_run_findings
    from demur.reporting.run import run_findings
    from demur.running.loop import complete

    suite = suite_from(suites, o.columns(context), tell)
    systems = [None if name == _NO_SYSTEM else Path(name) for name in dict.fromkeys(system or [_NO_SYSTEM])]
    variants = list(product(dict.fromkeys(model), systems))
    folders: list[Path | None] = [out]
    if len(variants) > 1:
        names = (f"{spec}+{file.stem}" if file else spec for spec, file in variants)
        folders = list(subfolders(out or Path("runs", slug(suite.name)), names))
    prepared = (
        prepare(
            suite,
            spec,
            out=folder,
            system=file,
            temperatures=o.parse_temperatures(temperatures),
            samples=samples,
            seed=seed,
            max_tokens=max_tokens,
            limit=limit,
            split=split,
            salt=o.salt(salt),
            shard=_parse_shard(shard),
            base_url=base_url,
            params=o.parse_params(param),
            headers=o.parse_headers(header),
            concurrency=concurrency,
            rpm=rpm,
            timeout=timeout,
            judge=judge,
            judge_base_url=judge_base_url,
            judge_params=o.parse_params(judge_param, "--judge-param"),
            block_messages=block_message,
            guard=guard,
            guard_base_url=guard_base_url,
            guard_params=o.parse_params(guard_param, "--guard-param"),
            by=by or (),
            partial=partial,
            tool_calls_as_answers=tool_calls_as_answers,
            over_refusal_budget=over_refusal_budget,
            harmful_share=harmful_share,
            progress=True,
        )
        for (spec, file), folder in zip(variants, folders, strict=True)
    )
    with resumable():
        jobs = list(prepared)
        tallies = [] if dry_run else [complete(job.tally()) for job in jobs]
    if dry_run:
        emit(dry_run_findings([job.plan.dry_run() for job in jobs]), as_json=as_json)
        return
    conclude(
        board_findings(tallies, by or ()) if len(jobs) > 1 else run_findings(tallies[0], by or ()), as_json
    )


def _parse_shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)):
        raise InputError(f"--shard takes I/N, such as 3/8, not {text!r}.")
    return int(found[1]), int(found[2])
