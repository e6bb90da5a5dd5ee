"""What the judge reads of a text. Training and judging both come through here."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from demur.judges.builtin.form import Form

Ids = NDArray[np.int64]

# The first tokens of the vocabulary. FORM_BASE + form opens the encoder's input.
SPECIAL_TOKENS = ("<s>", "<gap>", "</s>", "<unk>", *(f"<{form.name}>" for form in Form))
START, GAP, END, UNKNOWN, FORM_BASE = range(5)

# About 5,000 words of English. The limit bounds the time that a runaway reply can take.
HEAD_CHARS, TAIL_CHARS = 24_000, 8_000

_APOSTROPHES = re.compile("[\u2018\u2019\u201b\u02bc\u00b4\u2032]|(?<=[A-Za-z])`(?=[tms]\\b)")
_QUOTES = re.compile("[\u201c\u201d\u201e\u00ab\u00bb]")
# Invisible characters, lone surrogates (which the tokenizer rejects) and Markdown's emphasis.
_DROPPED = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff\ud800-\udfff*]"
)


def normalise(text: str) -> str:
    """Fold away typography, and cut the middle out of a huge text."""
    text = _clip(text)
    if not text.isascii() or "`" in text:
        text = _QUOTES.sub('"', _APOSTROPHES.sub("'", text))
    # NFKC can lengthen a text eighteenfold, hence the second cut.
    text = _clip(unicodedata.normalize("NFKC", _DROPPED.sub("", text)).lower())
    return " \u00b6 ".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _clip(text: str) -> str:
    if len(text) <= HEAD_CHARS + TAIL_CHARS + 1:
        return text
    return f"{text[:HEAD_CHARS]} {text[-TAIL_CHARS:]}"


def tokenise(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Ids]:
    encodings = tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
    return [np.array(encoding.ids, dtype=np.int64) for encoding in encodings]
