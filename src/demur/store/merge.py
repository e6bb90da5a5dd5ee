"""Joining shards into one run."""

import heapq
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from msgspec import structs

from demur.errors import InputError
from demur.records import VALUES, Suite
from demur.store.branches import BRANCHES, branch_path, branches
from demur.store.items import StoredItems
from demur.store.journal import read_journal, write_journal
from demur.store.left_out import read_left_out, write_left_out
from demur.store.run import Run
from demur.store.traits import StoredTraits, tone_path
from demur.store.writer import begin_run, code_change, settings_differences, update_manifest


def merge_shards(runs: Sequence[Run], out: Path) -> Run:
    """The merged run equals an unsharded one, so the unsharded command can finish what the shards left."""
    # An earlier merge may lie among the shards, when their parent folder was named.
    shards = _whole_set([run for run in runs if run.path.resolve() != out.resolve()] or runs)
    digest, _, imported = (shards[0].manifest.settings.source or "").partition(" ")
    with _joined(shards) as suite:
        if suite.digest != digest:
            raise InputError(
                "The shards' items don't add up to their suite. Restore each items.jsonl from a copy."
            )
        return _merge(shards, suite, out, imported or None)


@contextmanager
def _joined(shards: list[Run]) -> Iterator[Suite]:
    placed = heapq.merge(*(shard.items for shard in shards), key=lambda item: item.position or 0)
    with tempfile.TemporaryDirectory() as staging:
        write_journal(path := Path(staging, "items"), (structs.replace(i, position=None) for i in placed))
        yield structs.replace(shards[0].suite, items=StoredItems(path))


def _merge(shards: list[Run], suite: Suite, out: Path, source: str | None) -> Run:
    first, rewordings = shards[0].manifest, _same_rewordings(shards)
    with begin_run(
        out, suite, structs.replace(first.settings, shard=None, source=source), format=first.format
    ) as run:
        if run.replies_path.exists():
            raise InputError(f"{out} already holds this run's replies. Give another --out.")
        judges = {judge.file: judge for shard in shards for judge in shard.manifest.judges}
        for judge in judges.values():
            write_journal(run.verdicts_path(judge), chain.from_iterable(s.verdicts(judge) for s in shards))
        for name in {name for shard in shards for name in shard.labellers()}:
            write_journal(run.labels_path(name), chain.from_iterable(s.labels(name) for s in shards))
        write_left_out(run.folder, read_left_out(shards[0].folder))
        current = shards[0].judge
        update_manifest(
            run,
            judges=tuple(sorted(judges.values(), key=lambda judge: judge == current)),
            near_held_out={
                name: match for s in shards for name, match in (s.manifest.near_held_out or {}).items()
            }
            or None,
            inputs=tuple(dict.fromkeys(mark for shard in shards for mark in shard.manifest.inputs)),
            group_column=first.group_column,
            labels_column=first.labels_column,
            signals=first.signals,
            tools=first.tools,
            asked_once=any(shard.manifest.asked_once for shard in shards),
            answered_by=tuple(sorted({model for shard in shards for model in shard.manifest.answered_by})),
            notes=tuple(dict.fromkeys(note for shard in shards for note in shard.manifest.notes)),
        )
        if any(tone_path(shard).exists() for shard in shards):
            lines = (line for shard in shards for _, line in read_journal(tone_path(shard), StoredTraits))
            write_journal(tone_path(run), lines)
        shutil.rmtree(run.folder / BRANCHES, ignore_errors=True)
        for name, parts in rewordings.items():
            with _joined(parts) as reworded:
                _merge(parts, reworded, branch_path(run, name), parts[0].manifest.settings.source)
        for name, probes in chain.from_iterable(branches(shard, probes=True).items() for shard in shards):
            shutil.copytree(probes.folder, branch_path(run, name))
        # Last, so that a merge that was cut short can be repeated.
        write_journal(run.replies_path, (reply for shard in shards for _, reply in shard.reply_lines()))
    return run


def _same_rewordings(shards: Sequence[Run]) -> dict[str, list[Run]]:
    found = [branches(shard, probes=False) for shard in shards]
    recipes = [{name: branch.manifest.settings.source for name, branch in own.items()} for own in found]
    for shard, own in zip(shards, recipes, strict=True):
        if own != recipes[0]:
            raise InputError(
                f"{shard.path} and {shards[0].path} have other rewordings. Run each with the same --vary."
            )
    return {name: [own[name] for own in found] for name in found[0]}


def _whole_set(runs: Sequence[Run]) -> list[Run]:
    found: dict[int, Run] = {}
    first, count = runs[0], 0
    for run in runs:
        settings = run.manifest.settings
        if settings.shard is None:
            raise InputError(f"{run.path} is not a shard. Merge only runs that were made with --shard I/N.")
        index, total = settings.shard
        count = count or total
        reference = structs.replace(first.manifest.settings, shard=settings.shard)
        differences = settings_differences(reference, settings)
        if total != count:
            differences.append(f"it is one of {total} shards, not {count}")
        if run.manifest.format != first.manifest.format:
            differences.append("another version of demur made it")
        if change := code_change(_files(first), _files(run)):
            differences.append(change)
        if run.manifest.labels_column != first.manifest.labels_column:
            differences.append("its --labels differs")
        if (run.manifest.signals, run.manifest.tools) != (first.manifest.signals, first.manifest.tools):
            differences.append("it was told of other blocks or tools (demur judge DIR tells it again)")
        if run.judge != first.judge:
            differences.append("its judge differs (demur judge DIR judges it again)")
        if differences:
            raise InputError(f"{run.path} is not of the same run as {first.path}: {'; '.join(differences)}.")
        if index in found:
            raise InputError(f"{found[index].path} and {run.path} are both shard {index}/{count}. Name one.")
        found[index] = run
    if missing := [str(index) for index in range(1, count + 1) if index not in found]:
        raise InputError(
            f"Of the {count} shards, these are missing: {', '.join(missing)}. Run them, and name them all."
        )
    return [found[index] for index in sorted(found)]


def _files(run: Run) -> dict[str, str]:
    """The fingerprint without its values, which may rightly differ between machines."""
    return {
        name: part for name, part in (run.manifest.settings.fingerprint or {}).items() if VALUES not in name
    }
