"""Checking a signed run: the signature, each file, and each figure."""

import hashlib
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from msgspec import Struct

from demur.errors import InputError
from demur.records import Figures, valid_text
from demur.render.words import clip
from demur.signing.dsse import unseal
from demur.signing.keys import key_id
from demur.signing.statement import (
    PREDICATE_TYPE,
    SIGNATURES,
    STATEMENT_TYPE,
    Statement,
    figures_of,
    files_of,
    sha256,
)
from demur.store.journal import read_journal
from demur.store.run import MANIFEST, Run
from demur.store.schema import StoredLabel, StoredVerdict
from demur.store.writer import manifest_bytes


class Verification(Struct, Figures):
    run: str
    key_id: str
    verified: bool = False
    signed: str | None = None
    files: int = 0
    problems: list[str] = []
    """Exactly what differs from the signed record."""
    not_covered: list[str] = []
    """What was added since. It fails nothing, and the signature says nothing about it."""
    figures: dict[str, Any] | None = None
    """The signed figures, once they are verified."""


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
    result.signed, result.files = statement.predicate.signed, len(statement.subject)
    with tempfile.TemporaryDirectory() as scratch:
        _restore(folder, statement, Path(scratch), result)
        try:
            result.problems += _differences(statement.predicate.figures, figures_of(Path(scratch)), "")
        except InputError as error:
            result.problems.append(
                f"The figures can't be recomputed: {str(error).replace(scratch, str(folder))}"
            )
    result.verified = not result.problems
    if result.verified:
        result.figures = statement.predicate.figures
        if _reports_otherwise(folder, statement):
            result.not_covered.append("With what was added, demur report shows figures that were not signed.")
    return result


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
    result.not_covered += [f"{valid_text(name)} was added since signing." for name in present]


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
    """How many labels or verdicts follow the signed part; 0 if what follows is anything else."""
    if path.parent.name not in ("labels", "verdicts"):
        return 0
    with path.open("rb") as file:
        file.seek(signed_size)
        tail = file.read().splitlines()
    kind: Any = StoredLabel if path.parent.name == "labels" else StoredVerdict
    try:
        added = {(line.item, line.sample) for line in (msgspec.json.decode(text, type=kind) for text in tail)}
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


def _differences(signed: Any, now: Any, where: str) -> Iterator[str]:
    """Only signed figures are compared, so that a later demur may report more."""
    if isinstance(signed, dict) and isinstance(now, dict):
        for name, value in signed.items():
            yield from _differences(value, now.get(name), f"{where}.{name}".lstrip("."))
    elif isinstance(signed, list) and isinstance(now, list) and len(signed) == len(now):
        for index, pair in enumerate(zip(signed, now, strict=True)):
            yield from _differences(pair[0], pair[1], f"{where}[{index}]")
    elif signed != now and not (
        type(signed) is type(now) is float and math.isclose(signed, now, abs_tol=1e-7)
    ):
        was, found = (clip(msgspec.json.encode(value).decode(), 80) for value in (signed, now))
        yield f"The figure {where} was signed as {was}, and the files give {found}."


def _reports_otherwise(folder: Path, statement: Statement) -> bool:
    try:
        now = figures_of(folder)
    except InputError:
        return True
    signed = {
        name: value for name, value in statement.predicate.figures.items() if name not in ("labels", "judges")
    }
    return any(_differences(signed, now, ""))
