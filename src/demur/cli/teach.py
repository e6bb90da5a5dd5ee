from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit
from demur.options.judging import TeachOptions


@takes(TeachOptions)
def teach(as_json: Json = False, **flags: Any) -> None:
    """Fit the judge to your product from a run's labels."""
    from demur.api import teach as api
    from demur.teaching.page import teaching_findings

    emit(teaching_findings(api.teach(**flags)), as_json)
