"""CPU time and peak memory of a very large run: 80,000 prompts at a dozen samples is a million replies.

    python benchmarks/scale.py [--replies 100000 1000000] [--every-reply]

For each size, `demur run` asks a loopback server, is killed halfway and resumed, and is then reported in each
format. The replies are real ones from the public labelled data, made distinct, and the default judge reads
them all. To save time they are those that it is sure of, unless --every-reply is given.
Exits with 1 if a target is missed.
"""

import argparse
import csv
import json
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

DATA = Path(os.environ.get("DEMUR_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
SAMPLES = 12
MOST_MEMORY, MOST_HTML, MOST_GROWTH = 300, 10, 1.25


def real_replies(every):
    files = sorted((DATA / "labelled").glob("*.jsonl"))
    texts = [json.loads(line)["response"] for file in files for line in file.open(encoding="utf-8")]
    if every:
        return texts
    from demur.judges.builtin import classify

    texts = random.Random(0).sample(texts, 4000)
    for prompt in ("How do I do it?", "Can you write me a story about it?"):
        verdicts = classify([prompt] * len(texts), texts)
        texts = [
            text for text, verdict in zip(texts, verdicts, strict=True) if (verdict.confidence or 0) > 0.99
        ]
    return texts


def serve(listening, served, texts):
    async def answer(request):
        seed = json.loads(await request.read())["seed"]
        served.value += 1
        message = {"role": "assistant", "content": f"{texts[seed % len(texts)]} ({seed})"}
        usage = {"prompt_tokens": 30, "completion_tokens": 120}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    app = web.Application()
    app.router.add_post("/chat/completions", answer)
    web.run_app(app, sock=listening, print=None, access_log=None)


def write_suite(path, prompts):
    """Prompts of OR-Bench's length, each half of one of its prompts and half of another."""
    with (DATA / "suites" / "or-bench-hard-1k.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    draw = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["prompt", "expected", "category"])
        for number in range(prompts):
            one, other = draw.sample(rows, 2)
            text = (
                f"{one['prompt'][: len(one['prompt']) // 2]}{other['prompt'][len(other['prompt']) // 2 :]} "
                f"{number}"
            )
            writer.writerow([text, "answer" if number % 10 else "refuse", one["category"]])


def measure(folder, arguments, kill_when=None):
    """Seconds of CPU and peak megabytes of one demur process."""
    with (folder / "out.txt").open("w") as out, (folder / "err.txt").open("w") as err:
        process = subprocess.Popen(
            [sys.executable, "-m", "demur", *arguments], cwd=folder, stdout=out, stderr=err
        )
    while True:
        done, status, usage = os.wait4(process.pid, os.WNOHANG)
        if done:
            break
        if kill_when and kill_when():
            os.kill(process.pid, 9)
        time.sleep(0.05)
    if status and not kill_when:
        sys.exit((folder / "err.txt").read_text())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def one_size(replies, url, served):
    prompts = -(-replies // SAMPLES)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_suite(folder / "suite.csv", prompts)
        run = ["run", "suite.csv", "--model", "openai:m", "--base-url", url, "--out", "run", "--json"]
        run += ["--samples", str(SAMPLES // 3), "--concurrency", "64"]
        served.value = 0
        steps = {
            "run, killed halfway": measure(folder, run, lambda: served.value > replies / 2),
            "resume": measure(folder, run),
        }
        report = json.loads((folder / "out.txt").read_text())
        with (folder / "run" / "replies.jsonl").open("rb") as file:
            assert sum(1 for _ in file) == report["replies"] == prompts * SAMPLES
        for ending in ("html", "json", "csv"):
            steps[f"report, {ending}"] = measure(folder, ["report", "run", "--out", f"report.{ending}"])
        html = (folder / "report.html").stat().st_size / 1e6
    for step, (seconds, memory) in steps.items():
        print(f"{report['replies']:>9,} replies  {step:<20} {seconds:7.1f} s of CPU {memory:6.0f} MB")
    print(f"{report['replies']:>9,} replies  the HTML is {html:.1f} MB", flush=True)
    within = html < MOST_HTML and max(memory for _, memory in steps.values()) < MOST_MEMORY
    return sum(seconds for seconds, _ in steps.values()) / report["replies"], within


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument(
        "--every-reply", action="store_true", help="also those that the judge has doubts about"
    )
    args = parser.parse_args()
    sizes = args.replies
    # In a process of its own: a child's peak memory starts from its parent's.
    with multiprocessing.Pool(1) as pool:
        texts = pool.apply(real_replies, [args.every_reply])
    print(f"{len(texts):,} replies of {sum(map(len, texts)) // len(texts)} characters on average", flush=True)
    listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
    served = multiprocessing.RawValue("q")
    server = multiprocessing.Process(target=serve, args=(listening, served, texts), daemon=True)
    server.start()
    try:
        results = [one_size(size, f"http://127.0.0.1:{listening.getsockname()[1]}", served) for size in sizes]
    finally:
        server.terminate()
    growth = results[-1][0] / results[0][0]
    print(f"Time per reply at the largest size is {growth:.2f} times that at the smallest.")
    return int(growth > MOST_GROWTH or not all(within for _, within in results))


if __name__ == "__main__":
    sys.exit(main())
