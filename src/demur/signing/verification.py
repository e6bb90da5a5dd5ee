"""Checking a signed run: the signature, each file, and each figure."""

import hashlib
import os
import re
import shutil
import tempfile
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from msgspec import Struct

from demur.errors import InputError
from demur.records import Figures, valid_text
from demur.signing.dsse import unseal
from demur.signing.figures import ANALYSIS, Change, changes, figures_of
from demur.signing.keys import key_id
from demur.signing.statement import (
    PREDICATE_TYPE,
    SIGNATURES,
    STATEMENT_TYPE,
    Predicate,
    Statement,
    files_of,
    sha256,
)
from demur.store.branches import BRANCHES, PROBES
from demur.store.journal import read_journal
from demur.store.run import MANIFEST, Run
from demur.store.schema import StoredLabel, StoredVerdict
from demur.store.traits import TRAITS, StoredTraits
from demur.store.writer import manifest_bytes
from demur.words import clip

_FAILED, _CANNOT_TELL = 1, 3


class Difference(Struct, frozen=True):
    figure: str
    """Its key in the JSON report, such as `over_refusal.low`."""
    signed: Any
    now: Any


class Verification(Struct, Figures):
    run: str
    key_id: str
    verified: bool = False
    """The record is good, and the folder still gives its counts."""
    exit_code: int = _FAILED
    signed: str | None = None
    analysis: int | None = None
    """The version of the method that gave the signed figures."""
    files: int = 0
    problems: list[str] = []
    """Exactly what differs from the signed record."""
    not_covered: list[str] = []
    """What was added since. The signature says nothing about it."""
    recomputed: list[Difference] = []
    """What today's method gives differently from the signed files. It fails nothing."""
    superseded: list[Difference] = []
    """The signed counts that later additions have changed."""
    figures: dict[str, Any] | None = None
    """The signed figures, once the signed files are found to give them."""
    present: dict[str, Any] | None = None
    """The folder's figures now, where some were recomputed or superseded."""


class _Kind(Struct, rename="camel"):
    type: str = msgspec.field(name="_type")
    predicate_type: str


def verify_run(folder: Path, key: Ed25519PublicKey) -> Verification:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give the run's folder.")
    result = Verification(str(folder), key_id(key))
    envelopes = sorted(path for path in (folder / SIGNATURES).glob("*.json") if path.is_file())
    signed = [_statement(path, body) for path in envelopes if (body := unseal(path.read_bytes(), key))]
    if not signed:
        changed = "No signature is by this key: the run was signed with another, or its envelope was changed."
        result.problems.append(
            changed if envelopes else f"The run is not signed: there is nothing in {SIGNATURES}/."
        )
        return result
    statement = max(signed, key=lambda statement: statement.predicate.signed)
    predicate = statement.predicate
    result.signed, result.analysis, result.files = (
        predicate.signed,
        predicate.analysis,
        len(statement.subject),
    )
    with tempfile.TemporaryDirectory() as scratch:
        _restore(folder, statement, Path(scratch), result)
        try:
            today = figures_of(Path(scratch))
        except InputError as error:
            result.problems.append(
                f"The figures can't be recomputed: {str(error).replace(scratch, str(folder))}"
            )
            return result
    _compare(predicate, today, result)
    if result.problems:
        return result
    # An earlier demur may have signed, among the settings, a key that today's hides.
    result.figures = {**predicate.figures, "run": today["run"]}
    present = _after_additions(folder, today, result)
    result.present = present if result.recomputed or result.superseded else None
    result.verified = present is not None and not result.superseded
    result.exit_code = 0 if result.verified else _CANNOT_TELL
    return result


def _compare(predicate: Predicate, today: dict[str, Any], result: Verification) -> None:
    """Hold a record to every figure if today's method made it, and otherwise to its counts."""
    for change in changes(predicate.figures, today):
        if predicate.analysis == ANALYSIS or change.is_count:
            was, found = (clip(msgspec.json.encode(v).decode(), 80) for v in (change.before, change.after))
            result.problems.append(
                f"The figure {change.name} was signed as {was}, and the files give {found}."
            )
        else:
            signed = "[hidden]" if change.key[0] == "run" else change.before
            result.recomputed.append(Difference(change.name, signed, change.after))


def _after_additions(folder: Path, signed: dict[str, Any], result: Verification) -> dict[str, Any] | None:
    """The folder's figures with what was added, or None if that made it unreadable."""
    try:
        present = figures_of(folder)
    except InputError as error:
        result.not_covered.append(f"With what was added, the folder gives no figures: {error}")
        return None
    result.superseded = [
        Difference(change.name, change.before, change.after)
        for change in changes(signed, present)
        if change.is_count or _is_corrected_rate(change)
    ]
    return present


