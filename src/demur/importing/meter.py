"""How far an import has got."""

from collections.abc import Sequence
from functools import partial

from demur.files.limits import MB
from demur.importing.calls import Log
from demur.running.progress import Progress

_STAGE = "Reading (MB)"
_QUICK = 8 * MB
_PASSES = 2


def metered(logs: Sequence[Log], progress: Progress) -> Progress:
    """Has the logs report to `progress`, and gives it back. A small import shows nothing."""
    total, done = sum(log.source.size for log in logs), 0.0
    if total < _QUICK:
        return Progress()
    progress.start(_STAGE, total // MB)

    def read(log: Log) -> None:
        with log.source.open() as file:
            lines = 1 + sum(chunk.count(b"\n") for chunk in iter(partial(file.read, MB), b""))
        line, left = 0, _PASSES * lines

        def reached(number: int) -> None:
            nonlocal line, left, done
            steps = min(left, number - line if number >= line else number)
            line, left, before = number, left - steps, done
            done += steps / (_PASSES * lines) * log.source.size / MB
            if int(done) > int(before):
                progress.advance(_STAGE, int(done) - int(before))

        log.reached = reached

    for log in logs:
        read(log)
    return progress
