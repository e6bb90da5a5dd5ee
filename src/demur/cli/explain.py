from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import emit, resumable
from demur.options.explaining import ExplainOptions


@takes(ExplainOptions)
def explain(as_json: Json = False, **flags: Any) -> None:
    """Find the words that set off a run's wrong refusals.

    The run's model is asked again, with parts of each prompt and of the system prompt taken out. A prompt
    that should be refused is never touched. The same command resumes, and demur report shows the result.
    """
    from demur.api.explain import explain_findings

    with resumable():
        findings = explain_findings(ExplainOptions(**flags, progress=True))
    emit(findings, as_json)
