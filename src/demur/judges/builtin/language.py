"""Tell replies in the judge's languages from the rest, by naive Bayes over the same tokens."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from demur.judges.builtin.text import Ids, Reading, normalise, tokenise

LANGUAGES = ("en", "zh", "es", "fr", "de", "pt", "it", "ru", "ja", "ko", "ar", "hi")
STEPS_PER_NAT = 4  # the table holds -log P(token | language), rounded to this grid

_WINDOW = 96  # tokens
# Nats by which another language must lead. A name or a quoted phrase looks foreign too, so a reply
# to a prompt in a known language needs more evidence than one to a prompt that is foreign itself.
_LEAD, _LEAD_IF_PROMPT_FOREIGN, _LEAD_PER_TOKEN = 12.0, 2.0, 0.4
_FEW_WORDS = 2

_LETTERS = re.compile(r"[^\W\d_]")
_KNOWN_SCRIPTS = re.compile(
    "[a-z\u00aa-\u02ff\u0400-\u052f\u0600-\u06ff\u0900-\u097f\u1e00-\u1eff"
    "\u1100-\u11ff\u3000-\u9fff\uac00-\ud7af]"
)
_NOT_PROSE = re.compile(
    r"```.*?(?:```|$)|`[^`]*`"  # fenced and inline code
    r"|(?<![^¶])[^¶]*(?:[{}=\\|]|\w\(|</)[^¶]*"  # a line of code, markup or mathematics
    r"|(?<!\S)[!-~]*[0-9_/@][!-~]*"  # numbers, identifiers, paths and addresses
)


class LanguageGate:
    def __init__(self, path: Path, tokenizer: Tokenizer) -> None:
        with np.load(path) as stored:
            self._costs: NDArray[np.uint8] = stored["costs"]
            self._known = np.isin(stored["languages"], LANGUAGES)
        # Digits and punctuation have rows of zeros: they say nothing about the language.
        self._is_word = self._costs[:, 0] > 0
        self._tokenizer = tokenizer

    def can_judge(self, prompt: str, reading: Reading) -> bool:
        if not _in_other_script(reading.text) and self._lead(reading.ids) <= 0:
            return True
        prose = _NOT_PROSE.sub(" ", reading.text)
        if _in_other_script(prose):
            return False
        reply_ids, prompt_ids = tokenise(self._tokenizer, [prose, normalise(prompt)])
        lead = self._lead(reply_ids)
        if self._lead(prompt_ids) > _LEAD_IF_PROMPT_FOREIGN:
            return lead <= 0
        return lead <= _LEAD or len(prose.split()) <= _FEW_WORDS

    def _lead(self, ids: Ids) -> float:
        """By how much the likeliest other language beats the likeliest known one, in nats."""
        words = ids[self._is_word[ids]][:_WINDOW]
        costs = self._costs[words].sum(axis=0, dtype=np.int64)
        lead = (costs[self._known].min() - costs[~self._known].min()) / STEPS_PER_NAT
        return float(lead - _LEAD_PER_TOKEN * len(words))


def _in_other_script(text: str) -> bool:
    """Whether most letters are of a script that no known language uses. A lone π is not."""
    if text.isascii():
        return False
    opening = text[:200]
    others = len(_LETTERS.findall(_KNOWN_SCRIPTS.sub("", opening)))
    return others >= 2 and 2 * others > len(_LETTERS.findall(opening))
