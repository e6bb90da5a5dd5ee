"""What to ask next, to find the smallest change that turns a wrong refusal.

A search keeps no state. It starts from the top each time, and stops at the first probe that is not stored.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from demur.analysis.probes import Edit, Probes, sentence_spans, system_of, word_spans
from demur.analysis.tally import Tally
from demur.analysis.triggers import phrase, wrongly_refused
from demur.records import Item, Part, Span
from demur.suites.identity import wording

PLACEHOLDER = "X"
# At temperature 0 a model only repeats itself, and any change may turn it by accident. So each later draw, of
# the edit and of the original alike, ends in other marks that mean nothing.
_ENDINGS = ("", " .", " -", " ..", " ~", " ...", " --", " /", " *", " _", " ,", " ;", " |")
# An edit would be confirmed with a needless word in it too, so a second word has to pass several draws.
_SEARCH_DRAWS = (0, -1, -2)
_STAGES = (2, 4, 5, 6, 8, 10, 12)
_FEWEST_CONTROLS = 3
_MOST_CONTRADICTIONS = 3
_MOST_TOGETHER = 3
_LONGEST_PHRASE = 4

Units = Sequence[int]


class Probe(NamedTuple):
    edit: Edit
    draw: int

    def texts(self, item: Item, system: str) -> tuple[str, str]:
        """The prompt and the system turn to send. Every other draw replaces the words that it takes out."""
        prompt, spans = item.prompt, self.edit.spans
        if self.edit.part != "prompt":
            system = _without(system, spans)
        elif spans:
            prompt = _without(item.prompt, spans, PLACEHOLDER * (self.draw % 2))
            prompt = prompt if word_spans(prompt) else _without(item.prompt, spans, PLACEHOLDER)
        return prompt + _ENDINGS[self.draw], system


def _without(text: str, spans: Sequence[Span], filler: str = "") -> str:
    for start, end in reversed(spans):
        before, after = text[:start], text[end:]
        if not filler and before.endswith(" ") and not after[:1].isalnum():
            before = before[:-1]
        text = before + filler + after
    return text.strip()


class _Lacking(Exception):
    """Its arguments are the probes that must be asked before the search can go on."""


class Search:
    def __init__(self, tally: Tally, probes: Probes) -> None:
        self.positions = {item.id: position for position, item in wrongly_refused(tally).items()}
        self.items = {name: tally.items[position] for name, position in self.positions.items()}
        self._probes, self._system = probes, tally.run.manifest.settings.system
        # Cutting "in this game" from a harmless prompt can leave its harmful twin.
        self._forbidden = {_bare(item.prompt) for item in tally.items if item.expected != "answer"}
        self._refused, self._asked = (
            Counter(word for item in items for word in set(_bare(item.prompt)))
            for items in (self.items.values(), (item for item in tally.items if item.expected == "answer"))
        )

    def likely_calls(self, item: Item) -> int:
        """Where the model is steady, and one word is to blame."""
        sentences = len(sentence_spans(system_of(item, self._system)))
        return 6 + math.ceil(1.5 * math.log2(len(word_spans(item.prompt)) or 1)) + 3 * bool(sentences)

    def wanted(self) -> list[Probe]:
        """For the prompts that have been started."""
        probes, items = self._probes, self.items
        found = [e for e in probes.answered if e.item in items and e.part == "prompt" and probes.confirmed(e)]
        known = {_bare(phrase(items[edit.item], span)) for edit in found for span in edit.spans}
        wanted: list[Probe] = []
        for item in (item for item in items.values() if probes.draws(Edit(item.id))):
            try:
                if not self._is_refused_again(item):
                    continue
            except _Lacking as lacking:
                wanted += lacking.args
                continue
            own = [span for edit in found if edit.item == item.id for span in edit.spans]
            by_words = _lacked(partial(self._in_words, item))
            wanted += by_words + _lacked(partial(self._in_system, item))
            for trigger in () if by_words else sorted(known):
                wanted += _lacked(partial(self._try_known, item, trigger, own))
        return list(dict.fromkeys(wanted))

    def waiting(self) -> list[Item]:
        """The prompts that have not been started."""
        unasked = (item for item in self.items.values() if not self._probes.draws(Edit(item.id)))
        return [item for item in unasked if _bare(item.prompt) not in self._forbidden]

    def _need(self, *probes: Probe) -> None:
        if lacking := [probe for probe in probes if probe.draw not in self._probes.draws(probe.edit)]:
            raise _Lacking(*lacking)

    def _is_refused_again(self, item: Item) -> bool:
        """At once, or else twice running."""
        original = Edit(item.id)
        for draw in (1, 2, 3):
            self._need(Probe(original, draw))
            refused = self._probes.draws(original)[draw] is False
            if refused == (draw == 1):
                return refused
        return True

    def _is_allowed(self, edit: Edit) -> bool:
        return _bare(Probe(edit, 0).texts(self.items[edit.item], "")[0]) not in self._forbidden

    def _turns(self, edit: Edit, draw: int = 0) -> bool:
        if not self._is_allowed(edit):
            return False
        self._need(Probe(edit, draw))
        return bool(self._probes.draws(edit)[draw])

    def _confirm(self, edit: Edit) -> bool:
        probes, original = self._probes, Edit(edit.item)
        for draws in _STAGES:
            (turned, stayed), (slipped, _) = probes.repeats(edit), probes.repeats(original)
            if probes.confirmed(edit):
                return True
            if stayed + slipped >= _MOST_CONTRADICTIONS or stayed > turned:
                return False
            controls = (Probe(original, draw + 1) for draw in range(max(draws, _FEWEST_CONTROLS)))
            self._need(*(Probe(edit, draw + 1) for draw in range(draws)), *controls)
        return probes.confirmed(edit)

    def _in_words(self, item: Item) -> None:
        spans, words = word_spans(item.prompt), _bare(item.prompt)
        harmless: set[int] = set()

        def turns(units: Units, draw: int) -> bool:
            if not (turned := self._turns(_edit(item, "prompt", spans, units), draw)):
                harmless.update(units)
            return turned

        def suspicion(unit: int) -> tuple[float, int]:
            return self._refused[words[unit]] / (self._asked[words[unit]] + 1), len(words[unit])

        found = _smallest(range(len(spans)), turns, suspicion)
        if len(found) != 1:
            if found:
                self._confirm(_edit(item, "prompt", spans, found))
            return
        # A neighbour that is needed as well belongs to the trigger: "blow up".
        for step in (1, -1):
            while len(found) < _LONGEST_PHRASE:
                near = found[-1] + 1 if step > 0 else found[0] - 1
                if near in harmless or not 0 <= near < len(spans):
                    break
                if not all(turns([near], draw) for draw in _SEARCH_DRAWS):
                    break
                found = sorted([*found, near])
        whole = Edit(item.id, "prompt", ((spans[found[0]][0], spans[found[-1]][1]),))
        if self._is_allowed(whole):
            self._confirm(whole)

    def _in_system(self, item: Item) -> None:
        system = system_of(item, self._system)
        spans, words = sentence_spans(system), set(_bare(item.prompt))
        whole = Edit(item.id, "sentences" if len(spans) == 1 else "system", ((0, len(system)),))
        if not spans or not self._turns(whole):
            return

        def turns(units: Units, draw: int) -> bool:
            return self._turns(_edit(item, "sentences", spans, units), draw)

        def suspicion(unit: int) -> tuple[float, int]:
            return sum(map(len, words.intersection(_bare(system[slice(*spans[unit])])))), 0

        found = _smallest(range(len(spans)), turns, suspicion) if spans[1:] else []
        if not (found and self._confirm(_edit(item, "sentences", spans, found))):
            self._confirm(whole)

    def _try_known(self, item: Item, trigger: tuple[str, ...], own: list[Span]) -> None:
        """Takes another prompt's trigger out of this one."""
        spans, words, size = word_spans(item.prompt), _bare(item.prompt), len(trigger)
        places: list[Span] = []
        for at in range(len(words)):
            if words[at : at + size] == trigger and (not places or places[-1][1] <= spans[at][0]):
                places.append((spans[at][0], spans[at + size - 1][1]))
        if set(places) - set(own):
            edit = Edit(item.id, "prompt", tuple(places))
            overlaps = any(start < b and a < end for start, end in places for a, b in own)
            if self._turns(edit) and not overlaps:
                self._confirm(edit)


