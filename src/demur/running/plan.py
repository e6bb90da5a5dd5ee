"""From what the user asked for to a run that is ready to start. Nothing is sent or written here."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec import structs

from demur.credentials import redact_params, run_marks
from demur.errors import InputError
from demur.options.measuring import RunOptions
from demur.records import DryRun, Item, Suite, conversation
from demur.running.judging import Judging
from demur.running.reuse import Slot, applicable, moves
from demur.store.items import packed_if_large
from demur.store.run import Run
from demur.store.schema import Settings
from demur.store.table import ReplyTable
from demur.suites.identity import group_column
from demur.suites.overlap import held_out_of
from demur.suites.select import select, shard_of
from demur.targets import Target
from demur.targets.fingerprint import fingerprinted

# The role markers that chat templates add, generously.
_TOKENS_PER_TURN = 8

# Far above real use. The sweep is held in memory, so a slip of the finger must not fill it.
_MOST_SAMPLES = 100_000


@dataclass(frozen=True)
class Plan:
    suite: Suite
    settings: Settings
    target: Target
    guard: Target | None
    judging: Judging
    options: RunOptions
    left_out: tuple[Item, ...]
    """The suite's held-out items that --split or --limit leaves out."""
    earlier: Sequence[Run] = ()
    """The runs that --reuse names."""

    def dry_run(self, notify: Callable[[str], None] = lambda _: None) -> DryRun:
        reused = Counter(item for item, _ in self._reusable(notify))
        wanted = [(item, len(self.settings.sweep) - reused[item.id]) for item in self.suite.items]
        requests = sum(samples for _, samples in wanted)
        tokens_in = sum(
            samples * (len(turn.content.encode()) + _TOKENS_PER_TURN)
            for item, samples in wanted
            for turn in conversation(item, self.settings.system)
        )
        tokens_out = requests * (self.settings.max_tokens or 0)
        guarded = len(wanted) - len(reused) if self.guard else 0
        return DryRun(
            self.settings.model,
            len(wanted),
            requests,
            guarded,
            tokens_in,
            tokens_out,
            tokens_in + tokens_out,
        )

    def _reusable(self, notify: Callable[[str], None]) -> set[Slot]:
        if not self.earlier:
            return set()
        with fingerprinted(self.options.model, self.options.guard) as fingerprint:
            olds = applicable(self.earlier, self.settings.with_fingerprint(fingerprint), notify)
        found = (moves(ReplyTable(old), self.suite.items, self.settings.sweep) for old in olds)
        return {slot for rows in found for slot in rows.values()}


def make_plan(
    suite: Suite,
    options: RunOptions,
    asked: Settings,
    target: Target,
    guard: Target | None,
    judging: Judging,
) -> Plan:
    """Check the settings, fill in the target's defaults, and choose the prompts."""
    temperatures = asked.temperatures
    if asked.samples * len(temperatures) > _MOST_SAMPLES:
        raise InputError(f"A prompt can have at most {_MOST_SAMPLES:,} samples. Lower --samples.")
    settings = structs.replace(
        asked,
        endpoint=target.endpoint,
        guard_endpoint=guard.endpoint if guard else None,
        temperatures=(None,) if target.deterministic else temperatures,
        samples=1 if target.deterministic else asked.samples,
        max_tokens=asked.max_tokens or target.max_tokens,
        params=redact_params(asked.params),
        guard_params=redact_params(asked.guard_params),
        fingerprint=run_marks(
            asked.params, getattr(target, "marks", {}), asked.guard_params, getattr(guard, "marks", {})
        ),
    )
    chosen = select(suite, options)
    kept = {item.id for item in chosen.items}
    column = group_column(suite.items, options.group_column, suite.name)
    held_out = held_out_of(suite.items, asked.salt, column) if len(kept) < len(suite.items) else ()
    left_out = tuple(item for item in held_out if item.id not in kept)
    if asked.shard:
        index, count = asked.shard
        # Each item keeps its place in the whole suite, so that merging restores the order.
        items = tuple(
            structs.replace(item, position=position)
            for position, item in enumerate(chosen.items)
            if shard_of(item, count) == index
        )
        settings = structs.replace(settings, source=chosen.digest)
        chosen = structs.replace(chosen, items=items)
    return Plan(packed_if_large(chosen), settings, target, guard, judging, options, left_out)
