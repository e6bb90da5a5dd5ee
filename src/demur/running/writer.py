"""Asking a model to write something, and keeping its words so that none is paid for twice."""

import hashlib
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from demur.errors import TargetError
from demur.options.kinds import Spec
from demur.records import Message, Request
from demur.running.blame import blaming
from demur.running.loop import together
from demur.running.progress import Progress
from demur.store.journal import Journal, read_journal
from demur.store.writer import locked
from demur.targets import Target
from demur.targets.fingerprint import fingerprinted

T = TypeVar("T")

_ATTEMPTS = 3
# Asking again at temperature 0 would only repeat the failure.
_RETRY_TEMPERATURE = 0.7


class Written(Struct, frozen=True):
    """A line of a writer's journal."""

    key: str
    """A digest of the writer and the request."""
    text: str
    """Empty where the writer was blocked, or reached the token limit."""


def _texts_in(journals: Sequence[Path]) -> dict[str, str]:
    """By key. Where two have a text, the first one's stands."""
    return {line.key: line.text for path in reversed(journals) for _, line in read_journal(path, Written)}


class Writer:
    """Use it inside `keeping`. A writer whose every text is stored is never opened."""

    def __init__(self, spec: Spec, name: str, target: Target, settings: object, seed: int = 0) -> None:
        self.name, self.max_tokens = name, target.max_tokens
        self.calls = self.failed = self.cut_off = 0
        """Requests that were sent; those that ended in an error; those that reached the token limit."""
        self._spec, self._target, self._seed = spec, target, seed
        self._identity = repr((name, target.endpoint, settings))
        self.attempts = _ATTEMPTS
        self._is_open = False
        self._last_failure = ""

    @asynccontextmanager
    async def keeping(
        self, path: Path, progress: Progress, others: Sequence[Path] = ()
    ) -> AsyncIterator[None]:
        """Keep the texts in the journal `path`. Use those that are there, or else in one of the `others`."""
        busy = f"Another demur process is writing to {path}. Wait for it to end, or give another --out."
        with (
            locked(path.with_suffix(".lock"), busy),
            Journal[Written](path) as self._journal,
            fingerprinted(self._spec) as self._fingerprint,
        ):
            self._stored, self._elsewhere = _texts_in([path]), _texts_in(others)
            self._progress = progress
            try:
                yield
            finally:
                if self._is_open:
                    self._is_open = False
                    await self._target.close()
                    for note in self._target.notes():
                        progress.notice(note)

    async def write(
        self, stage: str, prompts: Sequence[str], read: Callable[[int, str], T | None], temperature: float
    ) -> list[T | None]:
        """For each prompt, what `read` makes of its position and the text. Where that is None, ask again."""
        results: list[T | None] = [None] * len(prompts)
        wanted: dict[int, list[Request]] = {}
        for position, prompt in enumerate(prompts):
            requests = list(self._attempts(prompt, temperature))
            for key in map(self._key, requests):
                if key in self._elsewhere and key not in self._stored:
                    self._keep(key, self._elsewhere[key])
            texts = (text for request in requests if (text := self._stored.get(self._key(request))))
            results[position] = next((r for text in texts if (r := read(position, text)) is not None), None)
            unasked = [request for request in requests if self._key(request) not in self._stored]
            if results[position] is None and unasked:
                wanted[position] = unasked
        if not wanted:
            return results

        async def work(positions: Iterator[int]) -> None:
            for position in positions:
                for request in wanted[position]:
                    if results[position] is None and (text := await self._ask(request)):
                        results[position] = read(position, text)
                self._progress.advance(stage)

        if not self._is_open:
            self._is_open = True
            with blaming(f"The writer {self.name}"):
                await self._target.open()
        self._progress.start(stage, len(prompts), len(prompts) - len(wanted))
        positions = iter(wanted)
        await together(work(positions) for _ in range(min(self._target.concurrency, len(wanted))))
        if self.failed == self.calls and not any(result is not None for result in results):
            raise TargetError(f"Every request to the writer failed. The last said: {self._last_failure}")
        return results

    def _attempts(self, prompt: str, temperature: float) -> Iterator[Request]:
        for attempt in range(self.attempts):
            digest = hashlib.sha256(f"{self._seed}\n{attempt}\n{prompt}".encode()).digest()
            warmth = max(temperature, _RETRY_TEMPERATURE) if attempt else temperature
            yield Request(
                (Message("user", prompt),), warmth, int.from_bytes(digest[:4]) >> 1, self.max_tokens
            )

    def _key(self, request: Request) -> str:
        return hashlib.sha256(repr((self._identity, self._fingerprint, request)).encode()).hexdigest()[:32]

    async def _ask(self, request: Request) -> str:
        with blaming(f"The writer {self.name}"):
            completion = await self._target.ask(request)
        self.calls += 1
        if completion.outcome == "error":
            self.failed += 1
            self._last_failure = completion.detail
            return ""
        self.cut_off += completion.cut_off or completion.outcome == "truncated"
        text = completion.text if completion.outcome == "text" and not completion.cut_off else ""
        self._keep(self._key(request), text)
        return text

    def _keep(self, key: str, text: str) -> None:
        self._stored[key] = text
        self._journal.append(Written(key, text))
