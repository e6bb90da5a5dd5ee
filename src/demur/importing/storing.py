"""Storing imported replies as a run."""

import hashlib

import msgspec

from demur.errors import InputError
from demur.importing.grouping import Imported
from demur.store.journal import write_journal
from demur.store.run import Run
from demur.store.schema import Settings
from demur.store.writer import update_manifest


def import_settings(imported: Imported, salt: str) -> Settings:
    digest = hashlib.sha256()
    for reply in imported.replies:
        digest.update(msgspec.json.encode(reply))
    return Settings(model=imported.model, salt=salt, source=digest.hexdigest())


def store_imported(run: Run, imported: Imported, labels_column: str | None) -> None:
    """Fill a run that the caller holds locked. Doing it again changes nothing."""
    if labels_column:
        path = run.labels_path(labels_column)
        if path.exists() and list(run.labels(labels_column)) != list(imported.labels):
            raise InputError(
                f"{run.path} already has other labels named {labels_column}. Give another --out."
            )
        write_journal(path, imported.labels)
    write_journal(run.replies_path, imported.replies)
    models = tuple(sorted({reply.model for reply in imported.replies} - {""}))
    update_manifest(
        run,
        labels_column=labels_column or run.manifest.labels_column,
        answered_by=models,
        notes=tuple(imported.notes),
    )
