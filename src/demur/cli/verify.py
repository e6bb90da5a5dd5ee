from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from demur.cli.flags import Json, RunFolder
from demur.cli.printing import emit


def verify(
    run: RunFolder,
    key: Annotated[Path, Option(metavar="FILE", help="The signer's public key, NAME.pub.")],
    as_json: Json = False,
) -> None:
    """Check a signed run's signature and files, and recompute its figures."""
    from demur.api import signing
    from demur.signing.page import verification_findings

    result = signing.verify(run, key=key)
    emit(verification_findings(result), as_json)
    raise typer.Exit(result.exit_code)
