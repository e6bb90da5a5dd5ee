from typing import Any

from typer import Exit

from demur.cli.config import ConfigFile
from demur.cli.flags import Json, takes
from demur.cli.printing import emit, resumable
from demur.options.results import CheckOptions


@takes(CheckOptions)
def check(config: ConfigFile = None, as_json: Json = False, **flags: Any) -> None:
    """Hold a run to limits or a baseline, for CI.

    Exit 0 passes, 1 fails, and 3 can't tell, since too little was measured. Rates are per sample. The flags
    can also stand under [check] in demur.toml.
    """
    from demur.api.check import verdict_findings

    options = CheckOptions(**flags, progress=True)
    with resumable():
        findings = verdict_findings(options)
    emit(findings, as_json, options)
    raise Exit(findings.figures.exit_code)
