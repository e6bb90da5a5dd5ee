"""`demur export`."""

from pathlib import Path

from demur.analysis.tally import open_tally
from demur.api.parts import PathLike
from demur.exporting.examples import Export, Kind, export_run
from demur.store.run import Run


def export(run: PathLike, *, out: PathLike, format: Kind = "chat", include_harmful: bool = False) -> Export:
    """Write training data from a run's practice items, as JSON Lines: `chat`, `preference` or `guard`."""
    opened = Run(run)
    opened.require_outside(Path(out))
    return export_run(open_tally(opened), Path(out), format, include_harmful)
