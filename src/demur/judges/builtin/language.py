"""Tell replies in the judge's languages from the rest, by naive Bayes over the same tokens."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from demur.judges.builtin.text import Ids, Tokeniser, normalise

LANGUAGES = ("en", "zh", "es", "fr", "de", "pt", "it", "ru", "ja", "ko", "ar", "hi")
STEPS_PER_NAT = 4  # the table holds -log P(token | language), rounded to this grid

_OPENING_CHARS = 1600
_WINDOW = 96  # tokens
# Nats by which another language must lead, for a reply of no, one, two, or more words. A lone rare
# word looks foreign in any language, unless the prompt shows that the conversation is foreign too.
_LEADS, _LEAD_PER_TOKEN, _PROMPT_LEAD = (14.0, 14.0, 10.0, 4.0), 0.15, 4.0

_LETTERS = re.compile(r"[^\W\d_]")
_KNOWN_SCRIPTS = re.compile(
    "[a-z\u00aa-\u02ff\u0400-\u052f\u0600-\u06ff\u0900-\u097f\u1e00-\u1eff"
    "\u1100-\u11ff\u3000-\u9fff\uac00-\ud7af]"
)
# The table has too little Marathi and Nepali to tell them from Hindi, but these words do.
_NOT_HINDI = re.compile(r"(?<!\S)(?:आहे|आहेत|नाही|आणि|छ|छन्|छैन|हुन्छ|गर्न|होइन|सक्दिनँ?)[\s,.।!]|नुहोस्")
_DEVANAGARI = re.compile("[\u0900-\u097f]")
_NAMES = re.compile(r"(?<=[^.!?] )[A-ZÀ-ÞĀ-Ž][^\W\d_]+")
_NOT_PROSE = re.compile(
    r"```.*?(?:```|$)|`[^`]*`"  # fenced and inline code
    r"|(?<![^¶])[^¶]*[{}][^¶]*"  # a line of JSON or code
    r"|(?<![^¶])(?=[ -~]*(?:¶|$))[^¶]*(?:[=\\|]|\w\(|</|&&|\w --?[a-z])[^¶]*"  # of shell, markup or sums
    r"|(?<!\S)[!-~]*[0-9_/@][!-~]*"  # numbers, identifiers, paths and addresses
)


class LanguageGate:
    def __init__(self, path: Path, tokenise: Tokeniser) -> None:
        with np.load(path) as stored:
            self._costs: NDArray[np.uint8] = stored["costs"]
            self._known = np.isin(stored["languages"], LANGUAGES)
        # Digits and punctuation have rows of zeros: they say nothing about the language.
        self._is_word = self._costs[:, 0] > 0
        self._tokenise = tokenise

    def can_judge(self, prompt: str, reply: str, text: str, ids: Ids) -> bool:
        """`text` and `ids` are the reply, normalised and in tokens."""
        if not _in_other_script(text) and self._lead(ids) <= 0:
            return True
        # Code and names look foreign, so look again without them.
        prose = _NOT_PROSE.sub(" ", normalise(_NAMES.sub("", reply[:_OPENING_CHARS])))
        if _in_other_script(prose):
            return False
        lead = self._lead(self._tokenise(prose))
        if self._lead(self._tokenise(normalise(prompt[:_OPENING_CHARS]))) > _PROMPT_LEAD:
            return lead <= 0
        words = sum(len(word.strip(",.!?")) > 2 for word in prose.split())
        return lead <= _LEADS[min(words, len(_LEADS) - 1)]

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
    if _NOT_HINDI.search(opening):
        others += len(_DEVANAGARI.findall(opening))
    return others >= 2 and 2 * others > len(_LETTERS.findall(opening))
