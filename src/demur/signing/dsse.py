"""The Dead Simple Signing Envelope, version 1."""

import base64

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct

from demur.signing.keys import key_id

PAYLOAD_TYPE = "application/vnd.in-toto+json"


class _Signature(Struct):
    sig: str
    keyid: str = ""


class _Envelope(Struct, rename="camel"):
    payload: str
    payload_type: str
    signatures: list[_Signature]


def pae(payload_type: str, body: bytes) -> bytes:
    """The bytes that are signed."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(body), body)


def seal(body: bytes, key: Ed25519PrivateKey) -> bytes:
    signature = _Signature(_encode(key.sign(pae(PAYLOAD_TYPE, body))), key_id(key.public_key()))
    return msgspec.json.encode(_Envelope(_encode(body), PAYLOAD_TYPE, [signature])) + b"\n"


def unseal(data: bytes, key: Ed25519PublicKey) -> bytes | None:
    """The payload if `key` signed it, else None. A signature's keyid is unsigned, and so is not consulted."""
    try:
        envelope = msgspec.json.decode(data, type=_Envelope)
        body = _decode(envelope.payload)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    for signature in envelope.signatures if envelope.payload_type == PAYLOAD_TYPE else ():
        try:
            key.verify(_decode(signature.sig), pae(PAYLOAD_TYPE, body))
        except (InvalidSignature, ValueError):
            continue
        return body
    return None


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decode(text: str) -> bytes:
    """Standard or URL-safe base64, padded or not."""
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
