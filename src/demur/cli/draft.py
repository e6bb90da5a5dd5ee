from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit, resumable
from demur.options.suites import DraftOptions


@takes(DraftOptions)
def draft(as_json: Json = False, **flags: Any) -> None:
    """Draft a suite from your policy, or from a log's requests."""
    from demur.api import draft as api
    from demur.authoring.draft_page import draft_findings

    with resumable():
        result = api.draft(**flags, progress=True)
    emit(draft_findings(result), as_json)
