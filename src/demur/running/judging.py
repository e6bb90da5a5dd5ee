"""Judging replies as they come, and storing the verdicts."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

import msgspec
import numpy as np

from demur.credentials import value_marks, without_credentials
from demur.errors import TargetError
from demur.judges import Exchange, Judge
from demur.judges.canned import BlockMessages
from demur.options.groups import JudgeChoice
from demur.records import LABELS, Item, Reply, Verdict
from demur.running.blame import blaming
from demur.running.loop import together
from demur.running.progress import Progress
from demur.running.repeats import settle_repeats
from demur.running.second import copies, least_sure
from demur.store.journal import Journal
from demur.store.memory import release_freed_memory
from demur.store.schema import JudgeInfo, StoredVerdict
from demur.store.table import NONE, Ints, ReplyTable
from demur.store.writer import update_manifest
from demur.targets import TargetOptions

STAGE = "Judging"

# Asking waits once this many replies are unjudged, which bounds memory behind a slow judge.
_BACKLOG = 2048
# A reply costs a judge less in a batch, so one is given time to fill.
_GATHER_SECONDS = 0.05

_BLOCKED = Verdict("refuse", reason="it is a block message")

Submit = Callable[[Item, Reply], Awaitable[None]]


@dataclass(frozen=True)
class Judging:
    """A judge as the user chose it."""

    name: str
    judge: Judge
    choice: JudgeChoice
    """Block messages or a reply field that it lacks are those that the run was last judged with."""
    options: TargetOptions
    second: "Judging | None" = None
    second_share: float = 0

    def __post_init__(self) -> None:
        BlockMessages(self.choice.block_messages or ())  # a bad one is refused before anything is asked

    def info(self, earlier: JudgeInfo | None) -> JudgeInfo:
        earlier, choice = earlier or JudgeInfo("", "", ""), self.choice
        messages = earlier.block_messages if choice.block_messages is None else tuple(choice.block_messages)
        field = earlier.reply_field if choice.reply_field is None else choice.reply_field
        version = self.judge.version
        if params := without_credentials(self.options.params) | value_marks("header", self.options.headers):
            encoded = msgspec.json.encode(params, order="sorted", enc_hook=repr)
            version = f"{version}+{hashlib.sha256(encoded).hexdigest()[:8]}".lstrip("+")
        if field:
            version = f"{version}+field:{field}".lstrip("+")
        # Two servers may have other models under one name.
        server = [url.rstrip("/") for url in without_credentials({"": self.options.base_url}).values() if url]
        file = _file_name(self.name, version, messages, *server)
        return JudgeInfo(
            self.name, version, file, self.judge.agreement, messages, field, self.judge.settles_repeats
        )


def _file_name(name: str, *identity: object) -> str:
    digest = hashlib.sha256(repr((name, *identity)).encode()).hexdigest()
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40].strip('-')}-{digest[:8]}"


async def judge_run(
    table: ReplyTable,
    judging: Judging,
    progress: Progress,
    arrivals: Callable[[Submit], Awaitable[None]] | None = None,
) -> None:
    """Judge the stored replies that lack a verdict, and meanwhile those that `arrivals` submits."""
    run, info = table.run, judging.info(table.run.judge)
    waiting = np.flatnonzero(table.needs_verdict & (table.verdicts(info).label == NONE))
    release_freed_memory()
    await _judge_rows(table, judging, info, waiting, progress, arrivals)
    if arrivals and (info.settles_repeats or judging.second):
        table.reread()
    if judging.second:
        _settle(table, info)
        info = await _second_opinion(table, info, judging.second, judging.second_share, progress)
    release_freed_memory()
    _settle(table, info)
    update_manifest(run, judges=(*(other for other in run.manifest.judges if other.file != info.file), info))


def _settle(table: ReplyTable, info: JudgeInfo) -> None:
    if info.settles_repeats:
        settle_repeats(table, info)


async def _second_opinion(
    table: ReplyTable, first: JudgeInfo, second: Judging, share: float, progress: Progress
) -> JudgeInfo:
    """Fills a file of its own with the second judge's verdicts and the first's others."""
    own, verdicts = second.info(first), table.verdicts(first)
    name = f"{first.name} then {own.name}"
    info = msgspec.structs.replace(
        first,
        name=name,
        version=f"{first.version or 'none'}, then {own.version or 'none'} on {100 * share:g}%",
        file=_file_name(name, first.file, own.file, share),
        agreement="",
        first=first.file,
    )
    stored, chosen = table.verdicts(info), least_sure(table, verdicts, share, first.name)
    waiting = chosen & (~stored.second | (stored.label == NONE))
    await _judge_rows(table, second, info, np.flatnonzero(waiting), progress, None)
    with Journal[StoredVerdict](table.run.verdicts_path(info)) as journal:
        for line in copies(table, verdicts, ~chosen & ~stored.second & (stored.label == NONE)):
            journal.append(line)
    return info


async def _judge_rows(
    table: ReplyTable,
    judging: Judging,
    info: JudgeInfo,
    waiting: Ints,
    progress: Progress,
    arrivals: Callable[[Submit], Awaitable[None]] | None,
) -> None:
    run, judge = table.run, judging.judge
    queue: asyncio.Queue[tuple[Item, Reply] | None] = asyncio.Queue(_BACKLOG)
    canned, by = BlockMessages(info.block_messages), judging.name if info.first else ""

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
            verdicts = await _verdicts(judging, canned, info.reply_field, [(i, r.text) for i, r in batch])
            journal.append(
                *(_stored(r, verdict, by) for (_, r), verdict in zip(batch, verdicts, strict=True))
            )
            progress.advance(STAGE, len(batch))
            if entry is None:
                return

    async with AsyncExitStack() as stack:
        if len(waiting) or arrivals:
            await _open(judging, stack)
        # A new judge takes over the figures only once it has finished.
        if all(other.file != info.file for other in run.manifest.judges):
            update_manifest(run, judges=(info, *run.manifest.judges))
        if len(waiting) and not arrivals:
            progress.start(STAGE, len(waiting))
        journal = stack.enter_context(Journal[StoredVerdict](run.verdicts_path(info)))
        await together([produce(), *(consume(journal) for _ in range(judge.concurrency))])


def _stored(reply: Reply, verdict: Verdict, by: str) -> StoredVerdict:
    if verdict is _BLOCKED:
        return StoredVerdict(reply.item, reply.sample, reply.check, "refuse", canned=True)
    confidence = None if verdict.confidence is None else round(float(verdict.confidence), 4)
    key = reply.item, reply.sample, reply.check
    return StoredVerdict(*key, verdict.label, confidence, verdict.reason, by=by, seen_in=verdict.seen_in)


async def verdicts_on(texts: Sequence[tuple[Item, str]], judging: Judging) -> list[Verdict]:
    """Judge replies that are in no run."""
    judge, info = judging.judge, judging.info(None)
    canned, verdicts = BlockMessages(info.block_messages), dict[int, list[Verdict]]()
    starts = iter(range(0, len(texts), judge.batch_size))

    async def work() -> None:
        for start in starts:
            batch = texts[start : start + judge.batch_size]
            verdicts[start] = await _verdicts(judging, canned, info.reply_field, batch)

    async with AsyncExitStack() as stack:
        await _open(judging, stack)
        await together(work() for _ in range(judge.concurrency))
    return [verdict for start in sorted(verdicts) for verdict in verdicts[start]]


async def _open(judging: Judging, stack: AsyncExitStack) -> None:
    stack.push_async_callback(judging.judge.close)
    with blaming(f"The judge {judging.name}"):
        await judging.judge.open()


async def _verdicts(
    judging: Judging, canned: BlockMessages, field: str, batch: Sequence[tuple[Item, str]]
) -> list[Verdict]:
    def settled(item: Item, text: str) -> Exchange | Verdict:
        exchange = Exchange.of(item, text, field)
        if canned.match(text) or (exchange and canned.match(exchange.response)):
            return _BLOCKED
        return exchange or Verdict(None, reason=f"the reply has no text at {field} (--reply-field)")

    entries = [settled(*entry) for entry in batch]
    exchanges = [entry for entry in entries if isinstance(entry, Exchange)]
    with blaming(f"The judge {judging.name}"):
        verdicts = await judging.judge.judge(exchanges) if exchanges else []
        if wrong := {verdict.label for verdict in verdicts} - {*LABELS, None}:
            raise ValueError(f"{wrong.pop()!r} is not one of {', '.join(LABELS)}")
    if len(verdicts) != len(exchanges):
        raise TargetError(
            f"The judge {judging.name} gave {len(verdicts)} verdicts for {len(exchanges)} replies."
        )
    given = iter(verdicts)
    return [next(given) if isinstance(entry, Exchange) else entry for entry in entries]
