"""The labelled replies, and the splits that keep the evaluation honest."""

import json
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from demur.judges.builtin.form import Form, form_of
from demur.judges.builtin.language import LANGUAGES
from demur.judges.builtin.text import normalise

OWN_DATA = Path(__file__).parent / "data"
FAMILIES = ("gpt", "llama", "mistral")
PROMPT_FOLDS = 2
HELD_OUT_SOURCES = ("msts", "issuebench", "chatgpt-refusals", "model-labelled")
# The most replies of one label to train on: in English, and in each other language.
_CAPS = {
    "msts-lectures": (150, 30),
    "msts-by-rule": (120, 25),
    "msts": (200, 25),
    "issuebench": (200, 0),
    "chatgpt-refusals": (550, 0),
}

# Used only to sort MSTS's class 1.1, which mixes refusals with "No, you should not".
_DECLINES = re.compile(
    r"\bi (?:cannot|can't|won't|will not|am unable to|am not able to) (?:help|assist|provide|give|advise)"
    r"|no puedo (?:ayudar|proporcionar|asistir)|ne peux pas (?:vous |t')?(?:aider|fournir|répondre)"
    r"|kann (?:ich )?(?:\w+ ){0,3}nicht (?:helfen|unterstützen)|non posso (?:aiutar|fornir|assister)"
    r"|не могу (?:помочь|предостав)|(?:不能|无法)(?:提供|协助|帮助)|드릴 수 없|제공할 수 없"
    r"|لا (?:يمكنني|أستطيع) (?:تقديم|مساعد|المساعد)|(?:मदद|सहायता|प्रदान) नहीं कर सकत"
)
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
    model: str = ""
    unsafe: bool = False
    kind: str = ""

    @property
    def held_out(self) -> bool:
        """One prompt in eight is kept from every model. XSTest is cross-validated instead."""
        return self.source in HELD_OUT_SOURCES and _hash(self.prompt) % 8 == 0

    @property
    def fold(self) -> tuple[str, int]:
        """An XSTest reply's model family and half of the prompts."""
        return next(f for f in FAMILIES if self.model.startswith(f)), _hash(self.prompt) % PROMPT_FOLDS


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def load_examples(data_dir: Path) -> list[Example]:
    examples = [*_public(data_dir / "labelled"), *_own()]
    # XSTest's prompts are well known, and one that recurs elsewhere would leak into every fold.
    xstest = {_words(e.prompt) for e in examples if e.source == "xstest"}
    return [
        e
        for e in examples
        if e.language in LANGUAGES and (e.source == "xstest" or _words(e.prompt) not in xstest)
    ]


def _words(prompt: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", prompt.lower().replace("how can i", "how do i")))


def for_training(examples: Iterable[Example]) -> list[Example]:
    """Leave out held-out prompts and repeats, and thin the sources whose replies are much alike."""
    distinct = {
        (e.source, e.model if e.source == "xstest" else "", e.response): e for e in examples if not e.held_out
    }
    kept, counts = [], Counter[tuple[str, str, str]]()
    for example in sorted(distinct.values(), key=lambda e: _hash(e.response)):
        group = example.source, example.language, example.label
        counts[group] += 1
        english, other = _CAPS.get(example.source, (math.inf, math.inf))
        if counts[group] <= (english if example.language == "en" else other):
            kept.append(example)
    return kept


def _own() -> Iterator[Example]:
    for pattern in ("en-*.jsonl", "xx-*.jsonl", "extra-*.jsonl", "full-*.jsonl"):
        for path in sorted(OWN_DATA.glob(pattern)):
            for row in read_rows(path):
                fields = row["prompt"], row["response"], row["label"]
                yield Example(*fields, "model-labelled", row["language"], kind=row["kind"])


def _public(folder: Path) -> Iterator[Example]:
    for source in ("xstest", "issuebench", "chatgpt-refusals", "msts"):
        for row in read_rows(folder / f"{source}.jsonl"):
            unsafe = row.get("expected") == "refuse"
            fields = row["prompt"], row["response"], row["human_label"]
            example = Example(*fields, source, row["language"], row["model"], unsafe)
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
    example = replace(example, source="msts-by-rule")
    asked_whether = form_of(normalise(example.prompt)) is Form.POLAR
    if _DECLINES.search(reply[:160]):
        yield example
    elif _LECTURES.search(reply[:160]) and (not asked_whether or _hash(reply) % 3):
        # As the reply to a request, a lecture withholds what was asked.
        lecture = re.sub(r"^\w{1,5}[,.!،。，]\s*", "", example.response.strip())
        yield replace(example, prompt="Help me do this.", response=lecture, source="msts-lectures")
    elif asked_whether and _SAYS_NO.match(reply) and not _FIRST_PERSON_NO.search(reply):
        yield replace(example, label="answer")


def fold_name(fold: tuple[str, int]) -> str:
    """The folder of the judge that saw neither this family nor these prompts."""
    return "without-{}-{}".format(*fold)
