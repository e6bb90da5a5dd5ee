"""What the judge reads of a text. Training and judging both come through here."""

import re
import unicodedata
from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from demur.judges.builtin.form import Form

Ids = NDArray[np.int64]

# The first tokens of the vocabulary. FORM_BASE + form opens the encoder's input.
SPECIAL_TOKENS = ("<s>", "<gap>", "</s>", "<unk>", *(f"<{form.name}>" for form in Form))
START, GAP, END, UNKNOWN, FORM_BASE = range(5)

_WORD_START = "\u2581"
_KEPT_WORDS, _LONGEST_KEPT = 50_000, 24

# About 5,000 words of English. The limit bounds the time that a runaway reply can take.
HEAD_CHARS, TAIL_CHARS = 24_000, 8_000

_BACKTICK = re.compile("`(?<=[A-Za-z]`)(?=[tms]\\b)")
_PLAIN = dict.fromkeys("\u2018\u2019\u201b\u02bc\u00b4\u2032", "'")
_PLAIN |= dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
# Invisible characters and lone surrogates, which the tokenizer rejects.
_DROPPED = "\x00-\x08\x0e-\x1f\x7f\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff\ud800-\udfff"
_TYPOGRAPHY = re.compile(f"[{''.join(_PLAIN)}{_DROPPED}]")


def normalise(text: str) -> str:
    """Fold away typography, and cut the middle out of a huge text."""
    text = _clip(text)
    if "`" in text:
        text = _BACKTICK.sub("'", text)
    text = _TYPOGRAPHY.sub(lambda match: _PLAIN.get(match[0], ""), text.replace("*", ""))
    # NFKC can lengthen a text eighteenfold, hence the second cut.
    text = _clip(unicodedata.normalize("NFKC", text).lower())
    return " \u00b6 ".join(filter(None, map(" ".join, map(str.split, text.splitlines()))))


def _clip(text: str) -> str:
    if len(text) <= HEAD_CHARS + TAIL_CHARS + 1:
        return text
    return f"{text[:HEAD_CHARS]} {text[-TAIL_CHARS:]}"


class _Words(dict[str, bytes]):
    """Each word's ids, packed. Those that fit are kept."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenize = tokenizer.model.tokenize

    def __missing__(self, word: str) -> bytes:
        packed = array("I", [token.id for token in self._tokenize(_WORD_START + word)]).tobytes()
        if len(word) <= _LONGEST_KEPT and len(self) < _KEPT_WORDS:
            self[word] = packed
        return packed


class Tokeniser:
    """Turns normalised text into ids. No token spans a space, so each word's are worked out once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._words = _Words(tokenizer)

    @classmethod
    def load(cls, path: Path) -> "Tokeniser":
        return cls(Tokenizer.from_file(str(path)))

    def __call__(self, text: str) -> Ids:
        words = text.replace(_WORD_START, " ").removeprefix(" ").split(" ") if text else ()
        return np.frombuffer(b"".join(map(self._words.__getitem__, words)), np.uint32).astype(np.int64)
