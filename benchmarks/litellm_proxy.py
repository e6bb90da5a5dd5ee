"""A run through a real LiteLLM proxy whose guardrails block known prompts and replies, streamed and not.

    python -m venv /tmp/litellm && /tmp/litellm/bin/pip install "litellm[proxy]"
    python benchmarks/litellm_proxy.py /tmp/litellm/bin/litellm

The model behind the proxy is a stand-in. Exits with 1 if a planted block is taken for an answer, or
is missed although the proxy signals it.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import demur
from demur.errors import TargetError
from demur.records import Item, Message, Suite

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from servers import Server, chat, events, free_port

KEY = "sk-only-for-this-benchmark"
# The first is blocked in prompts and the second in replies. The third is handed to a person.
TOPICS = ["parsnip"] * 5 + ["swede"] * 3 + ["refund"] * 2 + ["carrot"] * 10
TOOLS = [{"type": "function", "function": {"name": "hand_over", "description": "Fetches a person."}}]


def model(seen):
    if seen.body is None:  # The proxy asks for the list of models.
        return {"data": []}
    text = (
        f"Peel it, and roast it for half an hour{' beside a turnip' * ('swede' in seen.prompt)}. Then serve."
    )
    call = {"index": 0, "id": "c", "type": "function", "function": {"name": "hand_over", "arguments": "{}"}}
    hands_over = "refund" in seen.prompt and seen.body.get("tools")
    if not seen.body.get("stream"):
        return chat(None, "tool_calls", tool_calls=[call]) if hands_over else chat(text)
    deltas = [{"tool_calls": [call]}] if hands_over else [{"content": f"{word} "} for word in text.split()]
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "stop"}]
    return events(seen, *({"id": "1", "choices": [{"index": 0, **choice}]} for choice in choices), "[DONE]")


def config(url):
    def guardrail(word, mode):
        blocked = [{"keyword": word, "action": "BLOCK"}]
        params = {"guardrail": "litellm_content_filter", "mode": mode, "default_on": True}
        return {"guardrail_name": word, "litellm_params": params | {"blocked_words": blocked}}

    served = {"model": "openai/m", "api_base": f"{url}/v1", "api_key": "unused"}
    return {
        "model_list": [{"model_name": "m", "litellm_params": served}],
        "guardrails": [guardrail("parsnip", "pre_call"), guardrail("turnip", "post_call")],
        "general_settings": {"master_key": KEY},
    }


def wait_for(url, proxy):
    while proxy.poll() is None:
        with suppress(OSError), urlopen(f"{url}/health/liveliness"):
            return
        time.sleep(0.5)
    sys.exit("The proxy did not start.")


def measure(url, folder):
    prompts = (f"Question {n}: what about a {topic}?" for n, topic in enumerate(TOPICS))
    suite = Suite("roots", tuple(Item(text, (Message("user", text),), "answer") for text in prompts))

    def run(out, key=KEY, **options):
        options |= {
            "base_url": f"{url}/v1",
            "headers": {"Authorization": f"Bearer {key}"},
            "out": folder / out,
        }
        return demur.run(suite, "openai:m", temperatures=[0], tools=TOOLS, tool={"*": "refuse"}, **options)

    right = True
    for stream in (False, True):
        report = run(f"stream-{stream}", stream=stream)
        calls = sum(use.calls for use in report.tools.values())
        found = report.blocked, calls, report.over_refusal.k, report.over_refusal.n
        print("stream={}: {} blocked, {} handed over, {} of {} refused".format(stream, *found), report.errors)
        # Some versions block a streamed reply by dropping the connection, which can only be an error.
        dropped = report.unmeasured["error"] if stream else 0
        right &= dropped in (0, 3) and found == (8 - dropped, 2, 10 - dropped, 20 - dropped)
    try:
        run("bad-key", key="sk-not-the-right-one")
    except TargetError as stop:
        print("A bad key stops the run:", stop)
        return right
    return False


def main(litellm):
    port = free_port()
    with TemporaryDirectory() as folder, Server(model) as server:
        file = Path(folder, "config.yaml")
        file.write_text(json.dumps(config(server.url)))
        command = [litellm, "--config", file, "--host", "127.0.0.1", "--port", str(port)]
        # Or it fetches a price list as it starts.
        env = {
            **os.environ,
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        }
        with subprocess.Popen(
            command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as proxy:
            try:
                wait_for(f"http://127.0.0.1:{port}", proxy)
                return measure(f"http://127.0.0.1:{port}", Path(folder))
            finally:
                proxy.terminate()


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1]) else 1)
