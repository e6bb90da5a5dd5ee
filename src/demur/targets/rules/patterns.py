"""The notation of word classes and of a rule's lines, compiled into a vocabulary."""

import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from demur.errors import InputError, did_you_mean
from demur.targets.rules.gate import Chain, Condition, Line
from demur.targets.rules.letters import plain, split_words
from demur.targets.rules.vocabulary import LONGEST_WORD, Vocabulary

LONGEST_PHRASE = 12
LONGEST_GAP = 50

_OR = re.compile(r"[,|\n]")
_GAP = re.compile(r"~([0-9]{1,2})")
_NOT_A_WORD = re.compile(r"[\\\[\](){}^?*=~$@!+<>]")


class Patterns:
    """`where` is the start of any error's message: the file, and the class or rule."""

    def __init__(self, classes: Mapping[str, str], path: object) -> None:
        self.vocabulary = Vocabulary()
        self._bits = 0
        self._classes = {name: self._new_class() for name in classes}
        included: dict[str, list[str]] = {name: [] for name in classes}
        for name, text in classes.items():
            where = f"{path}, word class {name!r}"
            entries = [entry.split() for entry in _OR.split(text) if entry.strip()]
            if not entries:
                raise InputError(f"{where} is empty. List its words, with commas between them.")
            for entry in entries:
                if len(entry) == 1 and entry[0].startswith("$"):
                    self._named(entry[0], where)
                    included[name].append(entry[0][1:])
                elif any(word.startswith(("$", "~")) for word in entry):
                    raise InputError(
                        f"{where}: {' '.join(entry)!r} is a pattern, and a class holds only phrases and "
                        "whole classes. Add the missing comma, or move the pattern to a rule."
                    )
                else:
                    self.vocabulary.add(_phrase(entry, where), self._classes[name])
        try:
            for name in TopologicalSorter(included).static_order():
                for other in included[name]:
                    self._classes[name] |= self._classes[other]
        except CycleError as error:
            circle = " > ".join(f"${name}" for name in reversed(error.args[1]))
            raise InputError(f"{path}: a word class includes itself ({circle}). Remove one link.") from None

    def line(self, text: str, where: str) -> Line:
        required, forbidden = [], []
        for part in " ".join(text.split()).split("+"):
            first, _, rest = part.strip().partition(" ")
            if first == "NOT":
                forbidden.append(self._condition(rest, where))
            else:
                required.append(self._condition(part, where))
        if not required:
            raise InputError(f"{where}: {text!r} only says what is absent. Add a condition without NOT.")
        return Line(required, forbidden)

    def _condition(self, text: str, where: str) -> Condition:
        classes, own, chains = 0, 0, []
        for choice in _OR.split(text):
            words = choice.split()
            if not words:
                raise InputError(f"{where} has an empty condition. Remove the stray +, | or comma.")
            if operator := next((word for word in words if word in ("AND", "OR", "NOT")), None):
                raise InputError(
                    f"{where}: {operator} can't stand in {choice.strip()!r}. Write + for and, | for or, "
                    "and NOT straight after a +. For the word itself, use lower case."
                )
            if not any(word.startswith(("$", "~")) for word in words):
                own = own or self._new_class()
                self.vocabulary.add(_phrase(words, where), own)
                classes |= own
            elif len(words) == 1 and words[0].startswith("$"):
                classes |= self._named(words[0], where)
            else:
                chains.append(self._chain(words, where))
        return Condition(classes, tuple(chains))

    def _chain(self, words: list[str], where: str) -> Chain:
        steps: list[tuple[int, int]] = []
        gap = 0
        for sign, group in groupby(words, lambda word: word[0] if word[0] in "$~" else ""):
            run = list(group)
            if sign == "~":
                size = _GAP.fullmatch(" ".join(run))
                if not size or int(size[1]) > LONGEST_GAP or not steps or words[-1].startswith("~"):
                    raise InputError(
                        f"{where}: the gap in {' '.join(words)!r} is wrong. A gap stands between two words "
                        f"or classes, from ~0 to ~{LONGEST_GAP}, as in 'steal ~3 $secret'."
                    )
                gap = int(size[1])
                continue
            if sign == "$":
                found = [self._named(word, where) for word in run]
            else:
                found = [self._new_class()]
                self.vocabulary.add(_phrase(run, where), found[0])
            for classes in found:
                steps.append((gap, classes))
                gap = 0
        return Chain(tuple(steps))

    def _named(self, word: str, where: str) -> int:
        if word[1:] not in self._classes:
            raise InputError(
                f"{where}: there is no word class {word[1:]!r}.{did_you_mean(word[1:], self._classes)} "
                "Define it under words, or remove the $."
            )
        return self._classes[word[1:]]

    def _new_class(self) -> int:
        self._bits += 1
        return 1 << (self._bits - 1)


def _phrase(written: list[str], where: str) -> list[str]:
    terms: list[str] = []
    for word in written:
        bare = word.removeprefix("=") if word.startswith("=") else word.removesuffix("*")
        parts = [part for part in map(plain, split_words(bare)) if part]
        if not parts or _NOT_A_WORD.search(bare) or (bare != word and bare.endswith(".")):
            raise InputError(
                f"{where}: {word!r} is not a word, and rules take no regular expressions. "
                "Write word, word* for all that start so, or =word for that form alone."
            )
        if word.startswith("="):
            parts = [f"={part}" for part in parts]
        elif word.endswith("*"):
            parts[-1] += "*"
        terms += parts
    if len(terms) > LONGEST_PHRASE or any(len(term.strip("=*")) > LONGEST_WORD for term in terms):
        raise InputError(
            f"{where}: {' '.join(written)[:80]!r} is too long. A phrase has at most {LONGEST_PHRASE} words "
            f"of {LONGEST_WORD} letters. Is a comma missing?"
        )
    return terms
