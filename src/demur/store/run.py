"""Reading a run folder."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec.structs import replace

from demur.credentials import address_marks, public_urls, redact_params, run_marks
from demur.errors import InputError
from demur.files.versioned import read_versioned
from demur.records import Item, Reply, Suite
from demur.signals import Signals
from demur.store.items import MOST_HELD, StoredItems
from demur.store.journal import read_at, read_journal
from demur.store.left_out import LEFT_OUT
from demur.store.schema import FORMAT, JudgeInfo, Manifest, StoredLabel, StoredVerdict

MANIFEST = "manifest.json"


def file_marks(path: Path) -> list[str]:
    """What tells a file again after it was edited, and after it was moved. They give away neither."""
    if not os.path.isfile(path):  # noqa: PTH113 (this never raises)
        return []
    with path.open("rb") as file:
        start = b"%d %b" % (path.stat().st_size, file.read(1 << 20))
    return [hashlib.sha256(part).hexdigest()[:16] for part in (os.fsencode(path.resolve()), start)]


def _migrated(manifest: Manifest) -> Manifest:
    """Format 1 stored some values that may be keys. They are hidden now, as a new run's are."""
    if manifest.format > 1:
        return manifest
    old = manifest.settings
    own, guards = (address_marks(url or "") for url in (old.endpoint, old.guard_endpoint))
    settings = replace(
        old,
        endpoint=old.endpoint and public_urls(old.endpoint),
        guard_endpoint=old.guard_endpoint and public_urls(old.guard_endpoint),
        params=redact_params(old.params),
        guard_params=redact_params(old.guard_params),
    )
    marks = run_marks(old.params, own, old.guard_params, guards)
    return replace(manifest, settings=settings.with_fingerprint(marks))


class Run:
    """A run folder, opened for reading. It may be read while it is being written."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        """As the user gave it."""
        self.folder = self.path.absolute()
        """For opening its files, since a user's function may change the working directory."""
        self.items_path = self.folder / "items.jsonl"
        self.replies_path = self.folder / "replies.jsonl"
        if not os.path.lexists(self.path / MANIFEST):
            why = f"it has no {MANIFEST}" if self.path.exists() else "it does not exist"
            raise InputError(f"{self.path} is not a run folder: {why}. Give the folder that --out named.")
        self.manifest = _migrated(read_versioned(self.path / MANIFEST, Manifest, "run", FORMAT))

    @cached_property
    def items(self) -> Sequence[Item]:
        items: Sequence[Item]
        if self.manifest.suite.size > MOST_HELD:
            items = StoredItems(self.items_path)
        else:
            items = tuple(item for _, item in read_journal(self.items_path, Item))
        if len(items) != self.manifest.suite.size:
            raise InputError(
                f"{self.items_path} has {len(items)} items, and the manifest says "
                f"{self.manifest.suite.size}. Restore it from a copy."
            )
        # The bytes alone may differ, as after a checkout that changed the line ends.
        if not self.items_are_as_written() and Suite("", items).digest != self.manifest.suite.sha256:
            raise InputError(
                f"{self.items_path} was edited after the run. Restore it from a copy, and make the change in "
                "the suite."
            )
        return items

    def items_are_as_written(self) -> bool:
        """Byte for byte."""
        if not self.items_path.is_file():
            return False
        with self.items_path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.manifest.suite.sha256

    @property
    def suite(self) -> Suite:
        info = self.manifest.suite
        return Suite(info.name, self.items, info.credit, info.licence, info.redistributable)

    @property
    def judge(self) -> JudgeInfo | None:
        """The judge whose verdicts give the figures."""
        return self.manifest.judges[-1] if self.manifest.judges else None

    def require_outside(self, out: Path) -> None:
        """Refuse to let an output take the place of a file of the run, or of one that it was made from."""
        target, folder = out.resolve(), self.path.resolve()
        own: tuple[str, ...] = (
            MANIFEST,
            self.items_path.name,
            self.replies_path.name,
            "verdicts",
            "labels",
            "signatures",
        )
        own += ("branches", "traits")
        if any(target.is_relative_to(folder / name) for name in (*own, LEFT_OUT)):
            raise InputError(f"{out} is part of the run {self.path}. Give another --out.")
        if set(file_marks(out)) & set(self.manifest.inputs):
            raise InputError(f"{out} is a file that the run {self.path} was made from. Give another --out.")

    def reply_lines(self) -> Iterator[tuple[int, Reply]]:
        """Every stored line with its offset, failed attempts that were later replaced included."""
        lines, signals = read_journal(self.replies_path, Reply), self.manifest.signals
        return lines if signals == Signals() else ((at, signals.apply(reply)) for at, reply in lines)

    def replies_at(self, offsets: Iterable[int]) -> Iterator[Reply]:
        return map(self.manifest.signals.apply, read_at(self.replies_path, Reply, offsets))

    def verdicts_path(self, judge: JudgeInfo) -> Path:
        return self.folder / "verdicts" / f"{Path(judge.file).name}.jsonl"

    def verdicts(self, judge: JudgeInfo) -> Iterator[StoredVerdict]:
        return (verdict for _, verdict in read_journal(self.verdicts_path(judge), StoredVerdict))

    def labels_path(self, name: str) -> Path:
        return self.folder / "labels" / f"{quote(name, safe='')}.jsonl"

    def labellers(self) -> list[str]:
        return sorted(unquote(path.stem) for path in (self.folder / "labels").glob("*.jsonl"))

    def labels(self, name: str) -> Iterator[StoredLabel]:
        return (label for _, label in read_journal(self.labels_path(name), StoredLabel))
