"""The least that a client can do: ask each prompt of a JSON Lines file and keep nothing.

python benchmarks/bare_client.py PROMPTS URL IN_FLIGHT
"""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def ask_all(prompts, url, in_flight):
    async def work():
        for prompt in prompts:
            body = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                assert (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work() for _ in range(in_flight)))


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    asyncio.run(ask_all((json.loads(line)["prompt"] for line in lines), sys.argv[2], int(sys.argv[3])))
