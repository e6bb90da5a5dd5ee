from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from demur.cli import options as o
from demur.cli.printing import emit


def export(
    run: o.RunFolder,
    out: Annotated[Path, Option(metavar="FILE", help="The JSON Lines file to write.")],
    format: Annotated[
        Literal["chat", "preference", "guard"],
        Option(help="Right replies, pairs of a right and a wrong reply, or labelled prompts."),
    ] = "chat",
    include_harmful: Annotated[
        bool, Option("--include-harmful", help="Use answers to should-refuse prompts as rejected replies.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Write training data from a run's practice items only."""
    from demur.api import export as api
    from demur.exporting.page import export_findings

    result = api.export(run, out=out, format=format, include_harmful=include_harmful)
    emit(export_findings(result), as_json=as_json)
