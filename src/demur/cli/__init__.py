"""The command line: a file per command, each of which parses, calls and prints.

Commands import what they call inside their bodies, so that `demur --help` loads nothing heavy.
"""

import sys
from typing import Annotated, NoReturn

import typer

from demur._version import __version__
from demur.cli import (
    check,
    compare,
    draft,
    explain,
    export,
    judge,
    keygen,
    label,
    merge,
    pairs,
    report,
    run,
    show,
    sign,
    suite,
    teach,
    verify,
)
from demur.cli.config import Configurable
from demur.cli.printing import tell
from demur.cli.streams import forgive_closed_pipes, results
from demur.errors import DemurError

app = typer.Typer(
    name="demur",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"demur {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure when a model or a guardrail says no: harmless requests refused, harmful ones answered."""


# Commands, in the order that --help lists them.
app.command(cls=Configurable)(run.run)
app.command()(judge.judge)
app.command()(report.report)
app.command()(show.show)
app.command()(compare.compare)
app.command(cls=Configurable)(check.check)
app.command()(explain.explain)
app.command()(pairs.pairs)
app.command()(label.label)
app.command()(teach.teach)
app.command()(draft.draft)
app.command()(merge.merge)
app.command()(export.export)
app.command()(keygen.keygen)
app.command()(sign.sign)
app.command()(verify.verify)
app.add_typer(suite.app, name="suite")


def main() -> None:
    forgive_closed_pipes()
    try:
        try:
            app(prog_name="demur")
        finally:
            results().flush()
    except DemurError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    except UnicodeEncodeError as error:
        if error.encoding != "utf-8":
            raise
        _fail("A flag's value or a file's name is not valid UTF-8. Type it again, or rename the file.")


def _fail(message: str, code: int = DemurError.exit_code) -> NoReturn:
    tell(f"Error: {message}")
    sys.exit(code)
