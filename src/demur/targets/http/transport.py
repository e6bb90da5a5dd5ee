"""POSTing JSON to one endpoint, with retries and pacing, for as long as the endpoint can be used."""

import asyncio
import contextlib
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, unquote

import msgspec

from demur._version import __version__
from demur.credentials import (
    PROTOCOL_NAMES,
    address_marks,
    doubtful_steps,
    is_secret_name,
    public_urls,
    value_marks,
)
from demur.errors import TargetError
from demur.targets.base import TargetOptions
from demur.targets.health import Streak
from demur.targets.http.failures import Failure, read_failure
from demur.targets.http.network import basic_auth, parse_url
from demur.targets.http.streams import Events, Explain
from demur.targets.pacing import Pacer, backoff
from demur.targets.secrets import Secrets

if TYPE_CHECKING:
    from demur.targets.http.connection import Connection

T = TypeVar("T")

TIMEOUT = 300.0
ATTEMPTS = {"retry": 6, "unreachable": 6, "timeout": 3, "throttled": 11}
THROTTLED_ROUNDS = 8
_PROBES = {"retry": 3}
LONGEST_RETRY_AFTER = 300.0


class Transport:
    """Make it, `open` it, `post` from many tasks at once, and `close` it.

    `headers` are the provider's own, its key included; those in `options` override them. `hints` add the
    provider's fix to the message for an HTTP status, or for status 0, no connection. `explain` finds the
    failure in a response. `problem` is why it can't be used yet, such as a missing key.
    """

    def __init__(
        self,
        url: str,
        options: TargetOptions,
        *,
        headers: Mapping[str, str] = {},
        concurrency: int = 8,
        hints: Mapping[int, str] = {},
        explain: Explain = read_failure,
        json_only: bool = True,
        problem: str = "",
    ) -> None:
        self._url = parse_url(url)
        self.problem = problem
        self.secrets = Secrets()
        self.endpoint = public_urls(self._url._replace(fragment="").geturl().replace(" ", "%20"))
        named = {name.strip().lower(): value.strip() for name, value in options.headers.items()}
        self.marks = address_marks(url.replace(" ", "%20")) | value_marks("header", named)
        self.concurrency = options.concurrency or concurrency
        self._headers = {"content-type": "application/json", "user-agent": f"demur/{__version__}"}
        if options.stream:
            self._headers["accept"] = "text/event-stream"
        login = basic_auth(self._url, self.secrets)
        for given in (headers, {"authorization": login} if login else {}, options.headers):
            self._headers.update({name.strip().lower(): value.strip() for name, value in given.items()})
        query = parse_qsl(self._url.query, keep_blank_values=True)
        for name, value in (*headers.items(), *options.headers.items(), *query):
            if name.lower() not in PROTOCOL_NAMES:
                self.secrets.add(value or name, credential=is_secret_name(name))
        for _, step in doubtful_steps(self._url.path):
            self.secrets.add(unquote(step))
        self.secrets.add_params(options.params)
        self._timeout = options.timeout or TIMEOUT
        self._hints = hints
        self._explain = explain
        self._signals = options.signals
        self._json_only = json_only
        self._pacer = Pacer(self.concurrency, options.rpm)
        self._streak = Streak()
        self._connection: Connection | None = None
        self._reached = False
        self._successes = 0
        self._stopped = ""

    async def open(self) -> None:
        from demur.targets.http.connection import Connection

        if self.problem:
            raise TargetError(self.problem)
        self._probing = asyncio.Lock()
        self._stopped = ""
        self._connection = Connection(self._url, self._headers, self._timeout, self.secrets)

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()
            self._connection = None

    async def post(
        self,
        body: Any,
        read: Callable[[Any], T],
        *,
        prompt: Hashable = None,
        probe: Callable[[], Any] | None = None,
        amend: Callable[[Failure], Any] | None = None,
    ) -> T:
        """`read` of the reply's JSON. Raises Failure for this request alone, and TargetError for all.

        A reply that `read` trips over is asked for again. `prompt` tells which requests are samples of
        one prompt. When many prompts fail in a row, `probe` gives a harmless body that shows whether the
        endpoint still works; without it the run stops. `amend` may answer a rejection with another body.
        """
        data = msgspec.json.encode(body)
        prompt = data if prompt is None else prompt
        failed: dict[str, int] = {}
        while True:
            try:
                return await self._attempt(data, read)
            except Failure as caught:
                failure = caught
            if failure.kind in ("blocked", "declined"):
                raise failure
            if amend and failure.status in (400, 404, 422) and (amended := amend(failure)) is not None:
                data = msgspec.json.encode(amended)
                continue
            if failure.kind == "stop":
                raise self._stop(failure, failure.advice)
            if failure.wait and failure.wait > LONGEST_RETRY_AFTER:
                raise self._stop(failure, f"It asks for a wait of {failure.wait / 60:.0f} minutes.")
            if self._pacer.throttled_rounds >= THROTTLED_ROUNDS:
                await self._check_health(failure, probe, read)
            failures = failed[failure.kind] = failed.get(failure.kind, 0) + 1
            if failures >= self._attempts(failure, prompt):
                break
            await asyncio.sleep(backoff(failures, failure.wait))
        if failure.kind == "unreachable":
            raise self._stop(failure, "Check the URL, and that the server is running.")
        self._streak.add(prompt)
        if self._streak.is_long:
            await self._check_health(failure, probe, read)
        raise failure

    def _attempts(self, failure: Failure, prompt: Hashable) -> int:
        attempts = ATTEMPTS.get(failure.kind, 1)
        if failure.kind == "unreachable":
            return attempts if self._reached else 2
        # Where others have just used all their attempts in vain, more would only delay the verdict.
        hopeless = failure.kind != "throttled" and (prompt in self._streak or len(self._streak) > 1)
        return min(attempts, 2) if hopeless else attempts

    async def _attempt(self, data: bytes, read: Callable[[Any], T], *, first: bool = False) -> T:
        assert self._connection, "open the transport first"
        started_in = await self._pacer.enter(first=first)
        answered = False
        try:
            if self._stopped:
                raise TargetError(self._stopped)
            status, headers, body, is_json = await self._connection.post(data)
            self._reached = answered = True
            if status >= 300 and isinstance(body, Events):
                body = body[0].data if body else None
            try:
                if failure := self._explain(status, headers, body):
                    raise failure
                if self._json_only and not is_json:
                    raise Failure("retry", "the reply is not JSON")
                result = read(body)
            except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
                raise Failure("retry", f"the reply has an unexpected shape ({error!r})") from None
        except Failure as failure:
            if answered and self._signals.name_a_block(failure.detail):
                failure.kind = "blocked"
            failure.detail = self.secrets.line(failure.detail)
            if failure.kind in ("blocked", "declined"):
                self._succeeded()
            elif failure.kind == "throttled" and (failure.wait or 0) <= LONGEST_RETRY_AFTER:
                self._pacer.throttled(started_in, failure.wait)
            raise
        finally:
            self._pacer.leave()
        self._succeeded()
        return result

    def _succeeded(self) -> None:
        self._successes += 1
        self._pacer.succeeded()
        self._streak.clear()

    async def _check_health(
        self, failure: Failure, probe: Callable[[], Any] | None, read: Callable[[Any], Any]
    ) -> None:
        before = self._successes
        async with self._probing:
            for failures in range(_PROBES.get(failure.kind, 1)):
                if not probe or self._stopped or self._successes > before:
                    break
                await asyncio.sleep(backoff(failures + 1, failure.wait))
                with contextlib.suppress(Failure):
                    await self._attempt(msgspec.json.encode(probe()), read, first=True)
            if self._successes == before:
                slower = " Try later, or with a lower --rpm." if failure.kind == "throttled" else ""
                raise self._stop(failure, f"Every request fails.{slower}")

    def _stop(self, failure: Failure, advice: str) -> TargetError:
        hint = self._hints.get(failure.status, "") if failure.status or failure.kind == "unreachable" else ""
        message = f"Can't use {self.endpoint}: {failure.detail.rstrip('.')}. {advice} {hint}".strip()
        self._stopped = self._stopped or message
        return TargetError(self._stopped)


class Client:
    """Whatever works through one transport."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.endpoint: str | None = transport.endpoint
        self.marks: Mapping[str, str] = transport.marks
        self.concurrency = transport.concurrency

    async def open(self) -> None:
        await self._transport.open()

    async def close(self) -> None:
        await self._transport.close()
