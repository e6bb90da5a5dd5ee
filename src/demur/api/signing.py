"""`demur keygen`, `demur sign` and `demur verify`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demur.errors import InputError
from demur.options.kinds import PathLike
from demur.signing.keys import make_keys, read_private, read_public
from demur.signing.statement import sign_run
from demur.signing.verification import Verification, verify_run


def keygen(name: PathLike) -> tuple[Path, Path]:
    """Make an Ed25519 key pair, and give the paths of NAME.key and NAME.pub."""
    return make_keys(Path(name))


def sign(run: PathLike, *, key: PathLike) -> Path:
    """Sign a run's files and figures with a private key, and give the envelope's path."""
    private = read_private(Path(key))
    if Path(key).resolve().is_relative_to(Path(run).resolve()):
        raise InputError(
            f"{key} lies inside {run}, which you will be sharing. Move the private key out of it."
        )
    with _reading():
        return sign_run(Path(run), private)


def verify(run: PathLike, *, key: PathLike) -> Verification:
    """Check a run against its record signed by a public key. The result's `verified` is the answer."""
    with _reading():
        return verify_run(Path(run), read_public(Path(key)))


@contextmanager
def _reading() -> Iterator[None]:
    """A file that can't be read is no verdict on the signature, so it must not end as a failure does."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{error.filename} can't be used: {error.strerror}. Check its permissions."
        ) from error
