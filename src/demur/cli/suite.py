from typing import Any

import typer

from demur.cli.flags import Json, takes
from demur.cli.printing import FAILED, emit, tell, wrote
from demur.options.suites import LockOptions, ShowSuiteOptions, SuiteCheckOptions

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, show, lock and check suites.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the suites that have names."""
    from demur.authoring.page import catalogue_findings

    emit(catalogue_findings(), as_json)


@app.command()
@takes(ShowSuiteOptions)
def show(as_json: Json = False, **flags: Any) -> None:
    """Count a suite's prompts by side, split, tier and category. Every format but text lists them too."""
    from demur.api.parts import suite_from
    from demur.authoring.page import suite_findings
    from demur.suites.select import select

    options = ShowSuiteOptions(**flags)
    chosen = select(suite_from(options.suite, options.named_columns, tell), options)
    emit(suite_findings(chosen, options), as_json, options)


@app.command()
@takes(LockOptions)
def lock(as_json: Json = False, **flags: Any) -> None:
    """Record a suite's items, and its least counts per side and tier."""
    from demur.api.suites import lock_suite

    path = lock_suite(**flags, progress=True)
    wrote(f"Wrote {path}. Keep it in version control.", as_json, lock=path)


@app.command()
@takes(SuiteCheckOptions)
def check(as_json: Json = False, **flags: Any) -> None:
    """Fail if a locked item was deleted, relabelled or reworded, or a held-out one is in a training file."""
    from demur.api.suites import check_suite
    from demur.authoring.page import check_findings

    result = check_suite(**flags, progress=True)
    emit(check_findings(result), as_json)
    if not result.passed:
        raise typer.Exit(FAILED)