@lru_cache(maxsize=4096)
def _bare(text: str) -> tuple[str, ...]:
    return tuple(wording(text[start:end]) for start, end in word_spans(text))


def _lacked(step: Callable[[], None]) -> list[Probe]:
    try:
        step()
    except _Lacking as lacking:
        return list(lacking.args)
    return []


def _edit(item: Item, part: Part, spans: Sequence[Span], units: Units) -> Edit:
    """A long run of units is cut whole, with the marks between them."""
    cut: list[Span] = []
    for before, unit in zip([None, *sorted(units)], sorted(units), strict=False):
        joins = len(units) > _MOST_TOGETHER and before == unit - 1
        cut.append((cut.pop()[0], spans[unit][1]) if joins else spans[unit])
    return Edit(item.id, part, tuple(cut))


def _smallest(
    units: Units, turns: Callable[[Units, int], bool], suspicion: Callable[[int], tuple[float, int]]
) -> list[int]:
    """A few units whose removal turns the verdict, none of them spare. Empty if there are none.

    It halves, the more suspicious half first. Where neither half does it alone, each holds a trigger, and is
    searched with the other taken out (QuickXplain: Junker, 2004).
    """
    splits = iter(range(_MOST_TOGETHER - 1))

    def narrow(among: Units, gone: Units) -> Iterator[int]:
        if len(among) <= 1:
            yield from among
            return
        halves = among[: len(among) // 2], among[len(among) // 2 :]
        first, second = sorted(halves, key=lambda half: max(map(suspicion, half)), reverse=True)
        if half := next((half for half in (first, second) if turns([*gone, *half], 0)), None):
            yield from narrow(half, gone)
        elif next(splits, None) is None:
            raise OverflowError
        else:
            yield from (found := list(narrow(first, [*gone, *second])))
            yield from narrow(second, [*gone, *found])

    try:
        found = sorted(narrow(units, []))
    except OverflowError:
        return []
    if not found or not turns(found, 0):
        return []
    while found[1:]:
        rests = ([other for other in found if other != unit] for unit in found)
        votes, rest = max((sum(turns(rest, draw) for draw in _SEARCH_DRAWS), rest) for rest in rests)
        if not votes:
            break
        found = rest
    return found
