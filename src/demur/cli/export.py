from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit
from demur.options.results import ExportOptions


@takes(ExportOptions)
def export(as_json: Json = False, **flags: Any) -> None:
    """Write training data from a run's practice items only."""
    from demur.api import export as api
    from demur.exporting.page import export_findings

    emit(export_findings(api.export(**flags)), as_json)
