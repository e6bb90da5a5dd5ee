import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from demur.cli import options as o
from demur.cli.printing import INTERRUPTED, emit, tell


def label(
    run: o.RunFolder,
    name: Annotated[str, Option("--as", metavar="NAME", help="Who is labelling. The same name resumes.")],
    sample: Annotated[
        int | None,
        Option(
            metavar="N", help="Draw N prompts at random, once for everyone, to correct the judge's error."
        ),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Label every reply, though the run has a random sample.")
    ] = False,
    settle: Annotated[bool, Option("--settle", help="Rule on the replies that people disagree on.")] = False,
    sheet: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write a blind spreadsheet in place of the page.")
    ] = None,
    from_sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Store the labels of a filled-in spreadsheet.")
    ] = None,
    port: Annotated[int, Option(metavar="N", help="By default, any free port.", show_default=False)] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    as_json: o.Json = False,
) -> None:
    """Label replies blind, to check the judge and correct its rates."""
    from demur.api import label as api
    from demur.labelling.progress import progress_findings

    def announce(url: str) -> None:
        print(url, file=sys.stderr if as_json else sys.stdout, flush=True)
        tell("Open that link to label. Each label is saved at once; Stop on the page, or Ctrl-C, ends this.")

    try:
        progress = api.label(
            run,
            name=name,
            sample=sample,
            all=everything,
            settle=settle,
            sheet=sheet,
            from_sheet=from_sheet,
            port=port,
            browser=not no_browser,
            on_url=announce,
        )
    except KeyboardInterrupt:
        tell("Stopped. Every label is stored: the same command resumes, and demur report has the results.")
        raise Exit(INTERRUPTED) from None
    emit(progress_findings(progress), as_json=as_json)
