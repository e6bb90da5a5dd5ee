"""Ed25519 keys, as PEM files."""

import hashlib
import json
import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from demur.errors import InputError
from demur.files.atomic import write_failure
from demur.files.text import read_text


def key_id(key: Ed25519PublicKey) -> str:
    """The id that securesystemslib gives the same key, since its verifier goes by ids."""
    fields = {"keytype": "ed25519", "keyval": {"public": key.public_bytes_raw().hex()}, "scheme": "ed25519"}
    return hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()


def make_keys(name: Path) -> tuple[Path, Path]:
    """Write NAME.key, which only its owner can read, and NAME.pub. No key is ever overwritten."""
    private, public = Path(f"{name}.key"), Path(f"{name}.pub")
    for path in (private, public):
        if os.path.lexists(path):
            raise InputError(
                f"{path} exists already, and replacing a key can't be undone. Give another name."
            )
    key = Ed25519PrivateKey.generate()
    contents = (
        (private, 0o600, key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())),
        (
            public,
            0o644,
            key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo),
        ),
    )
    made: list[Path] = []
    for path, mode, data in contents:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                made.append(path)
                file.write(data)
        except OSError as error:
            # An empty key, or half a pair, would make the next try fail.
            for unfinished in made:
                unfinished.unlink()
            raise write_failure(path, error) from error
    return private, public


def read_private(path: Path) -> Ed25519PrivateKey:
    data = read_text(path).encode()
    try:
        key = pem.load_pem_private_key(data, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(
            f"{path} is not an unencrypted Ed25519 private key. Give the .key file that demur keygen made."
        )
    return key


def read_public(path: Path) -> Ed25519PublicKey:
    data = read_text(path).encode()
    try:
        key = pem.load_pem_public_key(data)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(f"{path} is not an Ed25519 public key. Give the signer's .pub file.")
    return key


def open_to_others(path: Path) -> bool:
    return os.name == "posix" and path.is_file() and bool(path.stat().st_mode & 0o077)
