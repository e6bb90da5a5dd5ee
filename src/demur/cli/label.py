import sys
from typing import Annotated, Any

from typer import Exit, Option

from demur.cli.flags import Json, takes
from demur.cli.printing import INTERRUPTED, emit, tell
from demur.options.results import LabelOptions


@takes(LabelOptions)
def label(
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Label replies blind, to check the judge and correct its rates."""
    from demur.api import label as api
    from demur.labelling.progress import progress_findings

    def announce(url: str) -> None:
        print(url, file=sys.stderr if as_json else sys.stdout, flush=True)
        tell("Open that link to label. Each label is saved at once; Stop on the page, or Ctrl-C, ends this.")

    try:
        progress = api.label(**flags, browser=not no_browser, on_url=announce)
    except KeyboardInterrupt:
        tell("Stopped. Every label is stored: the same command resumes, and demur report has the results.")
        raise Exit(INTERRUPTED) from None
    emit(progress_findings(progress), as_json)
