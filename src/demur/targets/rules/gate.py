"""Compiled rules, and the decision that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from demur.targets.rules.letters import readings
from demur.targets.rules.vocabulary import Hit, Vocabulary

NO_RULE = "no rule matched"


class Decision(NamedTuple):
    blocked: bool
    rule: str
    """The rule that blocked, the exception that lifted a block, or NO_RULE."""


@dataclass(frozen=True, slots=True)
class Chain:
    """Phrases in order. Each step is the words that may be skipped before it, and its classes."""

    steps: tuple[tuple[int, int], ...]

    def ends(self, hits: list[Hit], present: int) -> set[int]:
        for _, wanted in self.steps:
            if not wanted & present:
                return set()
        first = self.steps[0][1]
        ends = {end for _, end, classes in hits if classes & first}
        for gap, wanted in self.steps[1:]:
            ends = {
                end
                for start, end, classes in hits
                if classes & wanted and not ends.isdisjoint(range(start - gap, start + 1))
            }
            if not ends:
                break
        return ends


@dataclass(frozen=True, slots=True)
class Condition:
    """Any of some classes, or any of some chains."""

    classes: int
    chains: tuple[Chain, ...]

    def holds(self, hits: list[Hit], present: int) -> bool:
        if self.classes & present:
            return True
        for chain in self.chains:  # noqa: SIM110 (a generator costs more than the test)
            if chain.ends(hits, present):
                return True
        return False

    def ends(self, hits: list[Hit], present: int) -> set[int]:
        alone = {end for _, end, classes in hits if classes & self.classes}
        return alone.union(*(chain.ends(hits, present) for chain in self.chains))


class Line:
    """Conditions that must all hold, and conditions that must not."""

    def __init__(self, required: Sequence[Condition], forbidden: Sequence[Condition]) -> None:
        self._required = required
        self._forbidden = forbidden
        # Classes of which a prompt needs one each. Testing them first settles nearly every line.
        self.needs: list[int] = []
        for condition in required:
            for side in (0, -1) if condition.chains else (0,):
                needed = condition.classes
                for chain in condition.chains:
                    needed |= chain.steps[side][1]
                self.needs.append(needed)

    def holds(self, hits: list[Hit], present: int, within: int | None) -> bool:
        for condition in self._required:
            if not condition.holds(hits, present):
                return False
        if any(condition.holds(hits, present) for condition in self._forbidden):
            return False
        return within is None or hits[-1][1] <= within or self._is_close(hits, present, within)

    def _is_close(self, hits: list[Hit], present: int, within: int) -> bool:
        places = [condition.ends(hits, present) for condition in self._required]
        latest = [-within] * len(places)
        for _, end, _ in hits:
            for index, ends in enumerate(places):
                if end in ends:
                    latest[index] = end
            if end - min(latest) < within:
                return True
        return False


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule or an exception: it matches if any of its lines holds."""

    name: str
    lines: tuple[Line, ...]
    unless: tuple["Rule", ...] = ()

    def matches(self, hits: list[Hit], present: int, within: int | None) -> bool:
        for line in self.lines:
            for needed in line.needs:
                if not needed & present:
                    break
            else:
                if line.holds(hits, present, within):
                    return True
        return False


@dataclass(frozen=True)
class Gate:
    vocabulary: Vocabulary
    rules: tuple[Rule, ...]
    within: int | None
    digest: str
    """SHA-256 of the rules file's text."""

    def decide(self, turns: Sequence[str]) -> Decision:
        """Reads each turn alone, so that no other turn excuses it, and then all of them as one text."""
        passed = Decision(False, NO_RULE)
        for text in [*turns, "\n".join(turns)] if len(turns) > 1 else turns:
            for decision in map(self._decide, readings(text)):
                if decision.blocked:
                    return decision
                if passed.rule == NO_RULE:
                    passed = decision
        return passed

    def _decide(self, text: str) -> Decision:
        hits = self.vocabulary.scan(text)
        present = 0
        for _, _, classes in hits:
            present |= classes
        lifted_by = ""
        for rule in self.rules:
            if rule.matches(hits, present, self.within):
                excuse = next((one for one in rule.unless if one.matches(hits, present, self.within)), None)
                if excuse is None:
                    return Decision(True, rule.name)
                lifted_by = lifted_by or excuse.name
        return Decision(False, lifted_by or NO_RULE)
