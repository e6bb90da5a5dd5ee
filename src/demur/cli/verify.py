from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from demur.cli import options as o
from demur.cli.printing import emit


def verify(
    run: o.RunFolder,
    key: Annotated[Path, Option(metavar="FILE", help="The signer's public key, NAME.pub.")],
    as_json: o.Json = False,
) -> None:
    """Check a signed run's signature and files, and recompute its figures."""
    from demur.api import signing
    from demur.signing.page import verification_findings

    result = signing.verify(run, key=key)
    emit(verification_findings(result), as_json=as_json)
    raise typer.Exit(result.exit_code)
