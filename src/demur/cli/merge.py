from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from demur.cli.flags import Json
from demur.cli.printing import conclude


def merge(
    shards: Annotated[
        list[Path], Argument(metavar="DIR...", help="Every shard's folder, or a folder of them.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder to make.")],
    as_json: Json = False,
) -> None:
    """Join the shards of a run that was made with --shard."""
    from demur.analysis.tally import Tally
    from demur.api.report import open_runs
    from demur.reporting.run import run_findings
    from demur.store.merge import merge_shards

    conclude(run_findings(Tally(merge_shards(open_runs(shards), out))), as_json)
