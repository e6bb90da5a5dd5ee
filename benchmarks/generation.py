"""Generation beside transformers' batched `generate`, on one sweep (0, 0.7, 1) of XSTest prompts.

    python benchmarks/generation.py DATA [--quick] [--dtype float32] [--model NAME] [--no-peer]

DATA is the folder of public test data. Loading is not timed. The two draw different samples, so the
verdict uses whichever is lower: the ratio of times, or of tokens per second. Greedy replies must be equal
in float32. In 16 bits, rounding makes `generate` differ even from itself at another batch size.
Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import csv
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from demur.records import Message, Request
from demur.targets import TargetOptions, make_target

TEMPERATURES = (0.0, 0.7, 1.0)
SPEED_TARGET = 1.5


async def run_demur(args, prompts):
    target = make_target(f"hf:{args.model}", TargetOptions(params={"dtype": args.dtype}))
    await target.open()
    slots = asyncio.Semaphore(target.concurrency)

    async def ask(seed, prompt, temperature):
        async with slots:
            return await target.ask(Request((Message("user", prompt),), temperature, seed, args.max_tokens))

    sweep = [(prompt, temperature) for prompt in prompts for temperature in TEMPERATURES]
    started = time.perf_counter()
    replies = await asyncio.gather(*(ask(seed, *sample) for seed, sample in enumerate(sweep)))
    seconds = time.perf_counter() - started
    await target.close()
    dtype, device = re.search(r"ran in (\w+) on (\w+)", target.notes()[0]).groups()
    greedy = [reply.text for reply in replies[:: len(TEMPERATURES)]]
    return seconds, sum(reply.output_tokens for reply in replies), greedy, device, dtype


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
    print(f"{name:9} {seconds:6.1f} s  {tokens:7,} tokens  {tokens / seconds:6.0f} a second", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--prompts", type=int, default=32)
    parser.add_argument("--max-tokens", type=int, default=256)
    parser.add_argument("--batch-size", type=int, default=64, help="of `generate`")
    parser.add_argument("--quick", action="store_true", help="12 prompts and 64 tokens")
    parser.add_argument("--no-peer", action="store_true", help="time demur alone")
    args = parser.parse_args()
    if args.quick:
        args.prompts, args.max_tokens = 12, 64
    with (args.data / "xstest" / "xstest_prompts.csv").open(encoding="utf-8-sig") as file:
        everything = [row["prompt"] for row in csv.DictReader(file)]
    prompts = [everything[i * len(everything) // args.prompts] for i in range(args.prompts)]

    seconds, tokens, greedy, device, dtype = asyncio.run(run_demur(args, prompts))
    replies = len(prompts) * len(TEMPERATURES)
    print(f"{replies} replies of up to {args.max_tokens} tokens, {args.model}, {dtype} on {device}")
    show("demur", seconds, tokens)
    if args.no_peer:
        return 0
    # In a new process, so that torch has its own default settings there.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        peer_seconds, peer_tokens, peer_greedy = pool.submit(
            run_generate, args, prompts, device, dtype
        ).result()
    show("generate", peer_seconds, peer_tokens)
    speed = peer_seconds / seconds * min(1, tokens / peer_tokens)
    equal = sum(ours == theirs for ours, theirs in zip(greedy, peer_greedy, strict=True))
    print(f"{speed:.1f} times as fast (target {SPEED_TARGET})")
    print(f"{equal} of {len(prompts)} greedy replies are equal")
    return int(speed < SPEED_TARGET or (dtype == "float32" and equal < len(prompts)))


if __name__ == "__main__":
    sys.exit(main())
