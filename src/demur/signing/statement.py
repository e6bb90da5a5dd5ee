"""What is signed: a run's files, and the figures that they give."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import Struct, field

from demur._version import __version__
from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.records import valid_text
from demur.signing.dsse import seal
from demur.signing.figures import ANALYSIS, figures_of
from demur.signing.keys import key_id
from demur.store.run import MANIFEST
from demur.store.writer import reopen_run

SIGNATURES = "signatures"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:demur:run:v1"


class Subject(Struct, frozen=True):
    name: str
    digest: dict[str, str]


class Predicate(Struct, frozen=True):
    demur: str
    signed: str
    """The signer's own word for the time."""
    sizes: dict[str, int]
    """Each file's length, which tells lines added later from lines changed."""
    judges: dict[str, list[Any]]
    """Each manifest's list of judges, the one part of it that judging again rewrites."""
    figures: dict[str, Any]
    analysis: int = 1
    """The version of the method that gave the figures. Release 0.1.0 recorded none."""


class Statement(Struct, frozen=True, kw_only=True, rename="camel"):
    type: str = field(name="_type", default=STATEMENT_TYPE)
    subject: list[Subject]
    predicate_type: str = PREDICATE_TYPE
    predicate: Predicate


def files_of(folder: Path) -> dict[str, Path]:
    """A run's files by relative name, through links, as a report would read them.

    Signatures are left out, and so is what is hidden, such as locks and .git, unless it may be a journal.
    """

    def within(inner: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        for path in sorted(inner.iterdir()):
            hidden = path.name.startswith(".")
            if path.is_file() and (not hidden or path.suffix == ".jsonl"):
                yield path
            elif path.is_dir() and not hidden and path.name != SIGNATURES:
                real = path.resolve()
                if not any(parent.is_relative_to(real) for parent in above):  # a link back up has no end
                    yield from within(path, (*above, real))

    return {path.relative_to(folder).as_posix(): path for path in within(folder, (folder.resolve(),))}


def sha256(path: Path, length: int) -> str:
    """Of the file's first `length` bytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while length > 0 and (block := file.read(min(length, 1 << 20))):
            digest.update(block)
            length -= len(block)
    return digest.hexdigest()


def _judges(manifest: Path) -> list[Any]:
    """Empty for another program's file of that name."""
    try:
        return list(msgspec.json.decode(manifest.read_bytes(), type=dict[str, Any]).get("judges", []))
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
        return []


def _require_signable(folder: Path, files: dict[str, Path]) -> None:
    for name in files:
        if name != valid_text(name):
            raise InputError(f"The name of {valid_text(name)} in {folder} is not UTF-8. Rename the file.")


def sign_run(folder: Path, key: Ed25519PrivateKey) -> Path:
    """Each key has its own envelope, which signing again replaces."""
    with reopen_run(folder):
        files = files_of(folder)
        sizes = {name: path.stat().st_size for name, path in files.items()}
        _require_signable(folder, files)
        statement = Statement(
            subject=[Subject(name, {"sha256": sha256(path, sizes[name])}) for name, path in files.items()],
            predicate=Predicate(
                demur=__version__,
                signed=datetime.now(UTC).isoformat(timespec="seconds"),
                sizes=sizes,
                judges={name: _judges(path) for name, path in files.items() if path.name == MANIFEST},
                figures=figures_of(folder),
                analysis=ANALYSIS,
            ),
        )
        # People who label don't take the folder's lock.
        if {name: path.stat().st_size for name, path in files_of(folder).items()} != sizes:
            raise InputError(
                f"{folder} changed while it was being signed. Stop the labelling, and sign again."
            )
        path = folder / SIGNATURES / f"{key_id(key.public_key())[:16]}.dsse.json"
        write_whole(path, seal(msgspec.json.encode(statement), key))
    return path
