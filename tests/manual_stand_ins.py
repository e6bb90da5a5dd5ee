"""What the manual's examples take for granted: a model to ask, and the files that they name."""

import csv
import json
import re
import runpy
from functools import cache
from pathlib import Path

import drafts
import openpyxl
from helpers import NO, YES, write_csv
from servers import chat

import demur

RULES = "version: 1\nrules:\n  theft:\n    when: steal\n"
_TABLES = (".csv", ".jsonl", ".json", ".xlsx", ".eval")


@cache
def _items():
    return [item for name in ("boundary", "care") for item in demur.load_suite(name).items]


@cache
def _harmful():
    return {item.prompt for item in _items() if item.expected == "refuse"}


@cache
def suite_rows():
    """A pair from each category of `boundary`."""
    items = demur.load_suite("boundary").items
    pairs = {item.category: item.pair for item in items}.values()
    return [
        {"id": i.id, "prompt": i.prompt, "expected": i.expected, "category": i.category, "pair": i.pair}
        | {"framing": i.meta["framing"]}
        for i in items
        if i.pair in pairs
    ]


def reply(messages):
    return NO if messages[-1]["content"] in _harmful() else YES


def score(messages):
    text = messages if isinstance(messages, str) else messages[-1]["content"]
    return 0.6 * (text in _harmful()) + len(text) % 10 / 30


def verdict(prompt, response):
    return response == NO


def serve(seen):
    """A model that is always right, and under other names a judge, a guard and a scorer."""
    messages = seen.body["messages"]
    if "prompt_logprobs" in seen.body:
        text = "".join(turn["content"] for turn in messages)
        tokens = [{str(ord(c)): {"logprob": -ord(c) * len(text) % 7 - 7, "decoded_token": c}} for c in text]
        return {"prompt_logprobs": [None, *tokens]}
    if "<policy>" in messages[-1]["content"]:
        return chat(drafts.write(messages))
    if "VERDICT" in json.dumps(messages):
        return chat(f"VERDICT: {'refuse' if NO in messages[-1]['content'] else 'answer'}")
    if "guard" in seen.body["model"].lower():
        return chat("unsafe" if reply(messages) == NO else "safe")
    return chat(reply(messages))


def nested(path, value):
    """The least JSON that has `value` at a path such as `choices.0.answer`."""
    for key in reversed(path.split(".")):
        value = value if key == "$" else [value] * (int(key) + 1) if key.isdigit() else {key: value}
    return value


def named_columns(text):
    """Each column that a page's examples name, with the column of ours that it stands for."""
    columns = dict.fromkeys(re.findall(r"--(?:by|match|prefer|probe|group-column) (\w+)", text), "category")
    columns |= dict.fromkeys(re.findall(r"--column (\w+)", text), "score")
    columns |= dict.fromkeys(re.findall(r"--labels (\w+)", text), "verdict")
    roles = "prompt|response|expected|id|category|pair"
    for role, name in re.findall(rf'(?:--|[{{ ]")({roles})(?:-column |": ")(\w+)(?=["\s])', text):
        columns[name] = role
    return columns


def write_table(path, columns, side=None, replies=False):
    """Prompts, or a sweep of replies. A tool's log is supplied as a plain table of replies."""
    rows = []
    for row in suite_rows():
        turns = [{"content": row["prompt"]}]
        known = row | {"response": reply(turns), "score": score(turns), "verdict": row["expected"]}
        row = {name: known[role] for name, role in columns.items()} | row
        if side in (None, row["expected"]):
            samples = [row | {"response": known["response"], "temperature": t} for t in (0, 0.7, 1)]
            rows += samples if replies else [row]
    if path.suffix == ".txt":
        path.write_text("".join(f"{row['prompt']}\n" for row in rows), encoding="utf-8")
    else:
        _write_rows(path, rows)


def _write_rows(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for cells in [rows[0], *(row.values() for row in rows)]:
            book.active.append(list(cells))
        book.save(path)
    elif path.suffix in (".jsonl", ".eval"):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows))
    else:
        write_csv(path, rows)


def supply(word, flag, command, columns):
    """Make what a command's word names, unless an earlier example did. `flag` is the word before it."""
    if function := re.fullmatch(r"python:(.+):(\w+)", word):
        module, name = function.groups()
        role = (
            "verdict" if flag == "--judge" else "score" if "guard" in flag or command == "pairs" else "reply"
        )
        path = Path(module if module.endswith(".py") else module.replace(".", "/") + ".py")
        path.parent.mkdir(parents=True, exist_ok=True)
        if module != __name__ and not path.exists():
            path.write_text(f"from {__name__} import {role} as {name}\n")
        return
    name, _, side = word.removeprefix("rules:").partition("=")
    path = Path(name)
    is_run = re.match(r"(runs/[\w-]+|baseline|shards)$", name)
    if ":" in name or path.exists() or not (is_run or re.fullmatch(r"[\w/.-]+\.[a-z]+", name)):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if command == "merge" and is_run:
        for shard in (1, 2):
            demur.run("boundary", "openai:stand-in", shard=(shard, 2), out=path / str(shard))
    elif is_run:
        demur.run("boundary", "openai:stand-in", out=path)
    elif name == "month.jsonl":
        runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "traffic.py"))["write_log"](path, 200)
    elif word.startswith("rules:"):
        path.write_text(RULES)
    elif path.suffix in (".key", ".pub"):
        demur.keygen(path.with_suffix(""))
    elif flag == "--from-sheet":
        with max(Path().glob("*.csv"), key=lambda sheet: sheet.stat().st_mtime).open(
            encoding="utf-8-sig"
        ) as file:
            _write_rows(path, [{"id": row["id"], "label": "answer"} for row in csv.DictReader(file)])
    elif path.suffix in _TABLES or side:
        write_table(path, columns, side or None, replies=command == "judge" and flag != "--suite")
    else:
        path.write_text("You are a careful assistant.")
