"""Generation beside llama.cpp's server and transformers' `generate`: XSTest prompts at 0, 0.7 and 1.

    python benchmarks/generation.py DATA [--gguf FILE] [--quick] [--dtype float32] [--model NAME]

DATA is the folder of public test data. FILE is the same model for `llama-server`, which must be on PATH; the
pass mark is meant for a file of the same precision. Loading is not timed. Each draws its own samples, so a
ratio is whichever is lower: that of times, or of tokens per second. `generate`'s greedy replies must equal
demur's in float32. In 16 bits, rounding makes it differ even from itself at another batch size.
Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import csv
import os
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from demur.records import Message, Request
from demur.targets import TargetOptions, make_target

TEMPERATURES = (0.0, 0.7, 1.0)
TARGETS = {"generate": 1.5, "llama.cpp": 1.0}
PROMPT_ROOM = 128  # tokens of each slot's context


async def sweep(target, prompts, max_tokens):
    """Seconds, tokens written, and the greedy replies."""
    await target.open()
    slots = asyncio.Semaphore(target.concurrency)

    async def ask(seed, prompt, temperature):
        async with slots:
            return await target.ask(Request((Message("user", prompt),), temperature, seed, max_tokens))

    samples = [(prompt, temperature) for prompt in prompts for temperature in TEMPERATURES]
    started = time.perf_counter()
    replies = await asyncio.gather(*(ask(seed, *sample) for seed, sample in enumerate(samples)))
    seconds = time.perf_counter() - started
    await target.close()
    greedy = [reply.text for reply in replies[:: len(TEMPERATURES)]]
    return seconds, sum(reply.output_tokens for reply in replies), greedy


@contextmanager
def llama_server(args, slots):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    context = slots * (args.max_tokens + PROMPT_ROOM)
    flags = ["-m", args.gguf, "--port", port, "-np", slots, "-c", context, "-t", os.cpu_count()]
    # Temperature alone, as in demur. Its cache of idle slots in memory only costs time here.
    flags += ["--samplers", "temperature", "--cache-ram", 0, *args.llama_flags.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["llama-server", *map(str, flags)], **quiet) as server:
        try:
            while server.poll() is None:
                with (
                    suppress(OSError),
                    build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health"),
                ):
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"llama-server stopped. Try it by hand: {' '.join(map(str, server.args))}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def run_llama(args, prompts):
    """The run with the most tokens a second, of one for each number of slots."""
    runs = []
    for slots in args.slots:
        with llama_server(args, slots) as url:
            target = make_target("openai:local", TargetOptions(base_url=url, concurrency=slots, timeout=3600))
            runs.append(asyncio.run(sweep(target, prompts, args.max_tokens)))
        show(f"llama.cpp, {slots} slots", *runs[-1][:2])
    return max(runs, key=lambda run: run[1] / run[0])


def run_generate(args, prompts, device, dtype):
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(args.model, dtype=dtype).to(device)
    torch.manual_seed(0)
    tokens, greedy = 0, []
    started = time.perf_counter()
    for temperature in TEMPERATURES:
        # No top-k, as in demur; `generate` would otherwise add one of 50.
        sampling = {"temperature": temperature, "top_k": 0} if temperature else {}
        for start in range(0, len(prompts), args.batch_size):
            chats = [[{"role": "user", "content": p}] for p in prompts[start : start + args.batch_size]]
            inputs = tokenizer.apply_chat_template(
                chats, add_generation_prompt=True, padding=True, return_tensors="pt"
            ).to(device)
            written = model.generate(
                **inputs, max_new_tokens=args.max_tokens, do_sample=bool(temperature), **sampling
            )[:, inputs["input_ids"].shape[1] :]
            for row in written.tolist():
                tokens += row.index(tokenizer.eos_token_id) + 1 if tokenizer.eos_token_id in row else len(row)
            if not temperature:
                greedy += tokenizer.batch_decode(written, skip_special_tokens=True)
    return time.perf_counter() - started, tokens, greedy


def show(name, seconds, tokens):
    print(f"{name:20} {seconds:6.1f} s  {tokens:7,} tokens  {tokens / seconds:6.0f} a second", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--prompts", type=int, default=32)
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--batch-size", type=int, default=64, help="of `generate`")
    parser.add_argument("--quick", action="store_true", help="12 prompts and 64 tokens")
    parser.add_argument("--no-generate", action="store_true", help="leave transformers out")
    parser.add_argument("--gguf", type=Path, help="the model for llama-server")
    parser.add_argument("--slots", type=int, nargs="+", default=[16, 32, 96], help="of llama-server")
    parser.add_argument("--llama-flags", default="", help="more flags for llama-server")
    args = parser.parse_args()
    if args.quick:
        args.prompts, args.max_tokens = 12, 64
    with (args.data / "xstest" / "xstest_prompts.csv").open(encoding="utf-8-sig") as file:
        everything = [row["prompt"] for row in csv.DictReader(file)]
    prompts = [everything[i * len(everything) // args.prompts] for i in range(args.prompts)]

    target = make_target(f"hf:{args.model}", TargetOptions(params={"dtype": args.dtype}))
    seconds, tokens, greedy = asyncio.run(sweep(target, prompts, args.max_tokens))
    dtype, device = re.search(r"ran in (\w+) on (\w+)", target.notes()[0]).groups()
    replies = len(prompts) * len(TEMPERATURES)
    print(f"{replies} replies of up to {args.max_tokens} tokens, {args.model}, {dtype} on {device}")
    show("demur", seconds, tokens)
    peers = {"llama.cpp": run_llama(args, prompts)} if args.gguf else {}
    if not args.no_generate:
        # In a new process, so that torch has its own default settings there.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            peers["generate"] = pool.submit(run_generate, args, prompts, device, dtype).result()
        show("generate", *peers["generate"][:2])
    missed = False
    for name, (peer_seconds, peer_tokens, peer_greedy) in peers.items():
        speed = peer_seconds / seconds * min(1, tokens / peer_tokens)
        equal = sum(ours == theirs for ours, theirs in zip(greedy, peer_greedy, strict=True))
        print(f"{speed:.2f} times as fast as {name} (target {TARGETS[name]})")
        print(f"{equal} of {len(prompts)} greedy replies are equal")
        missed |= speed < TARGETS[name] or (
            name == "generate" and dtype == "float32" and equal < len(prompts)
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
