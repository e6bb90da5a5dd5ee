from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit
from demur.options.results import ReportOptions


@takes(ReportOptions)
def report(as_json: Json = False, **flags: Any) -> None:
    """Report one run in full, or several side by side."""
    from demur.api.report import report_findings

    options = ReportOptions(**flags)
    emit(report_findings(options), as_json, options)
