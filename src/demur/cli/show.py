from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit
from demur.options.results import ShowOptions


@takes(ShowOptions)
def show(as_json: Json = False, **flags: Any) -> None:
    """Print one prompt with every sample, verdict and label.

    Nothing is masked or left out, so it is not for sharing.
    """
    from demur.api.report import show_findings

    emit(show_findings(ShowOptions(**flags)), as_json)
