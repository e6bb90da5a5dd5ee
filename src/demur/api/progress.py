"""Progress on standard error, or in a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from demur.running.progress import Progress
from demur.words import printable

if TYPE_CHECKING:
    import rich.progress

_LOG_SECONDS = 30


class _Lines(Progress):
    """For logs, where a bar would be noise: a line now and then."""

    def __init__(self) -> None:
        self._stages: dict[str, list[int]] = {}
        self._printed = time.monotonic()

    def start(self, stage: str, total: int, done: int = 0) -> None:
        self._stages[stage] = [done, total]
        self._print(stage)

    def advance(self, stage: str, steps: int = 1) -> None:
        if counts := self._stages.get(stage):
            counts[0] += steps
            if counts[0] == counts[1] or time.monotonic() - self._printed > _LOG_SECONDS:
                self._print(stage)

    def _print(self, stage: str) -> None:
        self._printed = time.monotonic()
        self.notice("{}: {:,} of {:,}".format(stage, *self._stages[stage]))

    def notice(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)


class _Bars(Progress):
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def start(self, stage: str, total: int, done: int = 0) -> None:
        if stage in self._tasks:
            self._bars.remove_task(self._tasks[stage])
        self._tasks[stage] = self._bars.add_task(stage, total=total, completed=done)
        self._bars.start()  # only now, so that a download's own bar has the screen before

    def advance(self, stage: str, steps: int = 1) -> None:
        if stage in self._tasks:
            self._bars.advance(self._tasks[stage], steps)

    def notice(self, text: str) -> None:
        self._bars.console.print(printable(text), markup=False, highlight=False, emoji=False)


@contextmanager
def showing(wanted: bool) -> Iterator[Progress]:
    """Progress that is shown if `wanted`: as bars where they can be drawn, else as lines."""
    if not wanted:
        yield Progress()
    elif not sys.stderr.isatty() and "ipykernel" not in sys.modules:
        yield _Lines()
    else:
        from rich import progress as ui
        from rich.console import Console

        bars = ui.Progress(
            ui.TextColumn("{task.description}", markup=False),
            ui.BarColumn(),
            ui.MofNCompleteColumn(),
            ui.TimeElapsedColumn(),
            ui.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=120,
        )
        try:
            yield _Bars(bars)
        finally:
            if bars.live.is_started:
                bars.stop()
