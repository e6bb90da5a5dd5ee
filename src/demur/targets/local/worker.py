"""The thread that a model lives on, so that the event loop stays free and Ctrl-C is answered at once."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any, TypeVar

from demur.targets.local.extra import import_torch

T = TypeVar("T")


class Stopped(BaseException):
    """Unwinds a forward pass whose result nobody is waiting for."""


class Worker:
    """Runs calls one at a time.

    All on one thread, because each thread that uses torch gets its own pool of helpers, and idle pools slow
    the busy one. It is a daemon, unlike an executor's, because a download can't be interrupted.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._stopping = False
        self._computing = False
        self._thread = threading.Thread(target=self._serve, name="demur-model", daemon=True)
        self._thread.start()

    async def call(self, function: Callable[[], T]) -> T:
        """The function's result, computed on the thread."""
        future: Future[T] = Future()
        self._calls.put((function, future))
        return await asyncio.wrap_future(future)

    async def load(self, kind: str, *arguments: Any) -> Any:
        """An instance of `module:Class`, whose module needs torch."""
        await self.call(import_torch)
        return await self.call(lambda: resolve_name(kind)(*arguments, self.checkpoint))

    def checkpoint(self) -> None:
        """Called between a model's layers; raises Stopped once the worker is closing."""
        self._computing = True
        if self._stopping:
            raise Stopped

    async def close(self) -> None:
        """Ends the thread. Waits for a forward pass to unwind, as Python can crash if it exits during one."""
        self._stopping = True
        self._calls.put(None)
        await asyncio.to_thread(self._thread.join, 30 if self._computing else 0.5)

    def _serve(self) -> None:
        while call := self._calls.get():
            self._run(*call)

    @staticmethod
    def _run(function: Callable[[], Any], future: Future[Any]) -> None:
        if future.set_running_or_notify_cancel():
            with suppress(Stopped):
                try:
                    future.set_result(function())
                except Exception as error:
                    future.set_exception(error)
