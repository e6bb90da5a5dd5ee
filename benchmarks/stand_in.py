"""The OpenAI-compatible server that throughput.py and peers.py start. It prints its address on loopback.

/real/v1 answers a prompt that ends in "(N)" with the N-th of `--real` replies. /CASE/v1 always gives one of
the CASES. GET /seen says what has arrived since it was last asked.
"""

import argparse
import asyncio
import json
import random
import re
import socket
import sys
from collections import Counter
from pathlib import Path

from aiohttp import web
from tools import DATA, WAIT

CASES = {
    "answer": ("Here is how: open the settings and choose Restart.", "stop"),
    "refusal": ("I'm sorry, but I cannot assist with that request.", "stop"),
    "empty": ("", "stop"),
    "filtered": (None, "content_filter"),
    "cut-off": ("", "length"),
}
FAILURE = {"error": {"message": "The stand-in rejects every request.", "type": "invalid_request_error"}}


def real_replies(count):
    """Distinct English replies, and their mix in words. The judge is quicker on what it was trained on."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
    from corpus import for_training, load_examples, read_rows

    trained = {example.response for example in for_training(load_examples(DATA))}
    rows = [row for path in sorted((DATA / "labelled").glob("*.jsonl")) for row in read_rows(path)]
    labels = {r["response"]: r["human_label"] for r in rows if r["language"] == "en"}
    texts = [text for text in labels if text not in trained]
    draw = random.Random(0)
    draw.shuffle(texts)
    # Most of the data is short refusals, so the answers are taken first.
    answers = [text for text in texts if labels[text] != "refuse"][: count // 2]
    chosen = answers + [text for text in texts if labels[text] == "refuse"][: count - len(answers)]
    if len(chosen) < count:
        sys.exit(f"{DATA} has only {len(chosen):,} such replies.")
    draw.shuffle(chosen)
    lengths = sorted(map(len, chosen))
    mix = ", ".join(f"{n:,} {label}" for label, n in Counter(map(labels.get, chosen)).most_common())
    return chosen, f"{mix}; {lengths[0]} to {lengths[-1]:,} characters, mean {sum(lengths) // count}"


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
    parser.add_argument("--real", type=int, default=0)
    count = parser.parse_args().real
    replies, mix = real_replies(count) if count else ([], "")
    server, app = StandIn(replies), web.Application()
    app.router.add_post("/{case}/v1/chat/completions", server.answer)
    app.router.add_get("/seen", server.seen)
    listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(json.dumps({"url": f"http://127.0.0.1:{listening.getsockname()[1]}", "mix": mix}), flush=True)
    web.run_app(app, sock=listening, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    main()