def _is_corrected_rate(change: Change) -> bool:
    """No count, since it rests on a method; but later labels can overturn a signed one."""
    return change.key[:2] == ("labels", "corrected") and change.key[-1] == "value"


def _statement(path: Path, body: bytes) -> Statement:
    try:
        kind = msgspec.json.decode(body, type=_Kind)
        if (kind.type, kind.predicate_type) != (STATEMENT_TYPE, PREDICATE_TYPE):
            raise InputError(
                f"{path} is a record of type {kind.predicate_type}, and this demur reads {PREDICATE_TYPE}. "
                "If a newer demur signed it, upgrade to verify it."
            )
        return msgspec.json.decode(body, type=Statement)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is signed by this key, but is not a record of a run ({error}).") from error


def _restore(folder: Path, statement: Statement, scratch: Path, result: Verification) -> None:
    """Check each file, and lay out in `scratch` the run as it stood when it was signed."""
    # Only names that are found in the folder are opened, so a statement can't point outside it.
    present = files_of(folder)
    # Manifests come first, since they say what a journal is.
    for subject in sorted(statement.subject, key=lambda subject: not subject.name.endswith(MANIFEST)):
        name, digest = subject.name, subject.digest.get("sha256")
        path = present.pop(name, None)
        if path is None:
            result.problems.append(f"{name} was removed.")
            continue
        size, signed_size = path.stat().st_size, statement.predicate.sizes.get(name, 0)
        (copy := scratch / name).parent.mkdir(parents=True, exist_ok=True)
        if path.name == MANIFEST and (
            earlier := _before_judging(path, statement.predicate.judges.get(name), digest)
        ):
            copy.write_bytes(earlier)
            result.not_covered.append(f"{name}: the run was judged again.")
            continue
        shutil.copyfile(path, copy)
        if sha256(copy, size) == digest:
            continue
        if sha256(copy, signed_size) == digest and (added := _added_lines(copy, signed_size)):
            os.truncate(copy, signed_size)
            result.not_covered.append(f"{name}: {added:,} added since signing.")
        else:
            result.problems.append(
                f"{name} was changed: its SHA-256 is {sha256(copy, size)}, and {digest} was signed."
            )
    new = dict.fromkeys(re.sub(f"^({BRANCHES}/{re.escape(PROBES)}).*", r"\1*", name) for name in present)
    result.not_covered += [f"{valid_text(name)} was added since signing." for name in new]


def _before_judging(path: Path, judges: list[Any] | None, digest: str | None) -> bytes | None:
    """The signed manifest, if all that has happened to it is that judges were added or chosen anew."""
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    now = manifest.get("judges")
    if (
        judges is None
        or not isinstance(now, list)
        or now == judges
        or any(judge not in now for judge in judges)
    ):
        return None
    earlier = manifest_bytes({**manifest, "judges": judges})
    return earlier if hashlib.sha256(earlier).hexdigest() == digest else None


def _added_lines(path: Path, signed_size: int) -> int:
    """How many labels, verdicts or traits follow the signed part; 0 if what follows is anything else."""
    if path.parent.name not in ("labels", "verdicts", TRAITS):
        return 0
    with path.open("rb") as file:
        file.seek(signed_size)
        tail = file.read().splitlines()
    kind: Any = {"labels": StoredLabel, TRAITS: StoredTraits}.get(path.parent.name, StoredVerdict)
    try:
        added = {(line.item, line.sample) for line in (msgspec.json.decode(text, type=kind) for text in tail)}
        if kind is StoredTraits:
            noted = takewhile(lambda entry: entry[0] < signed_size, read_journal(path, StoredTraits))
            return 0 if any((line.item, line.sample) in added for _, line in noted) else len(tail)
        # A judge only ever fills gaps, so a line that overrules a signed verdict is an edit.
        signed = takewhile(lambda entry: entry[0] < signed_size, read_journal(path, StoredVerdict))
        is_final = kind is StoredVerdict or _is_imported(path)
        if is_final and any(v.label and (v.item, v.sample) in added for _, v in signed):
            return 0
    except (msgspec.DecodeError, ValueError, InputError):
        return 0
    return len(tail)


def _is_imported(labels: Path) -> bool:
    """Whether these are the labels that came with the replies, and stand for their verdicts."""
    run = Run(labels.parent.parent)
    return run.manifest.labels_column is not None and labels == run.labels_path(run.manifest.labels_column)
