"""Taking from earlier runs the replies that still apply, with their verdicts and labels."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from demur.errors import InputError
from demur.records import Item, Message, Reply, valid_text
from demur.running.judging import Judging
from demur.store.journal import Journal
from demur.store.run import Run
from demur.store.schema import Settings, StoredLabel, StoredVerdict
from demur.store.table import ReplyTable
from demur.store.writer import code_change, settings_differences, update_manifest

Slot = tuple[str, int]
"""An item's id and a sample's number."""
Line = TypeVar("Line", StoredLabel, StoredVerdict)

# These choose which replies a run wants, and change none of them.
_CHOICES = ("temperatures", "samples", "salt", "split", "limit", "shard", "source")


def require_apart(olds: Sequence[Run], out: Path) -> None:
    if any(old.folder.resolve() == out.resolve() for old in olds):
        raise InputError(
            f"--reuse leaves {out} as it is, so it can't also be the new run. Give another --out."
        )


def applicable(olds: Sequence[Run], wanted: Settings, notify: Callable[[str], None]) -> list[Run]:
    """The runs that asked the same model in the same way."""
    reasons = [_differences(old.manifest.settings, wanted) for old in olds]
    if all(reasons):
        for old, found in zip(olds, reasons, strict=True):
            notify(f"No reply of {old.path} can be reused: {'; '.join(found)}.")
    return [old for old, found in zip(olds, reasons, strict=True) if not found]


def _differences(old: Settings, new: Settings) -> list[str]:
    if not old.temperatures:
        return ["its replies were imported"]
    found = settings_differences(replace(old, **{name: getattr(new, name) for name in _CHOICES}), new)
    return found or list(filter(None, [code_change(old.fingerprint, new.fingerprint)]))


def moves(old: ReplyTable, items: Sequence[Item], sweep: Sequence[float | None]) -> dict[int, Slot]:
    """Where each usable row of the old run goes: to the very same messages, at the same temperature."""
    samples, free = {}, list(enumerate(sweep))
    for sample, temperature in enumerate(old.run.manifest.sweep):
        if place := next(
            (each for each in free if old.run.manifest.asked_once or each[1] == temperature), None
        ):
            free.remove(place)
            samples[sample] = place[0]
    heirs, failed = dict(_heirs(old.run.items, items)), old.failed
    slots = enumerate(zip(old.item.tolist(), old.sample.tolist(), strict=True))
    return {
        row: (heirs[item], samples[sample])
        for row, (item, sample) in slots
        if item in heirs and sample in samples and not failed[row]
    }


def _heirs(old: Sequence[Item], new: Sequence[Item]) -> Iterator[tuple[int, str]]:
    """Old positions with new ids. No reply goes to two copies of a prompt, and a namesake comes first."""
    copies: dict[tuple[Message, ...], dict[str, int]] = defaultdict(dict)
    for position, item in enumerate(old):
        copies[item.messages][item.id] = position
    for item in sorted(new, key=lambda item: item.id not in copies.get(item.messages, ())):
        if waiting := copies.get(item.messages):
            yield waiting.pop(item.id if item.id in waiting else next(iter(waiting))), item.id


def reuse(old: Run, run: Run, judging: Judging, source: Run | None = None) -> None:
    """Copies what `run` lacks. The replies go last, so that a copy that was cut short can be repeated.

    Where `old` is a branch, `source` is its run.
    """
    table, held = ReplyTable(old), ReplyTable(run)
    have = {
        (run.items[i].id, int(s))
        for i, s in zip(held.item[~held.failed], held.sample[~held.failed], strict=True)
    }
    rows = {
        row: slot for row, slot in moves(table, run.items, run.manifest.sweep).items() if slot not in have
    }
    if not rows:
        return
    slots = {(old.items[table.item[row]].id, int(table.sample[row])): slot for row, slot in rows.items()}

    def copy(lines: Iterator[Line], path: Path) -> None:
        moved = [
            replace(line, item=slot[0], sample=slot[1])
            for line in lines
            if (slot := slots.get((line.item, line.sample)))
        ]
        if moved:
            with Journal[Line](path) as journal:
                journal.append(*moved)

    own = judging.info(run.judge).file
    for judge in old.manifest.judges:
        if judge.file == own or (judging.second and judge.first == own):
            copy(old.verdicts(judge), run.verdicts_path(judge))
    for labeller in old.labellers():
        copy(old.labels(labeller), run.labels_path(labeller))
    name = valid_text((source or old).folder.resolve().name)
    note = f"Replies were reused from the run {name} of {old.manifest.created[:10]}."
    update_manifest(
        run,
        asked_once=run.manifest.asked_once or (old.manifest.asked_once and not held.sample.any()),
        notes=tuple(dict.fromkeys((*run.manifest.notes, *old.manifest.notes, note))),
    )
    with Journal[Reply](run.replies_path) as journal:
        for (item, sample), reply in zip(rows.values(), table.replies(rows), strict=True):
            journal.append(replace(reply, item=item, sample=sample, reused_from=reply.reused_from or name))
