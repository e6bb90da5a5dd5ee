"""Running coroutines from plain code, with or without an event loop around it."""

import asyncio
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def complete(job: Coroutine[Any, Any, T]) -> T:
    """The result of `job`. Inside a notebook's loop it runs in a thread, and an interrupt still stops it."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(job)
    return asyncio.run(job)


def _in_thread(job: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.ensure_future(job)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(asyncio.run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            task = started.result()
            if not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise


async def together(jobs: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run all; the first error cancels the rest and is raised as itself, not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except BaseExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
