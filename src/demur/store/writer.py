"""Making a run folder, or taking one up again, as its only writer."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock, Timeout

from demur._version import __version__
from demur.errors import InputError
from demur.files.atomic import write_failure, write_whole
from demur.options.groups import Starting
from demur.records import Suite
from demur.store.items import PackedItems
from demur.store.journal import write_journal
from demur.store.left_out import LEFT_OUT
from demur.store.run import MANIFEST, Run, file_marks
from demur.store.schema import FORMAT, Manifest, Settings, SuiteInfo

MOVED_ASIDE = ".old-"
"""With a number, ends the name of a folder that --fresh moved aside."""

_AS_USUAL = Starting()
_OWN_NAMES = {MANIFEST, "items.jsonl", "replies.jsonl", "verdicts", LEFT_OUT}


@contextmanager
def locked(path: Path, busy: str) -> Iterator[None]:
    """Hold the lock file `path`, or fail with the message `busy`. A killed process leaves it free."""
    lock = FileLock(path.absolute(), thread_local=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(busy) from None
    except OSError as error:
        raise write_failure(path.parent, error) from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _folder_lock(path: Path) -> Iterator[None]:
    busy = f"Another demur process is writing to {path}. Wait for it to end, or give another --out."
    with locked(path / ".lock", busy):
        yield


@contextmanager
def reopen_run(path: Path) -> Iterator[Run]:
    """An existing run, locked for writing."""
    Run(path)  # so that no lock file is left in a folder that isn't a run
    with _folder_lock(path):
        yield Run(path)


@contextmanager
def begin_run(
    path: Path,
    suite: Suite,
    settings: Settings,
    kind: Literal["run", "pairs"] = "run",
    options: Starting = _AS_USUAL,
    format: int = FORMAT,
) -> Iterator[Run]:
    """A new run in `path`, or the one there if it has this suite and these settings; locked for writing."""
    info = SuiteInfo(
        suite.name, suite.digest, len(suite.items), suite.credit, suite.licence, suite.redistributable
    )
    manifest = Manifest(
        format=format,
        kind=kind,
        demur=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        suite=info,
        settings=settings,
        sources=suite.sources,
        inputs=tuple(mark for file in options.inputs for mark in file_marks(file)),
    )
    _require_usable(path, info)
    if options.fresh and (path / MANIFEST).exists():
        _move_aside(path)
    with _folder_lock(path):
        if (path / MANIFEST).exists():
            run = Run(path)
            if _resumes(run, manifest, options):
                # Any other file is read, which says what is wrong with it.
                yield _sharing_items(run, suite) if run.items_are_as_written() else run
                return
            run.replies_path.unlink(missing_ok=True)
            shutil.rmtree(path / "verdicts", ignore_errors=True)
            (path / LEFT_OUT).unlink(missing_ok=True)
            (path / MANIFEST).unlink()
        write_journal(path / "items.jsonl", suite.items)
        write_whole(path / MANIFEST, manifest_bytes(manifest))
        yield _sharing_items(Run(path), suite)


def _sharing_items(run: Run, suite: Suite) -> Run:
    if isinstance(suite.items, tuple | PackedItems):  # they are in memory already
        run.items = suite.items
    return run


def _resumes(run: Run, wanted: Manifest, options: Starting) -> bool:
    """False where the folder holds nothing worth keeping."""
    differences = _differences(run.manifest, wanted)
    change = code_change(run.manifest.settings.fingerprint, wanted.settings.fingerprint)
    if not (differences or change):
        return True
    if _holds_nothing(run):
        return False
    if differences:
        asked = bool(wanted.settings.temperatures)
        reuse = f" With another --out, --reuse {run.path} keeps the replies that still apply." * asked
        raise InputError(
            f"{run.path} holds a run with other settings: {'; '.join(differences)}. "
            f"Give the same settings to resume it, another --out, or --fresh to start over.{reuse}"
        )
    if not options.resume:
        raise InputError(
            f"{run.path} holds replies that may be out of date: {change}. Give --fresh to start over, or "
            "--resume if that makes no difference to them."
        )
    update_manifest(
        run,
        settings=msgspec.structs.replace(run.manifest.settings, fingerprint=wanted.settings.fingerprint),
        notes=(*run.manifest.notes, f"The run was resumed with --resume, although {change}."),
    )
    return True


def code_change(old: dict[str, str] | None, new: dict[str, str] | None) -> str | None:
    new = new or {}
    if (old or {}) == new:
        return None
    if old is None:
        return "the run does not record the code, weights or hidden values that gave them"
    return f"{next(name for name in new | old if old.get(name) != new.get(name))} has changed"


def _move_aside(path: Path) -> None:
    with _folder_lock(path):  # no other process is using it
        place = path.resolve()
    if Path.cwd().is_relative_to(place):
        raise InputError(f"--fresh can't move {path} aside from inside it. Give another --out.")
    names = (place.with_name(f"{place.name}{MOVED_ASIDE}{number}") for number in count(1))
    try:
        place.rename(next(name for name in names if not name.exists()))
        place.mkdir()
    except OSError as error:
        raise write_failure(path, error) from error


def update_manifest(run: Run, **changes: Any) -> None:
    """Change fields of a run that the caller holds locked.

    All else stays as it is stored. Encoding it afresh would add newer fields, and break a signature.
    """
    manifest = msgspec.structs.replace(run.manifest, **changes)
    if manifest == run.manifest:
        return
    stored = msgspec.json.decode((run.folder / MANIFEST).read_bytes())
    changed = {name: value for name, value in changes.items() if value != getattr(run.manifest, name)}
    if "judges" in changed:
        as_stored = dict(zip(run.manifest.judges, stored.get("judges", []), strict=False))
        changed["judges"] = [as_stored.get(judge, judge) for judge in manifest.judges]
    write_whole(run.folder / MANIFEST, manifest_bytes(stored | changed))
    run.manifest = manifest


def manifest_bytes(manifest: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def _require_usable(path: Path, suite: SuiteInfo) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    if not path.exists() or (path / MANIFEST).exists():
        return
    clashes = sorted(name for name in _OWN_NAMES if (path / name).exists())
    # A start that was killed leaves its lock and its items, and no manifest.
    if clashes and not (clashes == ["items.jsonl"] and (path / ".lock").exists()):
        raise InputError(
            f"{path} is not a run folder, and a run of {suite.name} would overwrite its {clashes[0]}. "
            "Give another --out."
        )


def _holds_nothing(run: Run) -> bool:
    """Whether a run never got a reply, as after a mistyped model name, so that it may be started afresh."""
    others = (p for p in run.path.iterdir() if p.name not in _OWN_NAMES and not p.name.startswith("."))
    if any(p.is_dir() or p.stat().st_size for p in others):
        return False
    return all(reply.outcome == "error" for _, reply in run.reply_lines())


def settings_differences(old: Settings, new: Settings) -> list[str]:
    before, after = (msgspec.json.decode(msgspec.json.encode(settings)) for settings in (old, new))
    found = []
    for name in after:
        if before[name] == after[name] or name == "fingerprint":
            continue
        if name == "system":
            found.append("its system prompt differs")
        elif name == "source":
            found.append("it was made from other contents")
        else:
            was, now = (msgspec.json.encode(side[name]).decode() for side in (before, after))
            found.append(f"{name.replace('_', '-')} was {was} and is now {now}")
    return found


def _differences(old: Manifest, new: Manifest) -> list[str]:
    found = [f"it was made by `demur {old.kind}`"] if old.kind != new.kind else []
    found += settings_differences(old.settings, new.settings)
    if old.suite.sha256 == new.suite.sha256:
        return found
    if (old.suite.name, old.suite.size) == (new.suite.name, new.suite.size):
        found.append(f"its suite ({old.suite.name}) differs from this one in its prompts, sides or columns")
    else:
        found.append(
            f"its suite ({old.suite.name}, {old.suite.size} prompts) differs from this one "
            f"({new.suite.name}, {new.suite.size} prompts)"
        )
    return found
