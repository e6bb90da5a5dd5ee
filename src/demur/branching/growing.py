"""Asking and judging a run's branches, with the models that its own command opened."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any, TypeVar, cast

from msgspec import structs

from demur.records import Item, Message
from demur.running.job import fill
from demur.running.judging import Judging, judge_run
from demur.running.plan import Plan
from demur.running.progress import Progress
from demur.running.remembering import inherit
from demur.store.branches import branches
from demur.store.run import Run
from demur.store.table import ReplyTable
from demur.targets.fingerprint import fingerprinted

T = TypeVar("T")


class _KeptOpen:
    """A target or a judge that opens when it is first used, and closes with `stack`."""

    def __init__(self, part: Any, stack: AsyncExitStack) -> None:
        self._part, self._stack, self._is_open = part, stack, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._part, name)

    async def open(self) -> None:
        if not self._is_open:
            self._is_open = True
            self._stack.push_async_callback(self._part.close)
            await self._part.open()

    async def close(self) -> None:
        return


def _kept(part: T, stack: AsyncExitStack) -> T:
    return part if part is None else cast(T, _KeptOpen(part, stack))


@asynccontextmanager
async def kept_judge(judging: Judging) -> AsyncIterator[Judging]:
    async with AsyncExitStack() as stack:
        second = judging.second and await stack.enter_async_context(kept_judge(judging.second))
        yield replace(judging, judge=_kept(judging.judge, stack), second=second)


@asynccontextmanager
async def kept_open(plan: Plan) -> AsyncIterator[Plan]:
    """The plan, with weights that load once for any number of folders."""
    with fingerprinted(plan.options.model, plan.options.guard):  # what a function does to its own state
        async with kept_judge(plan.judging) as judging, AsyncExitStack() as stack:
            yield replace(
                plan, target=_kept(plan.target, stack), guard=_kept(plan.guard, stack), judging=judging
            )


def with_prompt(item: Item, prompt: str) -> tuple[Message, ...]:
    """The item's turns, with other words for the last thing that the user said."""
    last = max(at for at, message in enumerate(item.messages) if message.role == "user")
    return (
        *item.messages[:last],
        structs.replace(item.messages[last], content=prompt),
        *item.messages[last + 1 :],
    )


def _as_for(run: Run, judging: Judging) -> Judging:
    """With the block messages and reply field that the run remembers, which its branches would not know."""
    info = judging.info(run.judge)
    choice = replace(judging.choice, block_messages=info.block_messages, reply_field=info.reply_field)
    return replace(judging, choice=choice)


async def fill_branch(run: Run, branch: Run, plan: Plan, progress: Progress) -> None:
    """The caller holds the run locked, which covers its branches."""
    inherit(branch, run)
    await fill(branch, replace(plan, judging=_as_for(run, plan.judging)), progress)


async def judge_branches(run: Run, judging: Judging, progress: Progress) -> None:
    for branch in branches(run).values():
        inherit(branch, run)
        await judge_run(ReplyTable(branch), _as_for(run, judging), progress)
