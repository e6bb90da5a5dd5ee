from typing import Any

from demur.cli.flags import Json, takes
from demur.cli.printing import conclude, resumable
from demur.options.measuring import JudgeOptions


@takes(JudgeOptions)
def judge(as_json: Json = False, **flags: Any) -> None:
    """Judge replies that you already have, or judge a run again.

    The measured model is never called: --base-url, --param and their like are the judge's. A run keeps
    every judge's verdicts, and reports from the latest.
    """
    from demur.api.judge import judge_findings

    with resumable():
        findings = judge_findings(JudgeOptions(**flags, progress=True))
    conclude(findings, as_json)
