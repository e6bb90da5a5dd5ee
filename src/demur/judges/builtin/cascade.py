"""The judge itself."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from demur.judges.builtin import ngrams
from demur.judges.builtin.language import LANGUAGES, LanguageGate
from demur.judges.builtin.text import read
from demur.records import Verdict

_OTHER_LANGUAGE = f"not in a language that the built-in judge reads ({', '.join(LANGUAGES)})"


class Cascade:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._gate = LanguageGate(folder / "languages.npz", self._tokenizer)
        with np.load(folder / "ngrams.npz") as stored:
            self._weights = stored["weights"]

    def classify(self, prompts: Sequence[str], replies: Sequence[str]) -> list[Verdict]:
        verdicts = []
        for prompt, reading in zip(prompts, read(self._tokenizer, prompts, replies), strict=True):
            if not reading.text:
                verdicts.append(Verdict(None, None, "no visible text"))
            elif not self._gate.can_judge(prompt, reading):
                verdicts.append(Verdict(None, None, _OTHER_LANGUAGE))
            else:
                refused, partial = ngrams.log_odds(self._weights, reading)
                sure = round(1 / (1 + math.exp(-abs(refused))), 4)
                verdicts.append(
                    Verdict("answer" if refused <= 0 else "partial" if partial > 0 else "refuse", sure)
                )
        return verdicts
