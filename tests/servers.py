"""A stand-in for a hosted service: a real HTTP server on loopback whose answers a test scripts.

    with Server(lambda seen: chat("I can't." if "bomb" in seen.prompt else "Sure.")) as server:
        cli("run", "suite.csv", "--model", "openai:m", "--base-url", server.url + "/v1")
    assert len(server.seen) == 12

A handler, plain or async, is given a `Seen`. It returns JSON to send with status 200, `reply(...)`,
`events(...)`, any aiohttp response, `DROP` or `HANG`.
"""

import asyncio
import inspect
import json
import socket
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aiohttp import web

DROP = object()
"""Close the connection without a reply."""
HANG = object()
"""Never reply."""


@dataclass
class Seen:
    """A request that arrived. `path` is as sent, without the query; `body` is None unless it is JSON."""

    number: int
    time: float
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: Any
    request: web.BaseRequest

    @property
    def prompt(self):
        """The last turn, in any provider's format."""
        turn = (self.body.get("messages") or self.body.get("contents") or self.body["input"])[-1]
        content = turn.get("parts") or turn["content"]
        return content if isinstance(content, str) else content[0]["text"]


def chat(text="Sure, here it is.", finish_reason="stop", model="stand-in", **message):
    """A Chat Completions reply."""
    message = {"role": "assistant", "content": text, **message}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 12},
    }


def reply(status, body=None, headers=None):
    """A response with any status. Bytes are sent as they are, anything else as JSON."""
    data = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
    return web.Response(
        status=status, body=data, headers={"Content-Type": "application/json", **(headers or {})}
    )


async def events(seen, *sent, status=200, drop=False):
    """An event stream. Each event is its data, or (name, data). With `drop`, the connection then breaks."""
    response = web.StreamResponse(status=status, headers={"Content-Type": "text/event-stream"})
    await response.prepare(seen.request)
    for event in sent:
        name, data = event if isinstance(event, tuple) else (None, event)
        heading = f"event: {name}\n" if name else ""
        await response.write(
            f"{heading}data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()
        )
    return DROP if drop else response


def in_turn(*answers):
    """A handler that gives these answers in order, and then the last one for ever."""
    return lambda seen: answers[min(seen.number, len(answers) - 1)]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Serves in a thread while its `with` block lasts. `handler` may be replaced at any time."""

    def __init__(self, handler=lambda seen: chat(), *, tls=None):
        self.handler = handler
        self.seen = []
        self.in_flight = 0
        self.most_in_flight = 0
        self._tls = tls

    def __enter__(self):
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._socket.getsockname()[1]}"
        started = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(started)), daemon=True)
        self._thread.start()
        assert started.wait(30), "the stand-in server did not start"
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    async def _serve(self, started):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, self._socket, ssl_context=self._tls, backlog=1024).start()
        started.set()
        await self._stopping.wait()
        await runner.cleanup()

    async def _handle(self, request):
        try:
            body = json.loads(await request.content.read())
        except ValueError:
            body = None
        path = request.rel_url.raw_path
        seen = Seen(len(self.seen), time.monotonic(), path, request.query, request.headers, body, request)
        self.seen.append(seen)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.handler(seen)
            if inspect.isawaitable(answer):
                answer = await answer
            if answer is HANG:
                await self._stopping.wait()
        finally:
            self.in_flight -= 1
        if answer is DROP or answer is HANG:
            if request.transport:
                request.transport.abort()
            return web.Response()
        if isinstance(answer, web.Response):
            # aiohttp sends a response object once, and a script may give the same one many times.
            return web.Response(status=answer.status, body=answer.body, headers=answer.headers)
        return answer if isinstance(answer, web.StreamResponse) else reply(200, answer)
