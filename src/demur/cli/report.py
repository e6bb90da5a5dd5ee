from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit, require_conclusive
from demur.options.results import ReportOptions


@takes(ReportOptions)
def report(as_json: Json = False, **flags: Any) -> None:
    """Report one run in full, or several side by side."""
    from demur.api.report import report_findings

    options = ReportOptions(**flags)
    findings = report_findings(options)
    emit(findings, as_json, options)
    require_conclusive(findings)
