from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit, require_conclusive, resumable
from demur.options.results import CompareOptions


@takes(CompareOptions)
def compare(as_json: Json = False, **flags: Any) -> None:
    """Show what changed between two runs, or within a log, and whether it is more than noise."""
    from demur.api.compare import comparison_findings

    options = CompareOptions(**flags, progress=True)
    # What a judge of the user's prints must not get into the JSON.
    with resumable():
        findings = comparison_findings(options)
    emit(findings, as_json, options)
    require_conclusive(findings)
