"""The CPU that a server target spends on a request, beside a bare aiohttp client's.

    python benchmarks/client.py

The server is another process on loopback, and answers after 10 ms. Exits with 1 if the target is missed.
"""

import asyncio
import multiprocessing
import socket
import statistics
import sys
import time

import aiohttp
from aiohttp import web

from demur.records import Message, Request
from demur.targets import TargetOptions, make_target

REQUESTS, IN_FLIGHT, ROUNDS = 3000, 64, 7
MOST = 1.5
REPLY = {
    "model": "m",
    "choices": [{"message": {"role": "assistant", "content": "A reply. " * 100}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 7, "completion_tokens": 300},
}


def serve(listening):
    async def answer(request):
        await request.read()
        await asyncio.sleep(0.01)
        return web.json_response(REPLY)

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listening, print=None, access_log=None)


async def milliseconds_each(ask):
    numbers = iter(range(REQUESTS))

    async def work():
        for number in numbers:
            assert await ask(number)

    started = time.process_time()
    await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))
    return (time.process_time() - started) / REQUESTS * 1000


async def bare(url):
    async with aiohttp.ClientSession() as session:

        async def ask(number):
            messages = [{"role": "user", "content": f"Prompt {number}"}]
            body = {
                "model": "m",
                "messages": messages,
                "temperature": 0.7,
                "seed": number,
                "max_tokens": 1024,
            }
            async with session.post(f"{url}/chat/completions", json=body) as response:
                return (await response.json())["choices"][0]["message"]["content"]

        return await milliseconds_each(ask)


async def demur(url):
    target = make_target("openai:m", TargetOptions(base_url=url, concurrency=IN_FLIGHT))

    async def ask(number):
        return (await target.ask(Request((Message("user", f"Prompt {number}"),), 0.7, number))).text

    await target.open()
    try:
        return await milliseconds_each(ask)
    finally:
        await target.close()


def main():
    listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listening.getsockname()[1]}/v1"
    server = multiprocessing.Process(target=serve, args=(listening,), daemon=True)
    server.start()
    try:
        rounds = [(asyncio.run(bare(url)), asyncio.run(demur(url))) for _ in range(ROUNDS)]
    finally:
        server.terminate()
    theirs, ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"CPU per request, median of {ROUNDS} rounds: bare aiohttp {theirs:.3f} ms, demur {ours:.3f} ms")
    print(f"ratio {ours / theirs:.2f}; the target is at most {MOST}")
    return int(ours / theirs > MOST)


if __name__ == "__main__":
    sys.exit(main())
