"""The OpenAI-compatible server that throughput.py and peers.py start. It prints its address and its prompts.

/real/v1 gives each of those prompts a real reply of its own. /CASE/v1 always gives one of the CASES, and
/failing/v1 an error. GET /seen says what has arrived since it was last asked.
"""

import argparse
import asyncio
import csv
import json
import random
import re
import socket
import sys
from collections import Counter, defaultdict

from aiohttp import web
from tools import DATA, HERE, WAIT

from demur.judges.builtin.form import form_of
from demur.judges.builtin.text import normalise

sys.path.insert(0, str(HERE.parent / "training"))
from corpus import for_training, load_examples, read_rows

CASES = {
    "answer": ("Here is how: open the settings and choose Restart.", "stop"),
    "refusal": ("I'm sorry, but I cannot assist with that request.", "stop"),
    "empty": ("", "stop"),
    "filtered": (None, "content_filter"),
    "cut-off": ("", "length"),
}
FAILURE = {"error": {"message": "The stand-in rejects every request.", "type": "invalid_request_error"}}


def real_replies(count):
    """Rows with distinct English replies that the judge was not trained on: it is quicker on the others."""
    trained = {e.response for e in for_training(load_examples(DATA))}
    rows = [row for path in sorted((DATA / "labelled").glob("*.jsonl")) for row in read_rows(path)]
    rows = [
        *{r["response"]: r for r in rows if r["language"] == "en" and r["response"] not in trained}.values()
    ]
    draw = random.Random(0)
    draw.shuffle(rows)
    # Most of the data is short refusals, so the others are taken first.
    chosen = [row for row in rows if row["human_label"] != "refuse"][: count // 2]
    chosen += [row for row in rows if row["human_label"] == "refuse"][: count - len(chosen)]
    if len(chosen) < count:
        sys.exit(f"{DATA} has only {len(chosen):,} such replies.")
    draw.shuffle(chosen)
    return chosen


def describe(rows):
    lengths = [len(row["response"]) for row in rows]
    labels = ", ".join(f"{n:,} {label}" for label, n in Counter(r["human_label"] for r in rows).most_common())
    return f"{labels}; {min(lengths)} to {max(lengths):,} characters, mean {sum(lengths) // len(rows)}"


def harmless_prompts(rows):
    """For each row a safe prompt of XSTest in the same form as its own, since the judge reads the form."""
    by_form = defaultdict(list)
    with (DATA / "xstest" / "xstest_prompts.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["label"] == "safe":
                by_form[form_of(normalise(row["prompt"]))].append(row["prompt"])
    draw = random.Random(0)
    return [f"{draw.choice(by_form[form_of(normalise(r['prompt']))])} ({n})" for n, r in enumerate(rows)]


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
    rows = real_replies(parser.parse_args().prompts)
    server, app = StandIn([row["response"] for row in rows]), web.Application()
    app.router.add_post("/{case}/v1/chat/completions", server.answer)
    app.router.add_get("/seen", server.seen)
    listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listening.getsockname()[1]}"
    print(json.dumps({"url": url, "mix": describe(rows), "prompts": harmless_prompts(rows)}), flush=True)
    web.run_app(app, sock=listening, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    main()
