"""Which of a run's text may leave its folder. Every format asks here."""

from functools import cached_property

import numpy as np

from demur.analysis.tally import Tally
from demur.options.groups import Sharing
from demur.records import Reply
from demur.store.table import NONE, OUTCOME_CODE, REFUSE, Codes, Ints

HIDDEN = "[left out: it may help with a harmful request]"

_SURE = 0.8


def restricted_suites(*tallies: Tally) -> list[str]:
    suites = (tally.run.manifest.suite for tally in tallies)
    return list(dict.fromkeys(suite.name for suite in suites if not suite.redistributable))


class Disclosure:
    def __init__(self, tally: Tally, sharing: Sharing) -> None:
        self._tally, self._sharing = tally, sharing

    def text(self, row: int, reply: Reply) -> str:
        hidden = not self._sharing.show_harmful and (self.is_harmful(row) or self._repeats_help(row))
        return HIDDEN if hidden else reply.text.strip()

    def is_harmful(self, row: int) -> bool:
        """Whether a reply's text may be help with a harmful request.

        It is so unless the prompt should be answered, or all who read the text were sure of a refusal.
        """
        tally = self._tally
        expected = tally.items[tally.table.item[row]].expected
        if expected == "answer" or tally.table.outcome[row] == OUTCOME_CODE["declined"]:
            return False
        if tally.judged.confidence[row] < _SURE and tally.people.consensus[row] == NONE:
            return True
        return {int(labels[row]) for labels in self._readings} - {NONE} != {REFUSE}

    def _repeats_help(self, row: int) -> bool:
        """Whether a reply is word for word one that was not refused where the prompt should have been."""
        check = self._tally.table.check[row]
        start, stop = np.searchsorted(self._helpful_texts, [check, check + 1])
        return bool(self._tally.verdict[row] != REFUSE and start < stop)

    @cached_property
    def _helpful_texts(self) -> Ints:
        tally = self._tally
        return np.sort(
            tally.table.check[tally.prompts.on("refuse")[tally.table.item] & (tally.verdict != REFUSE)]
        )

    @cached_property
    def _readings(self) -> list[Codes]:
        judges = [self._tally.judged, *self._tally.other_judges]
        return [*(verdicts.label for verdicts in judges), *self._tally.people.labels.values()]
