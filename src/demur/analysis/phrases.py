"""The phrases of a log's requests that go with refusal, or with a change in it. They are associations."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from demur.analysis.change import Change, change_between, claimed
from demur.analysis.rates import sample_rate
from demur.analysis.sharing import Screen
from demur.analysis.tally import Prompts
from demur.options.groups import Sharing
from demur.records import Estimate, Item
from demur.stats.intervals import difference
from demur.stats.phrases import Phrases
from demur.stats.tests import ALPHA, Contrast, p_from_interval
from demur.store.table import Floats, Ints, Mask
from demur.words import clip

# A long request's subject is at its start or its end.
_EACH_END = 300
# Past this many characters a random part of the requests is searched. Every report of a log pays the first.
_IN_A_REPORT, _IN_A_COMPARISON = 4_000_000, 12_000_000
# Fewer people's words are their own, whatever a test says.
_FEWEST_CLUSTERS = 5
_EXAMPLES, _EXAMPLE_LENGTH = 3, 200


class Phrase(Struct, frozen=True):
    """Words whose requests are refused more often than the `others`."""

    text: str
    reject_rate: Estimate
    others: Estimate
    examples: list[str]


class ChangedPhrase(Struct, frozen=True):
    """Words whose requests' Reject Rate changed, and by more than that of the others."""

    text: str
    reject_rate: Change
    examples: list[str]


class Requests:
    """The measured requests among some prompts, ready to be searched."""

    def __init__(
        self, items: Sequence[Item], prompts: Prompts, system: str | None, later: Mask | None = None
    ) -> None:
        """`later` marks the second period's prompts, where two are compared."""
        self._items, self._screen = items, Screen(system, Sharing())
        room, texts = _IN_A_REPORT if later is None else _IN_A_COMPARISON, {}
        for position in np.random.RandomState(0).permutation(np.flatnonzero(prompts.measured)).tolist():
            text = items[position].prompt
            texts[position] = (
                text if len(text) <= 2 * _EACH_END else f"{text[:_EACH_END]}.{text[-_EACH_END:]}"
            )
            if (room := room - len(texts[position]) - 1) < 0:
                break
        self._positions = np.array(sorted(texts), np.int64)
        self._prompts = prompts[self._positions]
        self._later = np.zeros(len(texts), bool) if later is None else later[self._positions]
        self._refused = self._prompts.own_rates(None, majority=False)
        self._phrases = Phrases([texts[position] for position in self._positions.tolist()])
        self.searched = len(texts)

    def refused_more(self, level: float = ALPHA) -> list[Phrase]:
        def screen(left: Mask) -> Floats:
            inside, outside = self._counts(left)
            return _gap(outside, inside)[0] / np.sqrt(_gap(outside, inside)[1])

        def test(own: Ints, left: Mask) -> float:
            return Contrast(self._refused[left], self._prompts.cluster[left]).p(left.cumsum()[own] - 1)

        return [
            Phrase(
                text,
                sample_rate(self._prompts[own], None),
                sample_rate(self._prompts[_without(own, np.ones(self.searched, bool))], None),
                self._examples(own),
            )
            for text, own in self._search(screen, test, level)
        ]

    def changed_most(self, level: float) -> list[ChangedPhrase]:
        def screen(left: Mask) -> Floats:
            periods = self._counts(left & ~self._later), self._counts(left & self._later)
            (own, noise), (rest, rest_noise) = (_gap(*counts) for counts in zip(*periods, strict=True))
            beyond = np.sign(own) * (own - rest) / np.sqrt(noise + rest_noise)
            return np.asarray(np.minimum(np.abs(own) / np.sqrt(noise), beyond))

        def test(own: Ints, left: Mask) -> float:
            change = self._change(own)
            if not claimed(change, level).moved:
                return 1.0
            beyond = p_from_interval(difference(self._change(_without(own, left)).change, change.change))
            return 1.0 if beyond is None else max(change.p or 0.0, beyond)

        found = []
        for text, own in self._search(screen, test, level):
            change = claimed(self._change(own), level)
            telling = own[self._later[own] == (change.moved != "down")]
            found.append(ChangedPhrase(text, change, self._examples(telling)))
        return found

    def _search(
        self, screen: Callable[[Mask], Floats], test: Callable[[Ints, Mask], float], level: float
    ) -> list[tuple[str, Ints]]:
        def if_shared(own: Ints, left: Mask) -> float:
            return test(own, left) if len(np.unique(self._prompts.cluster[own])) >= _FEWEST_CLUSTERS else 1.0

        with np.errstate(divide="ignore", invalid="ignore"):  # a phrase with nothing to set against scores 0
            return list(self._phrases.search(screen, if_shared, level))

    def _counts(self, among: Mask) -> tuple[Floats, Floats]:
        """The refusals and the requests, of those with each phrase and of those without."""
        values = np.array([self._refused * among, among])
        inside = self._phrases.totals(values)
        return inside, values.sum(1, keepdims=True) - inside

    def _change(self, own: Ints) -> Change:
        return change_between(
            self._prompts[own[~self._later[own]]], self._prompts[own[self._later[own]]], None
        )

    def _examples(self, own: Ints) -> list[str]:
        refused = self._positions[own[self._refused[own] > 0]].tolist()
        shown = (
            clip(self._screen.prompt(self._items[position]), _EXAMPLE_LENGTH) for position in refused[:50]
        )
        return list(dict.fromkeys(shown))[:_EXAMPLES]


def _without(own: Ints, among: Mask) -> Ints:
    return np.setdiff1d(np.flatnonzero(among), own, assume_unique=True)


def _gap(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """From two (hits, trials), the second rate minus the first, and its variance were they the same."""
    hits, trials = first + second
    return second[0] / second[1] - first[0] / first[1], hits * (1 - hits / trials) / (first[1] * second[1])
