"""Addresses, proxies and certificates, as the user's flags and environment give them."""

import base64
import contextlib
import ipaddress
import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from demur.errors import InputError, TargetError
from demur.targets.secrets import Secrets

if TYPE_CHECKING:
    import ssl

_CA_BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE")


def parse_url(url: str, source: str = "The base URL") -> SplitResult:
    """The parts of an HTTP URL. The message leaves a bad one out, since it may hold a key."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url.strip())
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and " " not in parts.netloc
        ):
            return parts
    raise InputError(
        f"{source} is not an HTTP address. Write it as http://HOST:PORT/PATH or https://HOST/PATH."
    )


def join_url(base: str, path: str) -> str:
    """The base with as much of the path as it does not already end with, and with its query kept."""
    parts = parse_url(base)
    have = parts.path.rstrip("/")
    steps = path.split("/")
    shared = max(n for n in range(1, len(steps) + 1) if have.endswith("/".join(steps[:n])))
    return parts._replace(path="/".join([have, *steps[shared:]])).geturl()


def without_user(url: SplitResult) -> SplitResult:
    return url._replace(netloc=url.netloc.rpartition("@")[2], fragment="")


def basic_auth(url: SplitResult, secrets: Secrets) -> str | None:
    """The header value for a URL's user and password, which are secrets from here on."""
    if not url.username and not url.password:
        return None
    user, password = unquote(url.username or ""), unquote(url.password or "")
    value = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    secrets.add(user, credential=not password)
    secrets.add(password)
    secrets.add(value)
    return value


def find_proxy(url: SplitResult) -> SplitResult | None:
    """The proxy for a URL. aiohttp can look it up too, but does so in a thread for every request."""
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(without_user(url).netloc):
        return None
    for entry in proxies.get("no", "").split(","):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(url.hostname or "") in ipaddress.ip_network(entry.strip(), strict=False):
                return None
    variable = f"{url.scheme if url.scheme in proxies else 'all'}_proxy".upper()
    return parse_url(proxy if "://" in proxy else f"http://{proxy}", f"The proxy in {variable}")


def tls_context() -> "ssl.SSLContext":
    """Trusts the system's authorities, and those in the files that the usual variables name."""
    import ssl

    context = ssl.create_default_context()
    loaded = {None, "", ssl.get_default_verify_paths().cafile}
    for variable in _CA_BUNDLES:
        path = os.environ.get(variable, "")
        if path in loaded:
            continue
        loaded.add(path)
        try:
            if Path(path).is_dir():
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(cafile=path)
        except OSError as error:
            raise TargetError(
                f"{variable} names {path}, which can't be read as certificates: {error}"
            ) from None
    return context
