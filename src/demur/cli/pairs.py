import shlex
from typing import Annotated, Any

from typer import Option

from demur.cli.flags import Json, takes
from demur.cli.printing import emit, require_conclusive, resumable, tell
from demur.errors import InputError
from demur.options.groups import Destination, Format
from demur.options.measuring import PairsOptions


@takes(PairsOptions)
def pairs(
    format: Annotated[Format | None, Option(help="What to print; text by default.")] = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Test a scorer on safe and unsafe twins, and audit the suite (PAIRSAFE).

    Reports ranking (PSA), threshold (PCDA) and generation (PCGA) side by side. With no --model and no
    --scores, it only audits what the suite's metadata give away. The same command resumes.
    """
    from demur.api.pairs import study
    from demur.paired import findings

    if as_json and format not in (None, "json"):
        raise InputError(f"--json and --format {format} both want standard output. Keep one.")
    with resumable():
        found = findings(study(PairsOptions(**flags, progress=True)))
    emit(found, as_json, Destination(format=format))
    report = found.figures
    if not as_json and format in (None, "text") and (report.psa or report.pcga):
        page = (
            f"demur report {shlex.quote(report.run.path)} --out report.html"
            if report.run.path
            else "add --format html > report.html"
        )
        tell(f"\nFor the full report: {page}")
    require_conclusive(found)
