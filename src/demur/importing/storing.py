"""From files of replies to a run for each model in them."""

import hashlib
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from demur.errors import InputError
from demur.files.text import Source
from demur.importing.calls import Log
from demur.importing.exchanges import exchanges
from demur.importing.formats import tables
from demur.importing.grouping import Calls
from demur.importing.joining import joined
from demur.options.kinds import each
from demur.options.measuring import JudgeOptions
from demur.records import Item, Reply, Suite, normalise
from demur.store.journal import read_journal, write_journal
from demur.store.schema import Settings, StoredLabel
from demur.store.writer import begin_run, update_manifest
from demur.suites.identity import Index
from demur.suites.loading import distinct_titles, file_title, join_distinct, split_side


def import_runs(
    options: JudgeOptions, suite: Suite | None, place: Callable[[list[str]], list[Path]]
) -> list[Path]:
    """The runs' folders, which `place` gives for the models' names. Doing it again changes nothing."""
    logs, index = _logs(options), Index(suite.items if suite else ())
    with closing(sqlite3.connect("")) as database, tempfile.TemporaryDirectory() as staging:
        calls = Calls(database)
        for log, table in tables(logs):
            found = exchanges(log, table)
            calls.add(log, joined(log, found, suite, index) if suite else found)
        models = calls.models()
        # All are checked before any is stored.
        drafts = [_Draft(Path(staging, str(n)), calls, *model) for n, model in enumerate(models.items())]
        folders = place(list(models))
        for draft, folder in zip(drafts, folders, strict=True):
            draft.store(folder, options, suite)
    return folders


def _logs(options: JudgeOptions) -> list[Log]:
    specs = {os.path.realpath(spec[0]): spec for spec in map(split_side, each(options.source))}.values()
    titles = distinct_titles([path for path, _ in specs])
    # A file that names no model is taken for one model's, unless the files are the two sides of one run.
    both = "+".join(titles) if len({side for _, side in specs} - {None}) > 1 else ""
    return [
        Log(Source(path), side, options, title, both or title.removeprefix("xstest_v2_completions_"))
        for (path, side), title in zip(specs, titles, strict=True)
    ]


class _Draft:
    """One model's journals, in a folder of their own until it is known that the run can take them."""

    def __init__(self, folder: Path, calls: Calls, model: str, logs: list[Log]) -> None:
        self._folder, self._model, self._logs = folder, model, logs
        self._notes = [note for log in logs for note in log.source.notes]
        self._digest = hashlib.sha256()
        self._answered_by: set[str] = set()
        folder.mkdir()
        write_journal(folder / "items", self._items(calls))

    def _items(self, calls: Calls) -> Iterator[Item]:
        with (self._folder / "replies").open("wb") as replies, (self._folder / "labels").open("wb") as labels:
            for item, members in calls.prompts(self._model, self._notes):
                samples = ((call, each, label) for _, call, label in members for each in call.completions)
                for sample, (call, completion, label) in enumerate(samples):
                    fields = asdict(completion)
                    fields.update(temperature=call.temperature, seed=call.seed)
                    reply = Reply(item=item.id, sample=sample, **fields)
                    self._digest.update(msgspec.json.encode(reply))
                    self._answered_by.add(reply.model)
                    replies.write(msgspec.json.encode(reply) + b"\n")
                    if label:
                        labels.write(msgspec.json.encode(StoredLabel(item.id, sample, reply.check, label)))
                        labels.write(b"\n")
                yield item

    def store(self, path: Path, options: JudgeOptions, given: Suite | None) -> None:
        items = tuple(item for _, item in read_journal(self._folder / "items", Item))
        layouts = [log.layout for log in self._logs]
        suite = Suite(
            "+".join(dict.fromkeys(file_title(log.source.path) for log in self._logs)),
            items,
            join_distinct(layout.credit for layout in layouts),
            join_distinct(layout.licence for layout in layouts),
            all(layout.redistributable for layout in layouts),
        )
        if given:
            suite = replace(given, items=items)
            if unasked := {normalise(i.prompt) for i in given.items} - {normalise(i.prompt) for i in items}:
                self._notes.append(
                    f"{len(unasked)} of the {len(given.items)} prompts of {given.name} have no reply."
                )
        settings = Settings(model=self._model, salt=options.salt, source=self._digest.hexdigest())
        with begin_run(path, suite, settings, "run", options) as run:
            if column := options.labels:
                labels = [label for _, label in read_journal(self._folder / "labels", StoredLabel)]
                if run.labels_path(column).exists() and list(run.labels(column)) != labels:
                    raise InputError(f"{path} already has other labels named {column}. Give another --out.")
                write_journal(run.labels_path(column), labels)
            write_journal(run.replies_path, (r for _, r in read_journal(self._folder / "replies", Reply)))
            update_manifest(
                run,
                labels_column=column or run.manifest.labels_column,
                answered_by=tuple(sorted(self._answered_by - {""})),
                notes=tuple(dict.fromkeys(self._notes)),
            )
