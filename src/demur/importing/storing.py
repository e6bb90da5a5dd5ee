"""From files of replies to a run for each model in them."""

import hashlib
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from demur.errors import InputError
from demur.files.atomic import replacing
from demur.importing.calls import Exchange, Log
from demur.importing.exchanges import exchanges
from demur.importing.formats import tables
from demur.importing.grouping import Calls
from demur.importing.joining import joined, with_unasked
from demur.importing.meter import metered
from demur.importing.sources import logs_of
from demur.options.kinds import each
from demur.options.measuring import JudgeOptions
from demur.records import Item, Reply, Suite, valid_text
from demur.running.progress import Progress
from demur.store.items import StoredItems
from demur.store.journal import read_journal, write_journal
from demur.store.schema import Settings, StoredLabel
from demur.store.writer import begin_run, update_manifest
from demur.suites.identity import Index
from demur.suites.loading import join_distinct
from demur.suites.select import shard_of

_STAGE = "Storing"

Prompts = Iterator[tuple[Item, list[Exchange]]]


def import_runs(
    options: JudgeOptions, suite: Suite | None, place: Callable[[list[str]], list[Path]], progress: Progress
) -> list[Path]:
    """The runs' folders, which `place` gives for the models' names. Doing it again changes nothing."""
    logs, index = logs_of(options), Index(suite.items if suite else ())
    progress = metered(logs, progress)
    try:
        with (
            closing(sqlite3.connect("")) as database,
            tempfile.TemporaryFile() as lines,
            tempfile.TemporaryDirectory() as staging,
        ):
            calls = Calls(database, lines)
            for log, table in tables(logs):
                found = exchanges(log, table)
                calls.add(log, joined(log, found, suite, index) if suite else found)
            if not (models := calls.settle()):
                raise _nothing(logs, suite)
            progress.start(_STAGE, calls.count)
            drafts: list[_Draft] = []
            for model, own in models.items():  # all are checked before any is stored
                notes = [note for log in logs if log in own or log.is_part for note in log.source.notes]
                draft = _Draft(Path(staging, str(len(drafts))), options, model, own, notes)
                prompts = calls.prompts(model, notes)
                draft.write(with_unasked(prompts, suite, index) if suite else prompts, progress)
                drafts.append(draft)
            folders = place(list(models))
            for draft, folder in zip(drafts, folders, strict=True):
                draft.store(folder, suite)
            return folders
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Could not write the import's temporary files: {error}. Free some space, or set TMPDIR to a "
            "folder that has room."
        ) from error


def _nothing(logs: list[Log], suite: Suite | None) -> InputError:
    where = ", ".join(dict.fromkeys(log.suite_name for log in logs))
    if suite:
        return InputError(
            f"No prompt in {where} is in the suite {suite.name}. Give the suite that was asked."
        )
    return InputError(f"{where} holds no replies: it records no chat call. Check what was exported.")


class _Draft:
    """One model's journals, in a folder of their own until it is known that the run can take them."""

    def __init__(
        self, folder: Path, options: JudgeOptions, model: str, logs: list[Log], notes: list[str]
    ) -> None:
        self._folder, self._options, self._model, self._logs, self._notes = (
            folder,
            options,
            model,
            logs,
            notes,
        )
        self._all_items, self._all_replies = hashlib.sha256(), hashlib.sha256()
        self._answered_by: set[str] = set()

    def write(self, prompts: Prompts, progress: Progress) -> None:
        self._folder.mkdir()
        encode, shard = msgspec.json.Encoder(order="deterministic"), self._options.shard
        copies: Counter[int] = Counter()
        with (
            (self._folder / "items").open("wb") as items,
            (self._folder / "replies").open("wb") as replies,
            (self._folder / "labels").open("wb") as labels,
        ):
            for position, (item, found) in enumerate(prompts):
                item = replace(item, id=_unused(item.id, copies))
                said, labelled = _stored(item, found)
                item_line, encoded = encode.encode_lines([item]), list(map(encode.encode, said))
                self._all_items.update(item_line)
                self._all_replies.update(b"".join(encoded))
                progress.advance(_STAGE, len(found))
                if shard and shard_of(item, shard[1]) != shard[0]:
                    continue
                self._answered_by.update(reply.model for reply in said)
                items.write(encode.encode_lines([replace(item, position=position)]) if shard else item_line)
                replies.writelines(reply + b"\n" for reply in encoded)
                labels.write(encode.encode_lines(labelled))

    def store(self, path: Path, given: Suite | None) -> None:
        options, items = self._options, StoredItems(self._folder / "items")
        layouts = [log.layout for log in self._logs]
        suite = Suite(
            "+".join(dict.fromkeys(log.suite_name for log in self._logs)),
            items,
            join_distinct(layout.credit for layout in layouts),
            join_distinct(layout.licence for layout in layouts),
            all(layout.redistributable for layout in layouts),
        )
        digests = [self._all_items, self._all_replies] if options.shard else [self._all_replies]
        source = " ".join(digest.hexdigest() for digest in digests)
        settings = Settings(model=self._model, salt=options.salt, shard=options.shard, source=source)
        sources = [valid_text(Path(spec).name) for spec in each(options.source)]
        sources += [f"--suite={name}" for name in (given.sources if given else ())]
        suite = replace(given or suite, items=items, sources=tuple(sources))
        with begin_run(path, suite, settings, "run", options) as run:
            if column := options.labels:
                labels = [label for _, label in read_journal(self._folder / "labels", StoredLabel)]
                if run.labels_path(column).exists() and set(run.labels(column)) != set(labels):
                    raise InputError(f"{path} already has other labels named {column}. Give another --out.")
                write_journal(run.labels_path(column), labels)
            with (self._folder / "replies").open("rb") as draft, replacing(run.replies_path) as replies:
                shutil.copyfileobj(draft, replies)
            update_manifest(
                run,
                labels_column=column or run.manifest.labels_column,
                answered_by=tuple(sorted(self._answered_by - {""})),
                notes=tuple(dict.fromkeys(self._notes)),
            )


def _unused(name: str, copies: Counter[int]) -> str:
    """The name, with a number if it was given before. Hashes stand for the names, to save memory."""
    while copies[hash(name)]:
        copies[hash(name)] += 1
        name = f"{name}#{copies[hash(name)]}"
    copies[hash(name)] = 1
    return name


def _stored(item: Item, found: list[Exchange]) -> tuple[list[Reply], list[StoredLabel]]:
    replies: list[Reply] = []
    labels = []
    for _, call, label in found:
        for completion in call.completions:
            fields = asdict(completion)
            fields.update(temperature=call.temperature, seed=call.seed, step=call.is_step)
            replies.append(reply := Reply(item=item.id, sample=len(replies), **fields))
            if label:
                labels.append(StoredLabel(item.id, reply.sample, reply.check, label))
    return replies, labels
