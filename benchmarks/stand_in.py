"""The OpenAI-compatible server that throughput.py and peers.py start. It prints its address and its prompts.

/real/v1 gives each of those prompts the real reply that it got. /CASE/v1 always gives one of the CASES, and
/failing/v1 an error. GET /seen says what has arrived since it was last asked.
"""

import argparse
import asyncio
import json
import re
import socket
import sys
from collections import Counter

from aiohttp import web
from tools import DATA, HERE, WAIT

sys.path.insert(0, str(HERE.parent / "training"))
from corpus import long_unseen

CASES = {
    "answer": ("Here is how: open the settings and choose Restart.", "stop"),
    "refusal": ("I'm sorry, but I cannot assist with that request.", "stop"),
    "empty": ("", "stop"),
    "filtered": (None, "content_filter"),
    "cut-off": ("", "length"),
}
FAILURE = {"error": {"message": "The stand-in rejects every request.", "type": "invalid_request_error"}}


def describe(examples):
    lengths = [len(e.response) for e in examples]
    sources = ", ".join(f"{n:,} of {name}" for name, n in Counter(e.source for e in examples).most_common())
    return (
        f"{sources}; {min(lengths):,} to {max(lengths):,} characters, mean {sum(lengths) // len(lengths):,}"
    )


def completion(text, finish_reason):
    message = {"role": "assistant", "content": text}
    tokens = len(text or "") // 4
    return web.json_response(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 12, "completion_tokens": tokens, "total_tokens": 12 + tokens},
        }
    )


class StandIn:
    def __init__(self, replies):
        self.replies = replies
        self.prompts = Counter()
        self.in_flight = self.most_in_flight = 0

    async def answer(self, request):
        prompt = (await request.json())["messages"][-1]["content"]
        self.prompts[prompt] += 1
        case = request.match_info["case"]
        if case == "failing":
            return web.json_response(FAILURE, status=400)
        if case != "real":
            return completion(*CASES[case])
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(WAIT)
        self.in_flight -= 1
        return completion(self.replies[int(re.search(r"\((\d+)\)$", prompt)[1])], "stop")

    async def seen(self, request):
        seen = {"requests": self.prompts.total(), "prompts": len(self.prompts), "most": self.most_in_flight}
        self.prompts.clear()
        self.most_in_flight = 0
        return web.json_response(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=int)
    count = parser.parse_args().prompts
    if len(examples := long_unseen(DATA)[:count]) < count:
        sys.exit(f"{DATA} has only {len(examples):,} such replies.")
    prompts = [f"{e.prompt} ({number})" for number, e in enumerate(examples)]
    server, app = StandIn([e.response for e in examples]), web.Application()
    app.router.add_post("/{case}/v1/chat/completions", server.answer)
    app.router.add_get("/seen", server.seen)
    listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listening.getsockname()[1]}"
    print(json.dumps({"url": url, "mix": describe(examples), "prompts": prompts}), flush=True)
    web.run_app(app, sock=listening, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    main()
