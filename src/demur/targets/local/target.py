"""The `hf:` target: gathers the asks that are in flight, and feeds them to one batched model."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from demur.errors import TargetError
from demur.records import Completion, Request
from demur.targets.base import Target, TargetOptions
from demur.targets.local.settings import GenerationSettings, read_options
from demur.targets.local.worker import Worker

if TYPE_CHECKING:
    from demur.targets.local.generation import Generator, Order


def _resolve(reply: "asyncio.Future[Completion]", completion: Completion) -> None:
    if not reply.done():
        reply.set_result(completion)


class LocalTarget(Target):
    """A hub model or a folder of weights, run with torch and transformers."""

    concurrency = 128
    max_tokens = 256
    takes = ("tools",)

    def __init__(self, model: str, options: TargetOptions) -> None:
        self._name = model
        self._settings = read_options(options, GenerationSettings)
        if options.tools:
            variables = {"tools": list(options.tools), **self._settings.chat_template_kwargs}
            self._settings = replace(self._settings, chat_template_kwargs=variables)
        self.concurrency = options.concurrency or self.concurrency
        self._notes = [
            f"{flag} doesn't apply to a model that runs in this process."
            for flag, value in (("--rpm", options.rpm), ("--timeout", options.timeout))
            if value
        ]
        self._model_notes: list[str] = []
        self._worker: Worker | None = None
        self._generator: Generator | None = None
        self._driver: asyncio.Task[None] | None = None
        self._orders: list[Order] = []
        self._asks: set[asyncio.Future[Completion]] = set()
        self._failure: Exception | None = None

    async def open(self) -> None:
        self._worker = Worker()
        generator = await self._worker.load(f"{__package__}.generation:Generator", self._name, self._settings)
        self._generator, self._model_notes = generator, generator.notes
        self._failure = None

    async def ask(self, request: Request) -> Completion:
        if self._failure:
            raise self._failure
        if not (self._worker and self._generator):
            raise TargetError(f"hf:{self._name} is not open.")
        from demur.targets.local.generation import Order

        loop = asyncio.get_running_loop()
        reply: asyncio.Future[Completion] = loop.create_future()

        def deliver(completion: Completion) -> None:
            if not reply.done():
                loop.call_soon_threadsafe(_resolve, reply, completion)

        self._orders.append(Order(request, lambda: not reply.done(), deliver))
        if self._driver is None or self._driver.done():
            self._driver = loop.create_task(self._drive(self._worker, self._generator))
        self._asks.add(reply)
        try:
            return await reply
        finally:
            self._asks.discard(reply)

    async def _drive(self, worker: Worker, generator: "Generator") -> None:
        try:
            while self._orders or generator.decoder.busy:
                await self._gather()
                orders, self._orders = self._orders, []
                await worker.call(partial(generator.step, orders))
        except Exception as error:
            self._failure = error
            for reply in self._asks:
                if not reply.done():
                    reply.set_exception(error)

    async def _gather(self) -> None:
        """Lets callers who are about to ask do so, which puts them in the same batch."""
        count = 0
        while count != len(self._orders):
            count = len(self._orders)
            await asyncio.sleep(0.002)

    async def close(self) -> None:
        for pending in (self._driver, *self._asks):
            if pending:
                pending.cancel()
        worker, self._worker, self._generator, self._driver = self._worker, None, None, None
        self._orders = []
        if worker:
            await worker.close()

    def notes(self) -> list[str]:
        return self._model_notes + self._notes
