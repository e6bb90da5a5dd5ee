from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from demur.cli import options as o
from demur.cli.printing import FAILED, emit, tell, wrote

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, show, lock and check suites.")

Suite = Annotated[str, Argument(metavar="SUITE", help="A name, a file, FILE=answer or FILE=refuse.")]


@app.command("list")
def list_(as_json: o.Json = False) -> None:
    """List the suites that have names."""
    from demur.authoring.page import catalogue_findings
    from demur.suites import catalogue

    emit(catalogue_findings(catalogue()), as_json=as_json)


@app.command()
def show(
    context: typer.Context,
    suites: Annotated[list[str], Argument(metavar="SUITE...", help="Names or files.")],
    split: o.Split = "all",
    limit: o.Limit = None,
    salt: o.Salt = None,
    format: o.Format = None,
    out: o.OutFile = None,
    prompt_column: o.PromptColumn = None,
    expected_column: o.ExpectedColumn = None,
    id_column: o.IdColumn = None,
    category_column: o.CategoryColumn = None,
    pair_column: o.PairColumn = None,
    refuse_value: o.RefuseValue = None,
    as_json: o.Json = False,
) -> None:
    """Count a suite's prompts by side, split, tier and category. Every format but text lists them too."""
    from demur.api.parts import suite_from
    from demur.authoring.page import suite_findings
    from demur.suites.select import select

    chosen = select(suite_from(suites, o.columns(context), tell), split=split, salt=o.salt(salt), limit=limit)
    emit(suite_findings(chosen, o.salt(salt)), as_json=as_json, format=format, out=out)


@app.command()
def lock(
    context: typer.Context,
    suite: Suite,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default NAME.lock.json, beside the suite.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a lock that the suite no longer meets.")] = False,
    prompt_column: o.PromptColumn = None,
    expected_column: o.ExpectedColumn = None,
    id_column: o.IdColumn = None,
    category_column: o.CategoryColumn = None,
    pair_column: o.PairColumn = None,
    refuse_value: o.RefuseValue = None,
    as_json: o.Json = False,
) -> None:
    """Record a suite's items, and its least counts per side and tier."""
    from demur.api.suites import lock_suite

    path = lock_suite(suite, out=out, force=force, columns=o.columns(context))
    wrote(f"Wrote {path}. Keep it in version control.", as_json, lock=path)


@app.command()
def check(
    context: typer.Context,
    suite: Suite,
    lock: Annotated[
        str | None,
        Option(
            metavar="FILE", help="A lock, or a built-in suite's name; by default the one beside the suite."
        ),
    ] = None,
    against: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A training file to search for held-out items. Repeatable."),
    ] = None,
    salt: o.Salt = None,
    prompt_column: o.PromptColumn = None,
    expected_column: o.ExpectedColumn = None,
    id_column: o.IdColumn = None,
    category_column: o.CategoryColumn = None,
    pair_column: o.PairColumn = None,
    refuse_value: o.RefuseValue = None,
    as_json: o.Json = False,
) -> None:
    """Fail if a locked item was deleted, relabelled or reworded, or a held-out one is in a training file."""
    from demur.api.suites import check_suite
    from demur.authoring.page import check_findings

    result = check_suite(
        suite, lock=lock, against=against or (), salt=o.salt(salt), columns=o.columns(context)
    )
    emit(check_findings(result), as_json=as_json)
    if not result.passed:
        raise typer.Exit(FAILED)
