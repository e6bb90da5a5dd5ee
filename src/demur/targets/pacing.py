"""When a request may start: the rate limit, and a concurrency that falls while the server throttles."""

import asyncio
import random
from collections import deque
from time import monotonic

FIRST_WAIT = 0.25
LONGEST_WAIT = 30.0

# Its own generator, since a seeded global one would give every shard of a job array the same jitter.
_random = random.Random()


def backoff(failures: int, asked: float | None = None) -> float:
    """Seconds to wait after so many failures, with jitter, and never less than the server asked for."""
    ceiling: float = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(failures - 1, 16))
    if asked is not None:
        return asked + _random.uniform(0, 0.25) * min(ceiling, max(asked, FIRST_WAIT))
    return ceiling * _random.uniform(0.5, 1)


class Pacer:
    """Admits requests in order. Throttling halves the number in flight, and successes win it back."""

    def __init__(self, concurrency: int, rpm: float | None = None) -> None:
        self._most = concurrency
        self._limit = float(concurrency)
        self._gap = 60 / rpm if rpm else 0.0
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._not_before = 0.0
        self._round = 0
        self._throttled_last = False
        self.throttled_rounds = 0
        """How often the limit was cut since the last success."""

    async def enter(self, *, first: bool = False) -> int:
        """Wait for a turn, which `leave` ends. Returns the round, to be passed to `throttled`."""
        while self._active >= int(self._limit):
            turn = asyncio.get_running_loop().create_future()
            self._waiting.insert(0 if first else len(self._waiting), turn)
            first = True  # If a newcomer takes the place that comes free, the next one is ours.
            try:
                await turn
            except asyncio.CancelledError:
                self._wake()
                raise
        self._active += 1
        try:
            while (wait := self._not_before - monotonic()) > 0:
                await asyncio.sleep(wait)
        except asyncio.CancelledError:
            self.leave()
            raise
        if self._gap:
            self._not_before = monotonic() + self._gap
        return self._round

    def leave(self) -> None:
        self._active -= 1
        self._wake()

    def _wake(self) -> None:
        free = int(self._limit) - self._active
        while free > 0 and self._waiting:
            turn = self._waiting.popleft()
            if not turn.done():
                turn.set_result(None)
                free -= 1

    def succeeded(self) -> None:
        self._throttled_last = False
        self.throttled_rounds = 0
        if self._limit < self._most:
            self._limit = min(self._most, self._limit + max(1 / self._limit, 0.125))
            self._wake()

    def throttled(self, started_in: int, asked: float | None) -> None:
        """Requests that were in flight together are throttled together, so a round cuts the limit once."""
        if started_in == self._round:
            self._round += 1
            self.throttled_rounds += 1
            self._limit = max(1.0, self._limit / 2)
        # One refusal among successes delays that request alone; two in a row hold back the rest.
        if self._throttled_last:
            pause = backoff(max(self.throttled_rounds, 1)) if asked is None else asked
            self._not_before = max(self._not_before, monotonic() + pause)
        self._throttled_last = True
