"""Printing results, and the exit codes that go with them."""

import io
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from demur.cli.streams import results
from demur.errors import InputError
from demur.options.fields import Options
from demur.options.groups import Destination, Sharing

if TYPE_CHECKING:
    from demur.render.output import Findings

FAILED, CANNOT_TELL, INTERRUPTED = 1, 3, 130


def tell(text: str) -> None:
    """A line for the person at the terminal, kept out of standard output."""
    from demur.words import printable

    print(printable(text), file=sys.stderr)


def emit(findings: "Findings[object]", as_json: bool, options: Options | None = None) -> None:
    """Write to `out` or standard output. With `as_json`, standard output always gets the JSON."""
    from demur.render.output import choose_format, save, sharing_warning, write

    options = options or Options()
    to, sharing = options.part(Destination), options.part(Sharing)
    format, out = to.format, None if to.out is None or str(to.out) in ("-", "/dev/stdout") else Path(to.out)
    if as_json and out is None and format not in (None, "json"):
        raise InputError(
            f"--json and --format {format} both want standard output. Give --out for the {format}."
        )
    chosen = "json" if as_json and out is None else choose_format(format, out)
    if warning := sharing_warning(findings, chosen):
        tell(warning)
    if out is not None:
        save(findings, chosen, out, sharing)
        tell(f"Wrote {out}.")
    if chosen in ("html", "md") or options.given(*{"junit", "markdown"} & vars(options).keys()):
        from demur.analysis.sharing import what_is_shared

        tell(what_is_shared(sharing))
    if as_json or out is None:
        chosen, stream = "json" if as_json else chosen, results()
        if isinstance(stream, io.TextIOWrapper):
            if chosen == "text":
                stream.reconfigure(errors="replace")
            else:
                stream.reconfigure(encoding="utf-8", newline="")
        write(findings, chosen, stream, sharing)
        stream.flush()


def wrote(sentence: str, as_json: bool, **paths: Path) -> None:
    """Say which files a command made."""
    import json

    from demur.words import printable

    named = {name: str(path) for name, path in paths.items()}
    print(json.dumps(named, indent=2) if as_json else printable(sentence), file=results())


def conclude(findings: "Findings[Any]", as_json: bool) -> None:
    """Print a new run, or several, and exit 3 where too little was measured to report a rate."""
    emit(findings, as_json)
    reports = getattr(findings.figures, "runs", [findings.figures])
    if not as_json:
        folders = shlex.join(report.run.path for report in reports)
        tell(f"\nFor the full report: demur report {folders} --out report.html")
    require_conclusive(findings)


def require_conclusive(findings: "Findings[Any]") -> None:
    if not findings.figures.conclusive:
        tell("Too little was measured: more than a tenth of a side's replies have no verdict.")
        raise typer.Exit(CANNOT_TELL)


@contextmanager
def resumable() -> Iterator[None]:
    """Around work that may be interrupted, and may call users' functions, whose prints aren't results."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        tell("Interrupted. Everything received is stored, and the same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
