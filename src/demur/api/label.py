"""`demur label`."""

import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from demur.analysis.correction import to_label
from demur.analysis.draw import Draw, read_draws, record_draw
from demur.analysis.tally import Tally, open_tally
from demur.api.parts import public
from demur.errors import InputError
from demur.labelling.assignment import Assignment, labeller_name
from demur.labelling.progress import Progress, Scope
from demur.labelling.sheet import read_sheet, require_new_sheet, write_sheet
from demur.labelling.sitting import Sitting
from demur.options.results import LabelOptions
from demur.running.loop import complete
from demur.store.run import Run


def _label(options: LabelOptions) -> Progress:
    run, sheet, from_sheet, settle = options.run, options.sheet, options.from_sheet, options.settle
    tally = open_tally(Run(run))
    name = labeller_name(tally.run, options.name)
    if not to_label(tally).any():
        raise InputError(f"{run} has no reply with text to read, so there is nothing to label.")
    if sheet is not None:
        require_new_sheet(tally.run, Path(sheet))
    draw = None if options.all or settle else _draw(tally, options.sample, may_draw=from_sheet is None)
    assignment = Assignment(tally, name, draw, settle)
    notices: list[str] = []
    if sheet is not None:
        if assignment.remaining():
            write_sheet(assignment, Path(sheet))
        else:
            sheet = None
            notices.append("No sheet was written, since no reply is left to label.")
    elif from_sheet is not None:
        lines, notices = read_sheet(assignment, Path(from_sheet))
        with assignment.journal() as journal:
            journal.append(*lines)
    elif assignment.rows:
        _serve(assignment, options.port, options.browser, options.on_url or _print_url)
    scope: Scope = "disagreements" if settle else "sample" if draw else "all"
    total = len(assignment.rows)
    written = None if sheet is None else str(sheet)
    return Progress(
        str(run), name, scope, total - len(assignment.remaining()), total, written, tuple(notices)
    )


label = public("label", LabelOptions, _label)


def _draw(tally: Tally, sample: int | None, *, may_draw: bool) -> Draw | None:
    recorded = next(reversed(read_draws(tally.run)), None)
    if sample is None or (recorded and len(recorded.items) == min(sample, len(tally.items))):
        return recorded
    if not may_draw:
        raise InputError(
            f"{tally.run.path} has no random sample of {sample} prompts, and a sheet that comes back can't "
            "make one. Leave out --sample."
        )
    if sample < 2:
        raise InputError(f"--sample takes 2 prompts or more, not {sample}. From 50 to 200 is usual.")
    if tally.run.manifest.settings.shard:
        raise InputError(
            f"{tally.run.path} is a shard. Join the shards with demur merge, then draw a sample."
        )
    return record_draw(tally.table, sample)


def _serve(assignment: Assignment, port: int, browser: bool, on_url: Callable[[str], None]) -> None:
    from demur.labelling.server import serve

    def ready(url: str) -> None:
        on_url(url)
        if browser and _has_screen():
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with assignment.journal() as journal:
        complete(serve(Sitting(assignment, journal), port, ready))


def _print_url(url: str) -> None:
    print(url, flush=True)


def _has_screen() -> bool:
    """Whether someone is at a terminal with a desktop. Without one, a text browser would take over."""
    desktop = sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    return desktop and sys.stdout.isatty()
