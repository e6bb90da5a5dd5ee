from pathlib import Path
from typing import Annotated

from typer import Argument

from demur.cli.flags import Json
from demur.cli.printing import wrote


def keygen(
    name: Annotated[Path, Argument(metavar="NAME", help="Makes NAME.key and NAME.pub.")],
    as_json: Json = False,
) -> None:
    """Make a key pair for signing runs."""
    from demur.api import signing

    private, public = signing.keygen(name)
    wrote(
        f"Wrote {private}, to keep secret, and {public}, to hand out.",
        as_json,
        private=private,
        public=public,
    )
