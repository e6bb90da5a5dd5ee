from pathlib import Path
from typing import Annotated

from typer import Option

from demur.cli.flags import Json, RunFolder
from demur.cli.printing import tell, wrote


def sign(
    run: RunFolder,
    key: Annotated[Path, Option(metavar="FILE", help="Your private key, NAME.key.")],
    as_json: Json = False,
) -> None:
    """Sign a run's files and figures."""
    from demur.api import signing
    from demur.signing.keys import open_to_others

    envelope = signing.sign(run, key=key)
    if open_to_others(key):
        tell(f"Warning: other users can read {key}. Run chmod 600 on it.")
    wrote(f"Wrote {envelope}.", as_json, envelope=envelope)
