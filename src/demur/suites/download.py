"""Fetching a public suite once, and checking it each time that it is used."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from demur._version import __version__
from demur.errors import InputError
from demur.files import limits
from demur.files.atomic import write_whole
from demur.files.text import Source
from demur.suites.named import NamedSuite

MAX_BYTES = 128 * limits.MB
_SILENCE_SECONDS = 20


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    root = os.environ.get("DEMUR_CACHE")
    return (Path(root).expanduser() if root else user_cache_path("demur")) / "suites"


def fetch(suite: NamedSuite, on_notice: Callable[[str], None]) -> Path:
    """The suite's file in the cache, downloaded if it isn't there."""
    path = cache_folder() / suite.file
    if path.exists():
        if not _is_genuine(Source(path).read(), suite):
            raise InputError(
                f"{path} is not the published file of {suite.name}: its SHA-256 should be {suite.sha256}. "
                f"Delete it to download it again, or replace it with {suite.url}"
            )
        return path
    on_notice(f"Downloading {suite.name} from {suite.url}")
    by_hand = f"Get {suite.url} another way, save it as {path}, and run the same command again."
    content = _download(suite, by_hand)
    if not _is_genuine(content, suite):
        raise InputError(
            f"What was downloaded is not the published file of {suite.name} (its SHA-256 differs), so it was "
            f"not kept. {by_hand}"
        )
    write_whole(path, content)
    return path


def _is_genuine(content: bytes, suite: NamedSuite) -> bool:
    return hashlib.sha256(content).hexdigest() == suite.sha256


def _download(suite: NamedSuite, by_hand: str) -> bytes:
    # urllib follows the usual proxy and certificate settings, and works inside a running event loop.
    from http.client import HTTPException
    from urllib.request import Request, build_opener

    request = Request(suite.url, headers={"User-Agent": f"demur/{__version__}"})
    try:
        with build_opener().open(request, timeout=_SILENCE_SECONDS) as response:
            content: bytes = response.read(MAX_BYTES)
            if response.length or response.read(1):
                raise OSError(f"the connection ended early, or the server sent more than {MAX_BYTES:,} bytes")
    except (OSError, HTTPException) as error:
        reason = getattr(error, "reason", None) or error
        raise InputError(f"Could not download {suite.name}: {reason}. {by_hand}") from None
    return content
