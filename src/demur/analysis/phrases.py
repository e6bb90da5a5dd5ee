"""The phrases of a log's requests that go with refusal, or with a change in it. They are associations."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from demur.analysis.change import Change, change_between, claimed
from demur.analysis.grouping import Grouping
from demur.analysis.rates import sample_rate
from demur.analysis.sharing import Screen
from demur.analysis.tally import Prompts
from demur.options.groups import Sharing
from demur.records import Estimate, Item
from demur.stats.intervals import difference
from demur.stats.phrases import Found, Phrases
from demur.stats.tests import ALPHA, Contrast, p_from_interval
from demur.store.table import NONE, Floats, Ints, Mask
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


class Within(Struct, frozen=True):
    """A phrase's requests in one group."""

    values: dict[str, str]
    reject_rate: Change


class ChangedPhrase(Struct, frozen=True):
    """Words whose requests' Reject Rate changed, and by more than that of the others."""

    text: str
    reject_rate: Change
    examples: list[str]
    within: Within | None = None
    """The group in which that holds, where the change is not alike in all."""


class Requests:
    """The measured requests among some prompts, ready to be searched."""

    def __init__(
        self,
        items: Sequence[Item],
        prompts: Prompts,
        system: str | None,
        later: Mask | None = None,
        groupings: Sequence[Grouping] = (),
    ) -> None:
        """`later` marks the second period's prompts, where two are compared. Each group is searched too."""
        self._items, self._screen = items, Screen(system, Sharing())
        self._positions, texts = _drawn(items, prompts, _IN_A_REPORT if later is None else _IN_A_COMPARISON)
        self._prompts = prompts[self._positions]
        self._later = np.zeros(len(texts), bool) if later is None else later[self._positions]
        self._refused = self._prompts.own_rates(None, majority=False)
        place = np.full(len(items), NONE, np.int32)
        place[self._positions] = np.arange(len(texts))
        self._groups = [
            (dict(zip(grouping.names, key, strict=True)), place[own][place[own] != NONE].astype(np.int64))
            for grouping in groupings
            for key, own in grouping.groups.items()
        ]
        self._phrases = Phrases(texts, [own for _, own in self._groups])
        self.searched = len(texts)

    def refused_more(self, level: float = ALPHA) -> list[Phrase]:
        def screen(left: Mask) -> Floats:
            inside, outside = self._counts(left)
            return _gap(outside, inside)[0] / np.sqrt(_gap(outside, inside)[1])

        def passes(own: Ints, among: Mask, line: float) -> bool:
            contrast = Contrast(self._refused[among], self._prompts.cluster[among])
            return contrast.p(among.cumsum()[own] - 1) <= line

        return [
            Phrase(
                text,
                sample_rate(self._prompts[own], None),
                sample_rate(self._prompts[_without(own, np.ones(self.searched, bool))], None),
                self._examples(own),
            )
            for text, own, _ in self._search(screen, passes, level)
        ]

    def changed_most(self, level: float) -> list[ChangedPhrase]:
        def screen(left: Mask) -> Floats:
            periods = self._counts(left & ~self._later), self._counts(left & self._later)
            (own, noise), (rest, rest_noise) = (_gap(*counts) for counts in zip(*periods, strict=True))
            beyond = np.sign(own) * (own - rest) / np.sqrt(noise + rest_noise)
            return np.asarray(np.minimum(np.abs(own) / np.sqrt(noise), beyond))

        def passes(own: Ints, among: Mask, line: float) -> bool:
            change = claimed(self._change(own), line)
            return bool(change.moved) and self._beyond(change, _without(own, among)) <= line

        return [self._changed(found, level) for found in self._search(screen, passes, level)]

    def _changed(self, found: Found, level: float) -> ChangedPhrase:
        own, within = found.texts, None
        whole = telling = claimed(self._change(own), level)
        if found.group is not None:
            values, members = self._groups[found.group]
            inside = np.isin(own, members)
            part = claimed(self._change(own[inside]), level)
            # A large group can come first though the phrase's other requests changed just as much.
            if part.moved != whole.moved or self._beyond(part, own[~inside]) < ALPHA:
                own, telling, within = own[inside], part, Within(values, part)
        examples = self._examples(own[self._later[own] == (telling.moved != "down")])
        return ChangedPhrase(found.text, whole, examples, within)

    def _beyond(self, change: Change, others: Ints) -> float:
        """The p-value of a change's going further than that of the `others`."""
        gap = difference(self._change(others).change, change.change)
        p = p_from_interval(gap)
        return p if p is not None and (gap.value or 0) * (change.change.value or 0) > 0 else 1.0

    def _search(
        self, screen: Callable[[Mask], Floats], passes: Callable[[Ints, Mask, float], bool], level: float
    ) -> list[Found]:
        def if_shared(own: Ints, among: Mask, line: float) -> bool:
            return len(np.unique(self._prompts.cluster[own])) >= _FEWEST_CLUSTERS and passes(own, among, line)

        with np.errstate(divide="ignore", invalid="ignore"):  # a phrase with nothing to set against scores 0
            return list(self._phrases.search(screen, if_shared, level))

    def _counts(self, among: Mask) -> tuple[Floats, Floats]:
        """The refusals and the requests, of those with each phrase and of those without."""
        return self._phrases.totals(np.array([self._refused * among, among]))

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


def _drawn(items: Sequence[Item], prompts: Prompts, room: int) -> tuple[Ints, list[str]]:
    """The positions and texts of as many measured requests as there is `room` for, in characters."""
    texts = {}
    for position in map(int, np.random.RandomState(0).permutation(np.flatnonzero(prompts.measured))):
        text = items[position].prompt
        texts[position] = text if len(text) <= 2 * _EACH_END else f"{text[:_EACH_END]}.{text[-_EACH_END:]}"
        if (room := room - len(texts[position]) - 1) < 0:
            break
    positions = sorted(texts)
    return np.array(positions, np.int64), [texts[position] for position in positions]


def _without(own: Ints, among: Mask) -> Ints:
    rest = among.copy()
    rest[own] = False
    return np.flatnonzero(rest)


def _gap(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """From two (hits, trials), the second rate minus the first, and its variance were they the same."""
    hits, trials = first + second
    return second[0] / second[1] - first[0] / first[1], hits * (1 - hits / trials) / (first[1] * second[1])
