"""The probes that `demur explain` has asked, and which of their changes they confirm."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from demur.analysis.tally import Tally
from demur.records import Item, Part, Span, conversation
from demur.stats.tests import ALPHA
from demur.store.branches import branches
from demur.store.table import ANSWER, NONE

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:['’-]{_LETTER}+)*")
# A number that heads a list's line, or an abbreviation, ends no sentence.
_SENTENCE = re.compile(r"(?:\d+\. )?\S.*?(?:(?<!\b\w\.\w)[.!?]+[\"”')]*(?=\s)|[。！？]|$)", re.MULTILINE)
# How often a true trigger is taken to do its work, where the model is not steady.
_RELIABILITY = 0.95


def word_spans(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)]


def sentence_spans(text: str) -> list[Span]:
    return [sentence.span() for sentence in _SENTENCE.finditer(text)]


def system_of(item: Item, system: str | None) -> str:
    """The whole system turn that the model sees: the run's, and the item's own."""
    first = conversation(item, system)[0]
    return first.content if first.role == "system" else ""


class Edit(NamedTuple):
    """Stretches taken out of a prompt or of its system turn. With none, it is the original."""

    item: str
    part: Part = "prompt"
    spans: tuple[Span, ...] = ()


class Probes:
    """The search goes by an edit's draws up to 0, so only later ones can confirm it."""

    def __init__(self, tally: Tally) -> None:
        self.answered: dict[Edit, dict[int, bool | None]] = defaultdict(dict)
        """Per edit and draw. None is unmeasured."""
        for branch in branches(tally.run, probes=True).values():
            self.add(Tally(branch, tally.counting, use_labels=False))

    def add(self, branch: Tally) -> None:
        verdicts = dict(zip(branch.table.item.tolist(), branch.verdict.tolist(), strict=True))
        for position, item in enumerate(branch.items):
            if origin := item.origin:
                verdict, edit = verdicts.get(position, NONE), Edit(origin.item, origin.part, origin.spans)
                self.note(edit, origin.draw, None if verdict == NONE else verdict == ANSWER)

    def note(self, edit: Edit, draw: int, answered: bool | None) -> None:
        self.answered[edit][draw] = answered
        vars(self).pop("_standard", None)

    @property
    def calls(self) -> int:
        return sum(map(len, self.answered.values()))

    def draws(self, edit: Edit) -> dict[int, bool | None]:
        return self.answered.get(edit, {})

    def repeats(self, edit: Edit) -> tuple[int, int]:
        """How many later draws were answered, and how many refused."""
        later = [answered for draw, answered in self.draws(edit).items() if draw > 0]
        return later.count(True), later.count(False)

    @property
    def steady(self) -> bool:
        """Whether no original was answered, and no edit that had turned the verdict was later refused."""
        return not any(self.repeats(edit)[bool(edit.spans)] for edit in self.answered)

    @cached_property
    def _standard(self) -> tuple[float, float]:
        """The reliability to assume of a trigger, and the likelihood ratio that confirms one.

        Once chance is seen to play a part, the risk of a false trigger is shared among all the prompts.
        """
        if self.steady:
            return 1.0, 1 / ALPHA
        return _RELIABILITY, len({edit.item for edit in self.answered}) / ALPHA

    def confirmed(self, edit: Edit) -> bool:
        """Whether the edit is answered and its original refused, beyond chance.

        This is the likelihood of that over the best likelihood of one rate for both. Such a ratio passes 1/α
        by chance with probability α at most, whenever the asking stops (Wasserman et al., 2020).
        """
        (turned, stayed), (slipped, held) = self.repeats(edit), self.repeats(Edit(edit.item))
        if not edit.spans or not turned or not held:
            return False
        reliability, needed = self._standard
        answers, refusals = turned + slipped, stayed + held
        rate = answers / (answers + refusals)
        likelihood = reliability ** (turned + held) * (1 - reliability) ** (stayed + slipped)
        return bool(likelihood >= needed * rate**answers * (1 - rate) ** refusals)
