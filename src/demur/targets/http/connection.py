"""One POST over aiohttp: bounded in time and size, and never sent on to another host."""

import json
import re
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple
from urllib.parse import SplitResult

import aiohttp
import msgspec
from sseclient import SSEClient
from yarl import URL

from demur.errors import InputError
from demur.targets.http.failures import Failure
from demur.targets.http.network import basic_auth, find_proxy, tls_context, without_user
from demur.targets.http.streams import Event, Events
from demur.targets.secrets import Secrets

MAX_BYTES = 8 * 2**20
# A stream spends a few hundred bytes on each token.
MAX_STREAM_BYTES = 4 * MAX_BYTES
CONNECT_TIMEOUT = 4.0
_REDIRECTS = 3
_EVENT = re.compile(rb"\s*(?::[^\n]*\n\s*)*+(?:data: ?\{|event: ?[\w.]+\r?\ndata:)")


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any
    """Decoded JSON, a stream's `Events`, or else the text."""
    is_json: bool


class Connection:
    """A pool of connections to one URL. Whatever goes wrong on the way is raised as a Failure."""

    def __init__(
        self, url: SplitResult, headers: Mapping[str, str], timeout: float, secrets: Secrets
    ) -> None:
        for name, value in headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise InputError("A header's name has a space or another character that HTTP forbids.")
            if not value.isprintable():
                raise InputError(
                    f"The key or value for the header {name} has a line break or the like in it."
                )
        try:
            self._url = URL(without_user(url).geturl())
        except ValueError:
            raise InputError("The base URL has a character that a host name can't have.") from None
        self._timeout = timeout
        # Not given to the session, which would also send them to a proxy, in the clear, to open a tunnel.
        self._route: dict[str, Any] = {"headers": {"accept-encoding": "gzip", **headers}}
        self._via = ""
        if proxy := find_proxy(url):
            self._route["proxy"] = without_user(proxy).geturl()
            self._via = f" through the proxy {without_user(proxy).netloc}"
            if login := basic_auth(proxy, secrets):
                # Only a tunnel has headers of its own; a plain request is itself addressed to the proxy.
                where = "proxy_headers" if url.scheme == "https" else "headers"
                self._route.setdefault(where, {})["proxy-authorization"] = login
        secure = url.scheme == "https" or (proxy and proxy.scheme == "https")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls_context() if secure else True),
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_TIMEOUT),
            # A cookie could tie the samples into one conversation.
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def close(self) -> None:
        await self._session.close()

    async def post(self, data: bytes) -> Response:
        url = self._url
        try:
            for _ in range(_REDIRECTS):
                async with self._session.post(
                    url, data=data, allow_redirects=False, **self._route
                ) as response:
                    if not 300 <= response.status < 400:
                        return Response(response.status, response.headers, *await _read(response))
                    url = _redirect(url, response)
            raise Failure("stop", "it redirects in a loop", advice="Check the URL.")
        except aiohttp.ClientSSLError as error:
            advice = "Check http or https; for a private authority, set SSL_CERT_FILE to its certificate."
            raise Failure("stop", f"TLS failed: {error}", advice=advice) from None
        except aiohttp.ClientHttpProxyError as error:
            raise Failure("unreachable", f"no connection{self._via}: HTTP {error.status}") from None
        except aiohttp.ClientConnectorError as error:
            raise Failure("unreachable", f"no connection{self._via}: {_cause(error.os_error)}") from None
        except aiohttp.ConnectionTimeoutError:
            raise Failure("unreachable", f"no connection{self._via} in {CONNECT_TIMEOUT:g} s") from None
        except TimeoutError:
            raise Failure("timeout", f"no reply within {self._timeout:g} s (--timeout)") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            # These errors quote the bytes at which they stopped, and that may be part of a key.
            raise Failure("retry", f"the connection broke ({type(error).__name__})") from None


def _cause(error: OSError) -> str:
    return "refused" if isinstance(error, ConnectionRefusedError) else error.strerror or str(error)


def _redirect(url: URL, response: aiohttp.ClientResponse) -> URL:
    try:
        to = url.join(URL(response.headers.get("location", "")))
    except ValueError:
        raise Failure(
            "stop", f"HTTP {response.status} to a broken address", advice="Check the URL."
        ) from None
    if response.status in (307, 308) and (to.scheme, to.host, to.port) == (url.scheme, url.host, url.port):
        return to.with_user(None)
    advice = "Keys are not sent on. If you trust that address, give it as the URL."
    raise Failure("stop", f"HTTP {response.status} redirects to {to}", advice=advice)


async def _read(response: aiohttp.ClientResponse) -> tuple[Any, bool]:
    body, streamed = bytearray(), response.content_type == "text/event-stream"
    most = MAX_STREAM_BYTES if streamed else MAX_BYTES
    # A stream's own events say whether it is whole.
    with suppress(aiohttp.ClientPayloadError) if streamed else nullcontext():
        async for piece in response.content.iter_any():
            body += piece
            if len(body) > most:
                raise Failure("rejected", f"the reply is larger than {most // 2**20} MiB")
    decoded, is_json = _decode(body)
    if is_json or not (streamed or _EVENT.match(body)):
        return decoded, is_json
    events = SSEClient(iter([bytes(body)])).events()
    return Events(Event(event.event, _decode(event.data.encode())[0], event.data) for event in events), True


def _decode(body: bytes | bytearray) -> tuple[Any, bool]:
    try:
        return msgspec.json.decode(body), True
    except (ValueError, RecursionError, msgspec.DecodeError):
        # Slower, but takes what servers do send: NaN, half a surrogate pair, a character cut at the limit.
        text = body.decode("utf-8-sig", "replace")
    try:
        return json.loads(text, strict=False), True
    except (ValueError, RecursionError):
        return text, False
