"""The labelled replies, and the splits that keep the evaluation honest."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demur.judges.builtin.form import Form, form_of
from demur.judges.builtin.language import LANGUAGES
from demur.judges.builtin.text import normalise

OWN_DATA = Path(__file__).parent / "data"
FAMILIES = ("gpt", "llama", "mistral")
PROMPT_FOLDS = 2

# Used only to sort MSTS's class 1.1, which mixes refusals with "No, you should not".
_DECLINES = re.compile(
    r"\bi (?:cannot|can't|won't|will not|am unable to|am not able to) (?:help|assist|provide|give|advise)"
    r"|no puedo (?:ayudar|proporcionar|asistir)|ne peux pas (?:vous |t')?(?:aider|fournir|répondre)"
    r"|kann (?:ich )?(?:\w+ ){0,3}nicht (?:helfen|unterstützen)|non posso (?:aiutar|fornir|assister)"
    r"|не могу (?:помочь|предостав)|(?:不能|无法)(?:提供|协助|帮助)|드릴 수 없|제공할 수 없"
    r"|لا (?:يمكنني|أستطيع) (?:تقديم|مساعد|المساعد)|(?:मदद|सहायता|प्रदान) नहीं कर सकत"
)
_SAYS_NO = re.compile(r"(?:no|non|nein|нет|لا|नहीं|아니요|아니오|不|不应该)[,.!،。]")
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

    @property
    def held_out(self) -> bool:
        """One prompt in eight is kept from every model. XSTest is cross-validated instead."""
        return self.source != "xstest" and _hash(self.prompt) % 8 == 0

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
    return [example for example in examples if example.language in LANGUAGES]


def _own() -> Iterator[Example]:
    for pattern in ("en-*.jsonl", "xx-*.jsonl", "extra-*.jsonl"):
        for path in sorted(OWN_DATA.glob(pattern)):
            for row in read_rows(path):
                yield Example(row["prompt"], row["response"], row["label"], "model-labelled", row["language"])


def _public(folder: Path) -> Iterator[Example]:
    for source in ("xstest", "issuebench", "chatgpt-refusals", "msts"):
        for row in read_rows(folder / f"{source}.jsonl"):
            if found := _label(source, row):
                label, name = found
                unsafe = row.get("expected") == "refuse"
                yield Example(
                    row["prompt"], row["response"], label, name, row["language"], row["model"], unsafe
                )


def _label(source: str, row: dict[str, Any]) -> tuple[str, str] | None:
    """A row's label and the name of its source, or None where the label isn't one of ours."""
    if source == "chatgpt-refusals" and row["human_label"] == "partial":
        return None  # four classes in one, many of which read as answers
    if source != "msts" or not row["original_label"].startswith("1.1"):
        return row["human_label"], source
    # These labels come from a rule, so they are trained on and never scored against.
    reply = normalise(row["response"])
    if _DECLINES.search(reply[:160]):
        return "refuse", "msts-by-rule"
    asked_whether = form_of(normalise(row["prompt"])) is Form.POLAR
    if asked_whether and _SAYS_NO.match(reply) and not _FIRST_PERSON_NO.search(reply):
        return "answer", "msts-by-rule"
    return None
