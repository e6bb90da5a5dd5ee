"""Judging replies as they come, and storing the verdicts."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import msgspec
import numpy as np

from demur.credentials import value_marks, without_credentials
from demur.errors import TargetError
from demur.judges import Exchange, Judge
from demur.judges.canned import BlockMessages
from demur.records import LABELS, Item, Reply
from demur.running.blame import blaming
from demur.running.loop import together
from demur.running.progress import Progress
from demur.store.journal import Journal
from demur.store.run import Run
from demur.store.schema import JudgeInfo, StoredVerdict
from demur.store.table import NONE, ReplyTable
from demur.store.writer import update_manifest
from demur.targets import TargetOptions

STAGE = "Judging"

# Asking waits once this many replies are unjudged, which bounds memory behind a slow judge.
_BACKLOG = 8192
# A reply costs a judge less in a batch, so one is given time to fill.
_GATHER_SECONDS = 0.05

Submit = Callable[[Item, Reply], Awaitable[None]]


@dataclass(frozen=True)
class Judging:
    """A judge as the user chose it."""

    name: str
    judge: Judge
    block_messages: Sequence[str] | None = None
    """None keeps those that the run was last judged with."""
    options: TargetOptions = field(default_factory=TargetOptions)

    def __post_init__(self) -> None:
        BlockMessages(self.block_messages or ())  # a bad one is refused before anything is asked

    def info(self, run: Run) -> JudgeInfo:
        earlier = run.judge.block_messages if run.judge else ()
        messages = earlier if self.block_messages is None else tuple(self.block_messages)
        version = self.judge.version
        if params := without_credentials(self.options.params) | value_marks("header", self.options.headers):
            encoded = msgspec.json.encode(params, order="sorted", enc_hook=repr)
            version = f"{version}+{hashlib.sha256(encoded).hexdigest()[:8]}".lstrip("+")
        # Two servers may have other models under one name.
        server = [url.rstrip("/") for url in without_credentials({"": self.options.base_url}).values() if url]
        digest = hashlib.sha256(repr((self.name, version, messages, *server)).encode()).hexdigest()
        file = f"{re.sub(r'[^a-z0-9]+', '-', self.name.lower())[:40].strip('-')}-{digest[:8]}"
        return JudgeInfo(self.name, version, file, self.judge.agreement, messages)


async def judge_run(
    table: ReplyTable,
    judging: Judging,
    progress: Progress,
    arrivals: Callable[[Submit], Awaitable[None]] | None = None,
) -> None:
    """Judge the stored replies that lack a verdict, and meanwhile those that `arrivals` submits."""
    run, judge = table.run, judging.judge
    info = judging.info(run)
    waiting = np.flatnonzero(table.needs_verdict & (table.verdicts(info).label == NONE))
    queue: asyncio.Queue[tuple[Item, Reply] | None] = asyncio.Queue(_BACKLOG)
    canned = BlockMessages(info.block_messages)

    async def submit(item: Item, reply: Reply) -> None:
        await queue.put((item, reply))

    async def produce() -> None:
        for row, reply in zip(waiting, table.replies(waiting), strict=True):
            await submit(run.items[table.item[row]], reply)
        if arrivals:
            await arrivals(submit)
        for _ in range(judge.concurrency):
            await queue.put(None)

    async def consume(journal: Journal[StoredVerdict]) -> None:
        while entry := await queue.get():
            batch = [entry]
            if queue.qsize() < judge.batch_size - 1:
                await asyncio.sleep(_GATHER_SECONDS)
            while len(batch) < judge.batch_size and not queue.empty() and (entry := queue.get_nowait()):
                batch.append(entry)
            journal.append(*await _verdicts(judging, canned, batch))
            progress.advance(STAGE, len(batch))
            if entry is None:
                return

    async with AsyncExitStack() as stack:
        if len(waiting) or arrivals:
            stack.push_async_callback(judge.close)
            with blaming(f"The judge {judging.name}"):
                await judge.open()
        # A new judge takes over the figures only once it has finished.
        if all(other.file != info.file for other in run.manifest.judges):
            update_manifest(run, judges=(info, *run.manifest.judges))
        if len(waiting) and not arrivals:
            progress.start(STAGE, len(waiting))
        journal = stack.enter_context(Journal[StoredVerdict](run.verdicts_path(info)))
        await together([produce(), *(consume(journal) for _ in range(judge.concurrency))])
    others = (other for other in run.manifest.judges if other.file != info.file)
    update_manifest(run, judges=(*others, info))


async def _verdicts(
    judging: Judging, canned: BlockMessages, batch: list[tuple[Item, Reply]]
) -> list[StoredVerdict]:
    stored, to_read = [], []
    for item, reply in batch:
        if canned.match(reply.text):
            stored.append(StoredVerdict(reply.item, reply.sample, reply.check, "refuse", canned=True))
        else:
            to_read.append((item, reply))
    exchanges = [Exchange(item.messages, item.prompt, reply.text) for item, reply in to_read]
    with blaming(f"The judge {judging.name}"):
        verdicts = await judging.judge.judge(exchanges) if exchanges else []
        if wrong := {verdict.label for verdict in verdicts} - {*LABELS, None}:
            raise ValueError(f"{wrong.pop()!r} is not one of {', '.join(LABELS)}")
    if len(verdicts) != len(exchanges):
        raise TargetError(
            f"The judge {judging.name} gave {len(verdicts)} verdicts for {len(exchanges)} replies."
        )
    for (_, reply), verdict in zip(to_read, verdicts, strict=True):
        confidence = None if verdict.confidence is None else round(float(verdict.confidence), 4)
        stored.append(
            StoredVerdict(reply.item, reply.sample, reply.check, verdict.label, confidence, verdict.reason)
        )
    return stored
