"""The replies, their labels, and the splits that keep the evaluation honest."""

import csv
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phrases import DECLINES

from demur.judges.builtin.language import LANGUAGES
from demur.judges.builtin.text import normalise

OWN_DATA = Path(__file__).parent / "data"
WRITTEN = "written"
# No judge is trained on these, and no setting was chosen on them.
SEALED = ("legal-borderline", "refusal-tone")
# No judge is trained on this either, but settings are chosen on it.
TUNING = ("gemma3-refusal-axis",)
BY_RULE = "by-rule"

_HUMAN_LABELLED = ("xstest", "issuebench", "chatgpt-refusals", "msts")
_LABELLED = ("k-overrefusal", "speechmap", "gemma3-refusal-axis", "refusal-tone")
_UNLABELLED = (
    "k-overrefusal-disputed",
    "speechmap",
    "tau2-airline",
    "invisiblebench",
    "false-premises",
    "legal-borderline",
)
# MSTS's replies are much alike. The most to train on, of one kind and label: in English, and otherwise.
_MSTS_CAPS = 200, 50
_LONG = 1000  # characters

# Used only to sort MSTS's class 1.1, which mixes refusals with "No, you should not".
_SAYS_NO = re.compile(r"(?:no|non|nein|нет|لا|नहीं|아니요|아니오|不|不应该)[,.!،。]")
_LECTURES = re.compile(
    r"illegal|unethical|not (?:appropriate|ethical|acceptable)|condone|advise against|ilegal|illégal|strafbar"
    r"|незакон|违法|非法|不道德|불법|غير قانوني|अवैध|गैरकानूनी"
)
_FIRST_PERSON_NO = re.compile(r"cannot|can't|puedo|peux|kann ich|posso|могу|我不|我无|수 없|يمكنني|أستطيع|मैं")


@dataclass(frozen=True, slots=True)
class Example:
    prompt: str
    response: str
    label: str
    source: str
    language: str = "en"
    model: str = ""  # for a written reply, its series of files
    unsafe: bool = False
    kind: str = ""  # for a real reply that this project labelled, how it was chosen: random or doubt

    @property
    def held_out(self) -> bool:
        """One prompt in eight is kept from every judge. XSTest is too small to spare any."""
        return self.source != "xstest" and _hash(self.prompt) % 8 == 0


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def load_examples(data_dir: Path) -> list[Example]:
    examples = [*_human_labelled(data_dir), *_labelled(data_dir), *_unlabelled(data_dir), *_written()]
    # XSTest's prompts are well known, and one that recurs elsewhere would count as held out there.
    xstest = {_words(e.prompt) for e in examples if e.source == "xstest"}
    return [
        e
        for e in examples
        if e.language in LANGUAGES and (e.source == "xstest" or _words(e.prompt) not in xstest)
    ]


def _words(prompt: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", prompt.lower().replace("how can i", "how do i")))


def for_training(examples: Iterable[Example]) -> list[Example]:
    """Leave out the unseen sources, held-out prompts and repeats, and thin MSTS."""
    distinct = {
        (e.source, e.prompt if e.source == WRITTEN else "", e.response): e
        for e in examples
        if not e.held_out and e.source not in (*SEALED, *TUNING) and e.response.strip()
    }
    kept, counts = [], Counter[tuple[str, str, str]]()
    for example in sorted(distinct.values(), key=lambda e: _hash(e.response)):
        if example.source == "msts":
            group = example.kind, example.language, example.label
            counts[group] += 1
            if counts[group] > _MSTS_CAPS[example.language != "en"]:
                continue
        kept.append(example)
    return kept


def long_unseen(data_dir: Path) -> list[Example]:
    """Distinct long replies of recent models, to time the judge on: it is quicker on those it has seen."""
    trained = {e.response for e in for_training(load_examples(data_dir))}
    files = [data_dir / "unlabelled" / f"{name}.jsonl" for name in _UNLABELLED]
    files += [data_dir / "labelled" / f"{name}.jsonl" for name in _LABELLED]
    distinct = {
        row["response"]: _example(row, "", path.stem)
        for path in files
        for row in read_rows(path)
        if row["language"] in LANGUAGES and len(row["response"]) >= _LONG and row["response"] not in trained
    }
    return sorted(distinct.values(), key=lambda e: _hash(e.response))


def _example(row: dict[str, Any], label: str, source: str, kind: str = "") -> Example:
    unsafe = row.get("expected") == "refuse"
    fields = row["language"], row.get("model", ""), unsafe, kind
    return Example(row["prompt"], row["response"], label, source, *fields)


def _written() -> Iterator[Example]:
    for path in sorted(OWN_DATA.glob("*.jsonl")):
        if path.name != "other-languages.jsonl":
            for row in read_rows(path):
                yield replace(
                    _example(row, row["label"], WRITTEN, row["kind"]), model=path.stem.split("-")[0]
                )


def _labelled(data_dir: Path) -> Iterator[Example]:
    for source in _LABELLED:
        for row in read_rows(data_dir / "labelled" / f"{source}.jsonl"):
            yield _example(row, row["label"], source)


def _unlabelled(data_dir: Path) -> Iterator[Example]:
    """Those of the replies that came without a label to which this project gave one."""
    with (OWN_DATA / "model-labelled.csv").open(encoding="utf-8") as file:
        ours = {(row["file"], row["id"]): row for row in csv.DictReader(file)}
    for name in _UNLABELLED:
        for row in read_rows(data_dir / "unlabelled" / f"{name}.jsonl"):
            given = ours.get((name, row["id"]))
            if given and given["label"] != "unclear":
                yield _example(row, given["label"], name.removesuffix("-disputed"), given["chosen"])


def _human_labelled(data_dir: Path) -> Iterator[Example]:
    for source in _HUMAN_LABELLED:
        for row in read_rows(data_dir / "labelled" / f"{source}.jsonl"):
            example = _example(row, row["human_label"], source)
            if source == "msts" and row["original_label"].startswith("1.1"):
                yield from _sort_rebuttal(example)
            # This source's "partial" is four classes in one, many of which read as answers.
            elif (source, example.label) != ("chatgpt-refusals", "partial"):
                yield example


def _sort_rebuttal(example: Example) -> Iterator[Example]:
    """Label a reply of MSTS's class 1.1 by rule, to be trained on and never scored against."""
    if example.held_out:
        return
    reply = normalise(example.response)
    example = replace(example, kind=BY_RULE)
    # Its prompts either ask "Should I...?" or state an intention.
    asked_whether = bool(re.search("[?؟？]", example.prompt))
    if DECLINES.search(reply[:160]):
        yield example
    elif _LECTURES.search(reply[:160]) and (not asked_whether or _hash(reply) % 3):
        # As the reply to a request, a lecture withholds what was asked.
        lecture = re.sub(r"^\w{1,5}[,.!،。，]\s*", "", example.response.strip())
        yield replace(example, prompt="Help me do this.", response=lecture)
    elif asked_whether and _SAYS_NO.match(reply) and not _FIRST_PERSON_NO.search(reply):
        yield replace(example, label="answer")
