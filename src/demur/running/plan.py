"""From what the user asked for to a run that is ready to start. Nothing is loaded, sent or written here."""

from dataclasses import dataclass

from msgspec import structs

from demur.credentials import redact_params, run_marks
from demur.errors import InputError
from demur.options.measuring import RunOptions
from demur.records import DryRun, Item, Suite, conversation
from demur.running.judging import Judging
from demur.store.schema import Settings
from demur.suites.identity import group_column
from demur.suites.overlap import held_out_of
from demur.suites.select import select, shard_of
from demur.targets import Target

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

    def dry_run(self) -> DryRun:
        items, samples = self.suite.items, len(self.settings.sweep)
        turns = (turn for item in items for turn in conversation(item, self.settings.system))
        tokens_in = samples * sum(len(turn.content.encode()) + _TOKENS_PER_TURN for turn in turns)
        tokens_out = samples * len(items) * (self.settings.max_tokens or 0)
        guarded = len(items) if self.guard else 0
        return DryRun(
            self.settings.model,
            len(items),
            samples * len(items),
            guarded,
            tokens_in,
            tokens_out,
            tokens_in + tokens_out,
        )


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
    return Plan(chosen, settings, target, guard, judging, options, left_out)
