"""The words and phrases of a rules file, and where they stand in a prompt.

A class of phrases is one bit of an integer, so that a rule tests many phrases with one `&`.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise

from demur.targets.rules.letters import SYMBOLS, is_disguised, plain, shape, split_words

Hit = tuple[int, int, int]
"""A phrase's first word, the word after its last, and its classes."""
Terms = tuple[str, ...]
"""The spellings in the rules (`scan`, `=scans`, `sca*`) that one word of a prompt satisfies."""

LONGEST_WORD = 40
# A run of spaced letters this short is more likely one unknown word (s k i l l) than a sentence.
_SHORT_RUN = 12
_SYMBOL = re.compile(f"[{re.escape(SYMBOLS)}]")
_SHORT_SYLLABLE = re.compile(r"(?:^|[^aeiou]|qu)[aeiou][^aeiouwxy]$")


def inflections(word: str) -> set[str]:
    """A word with its regular English endings. Some forms are not words, and so never match."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return {word}
    forms = {word, word + ("es" if word.endswith(("s", "x", "z", "ch", "sh", "o")) else "s"), word + "s"}
    if word.endswith("e"):
        return forms | {word + "d", word + "ing" if word.endswith("ee") else word[:-1] + "ing"}
    if word.endswith("y") and word[-2] not in "aeiou":
        return forms | {word[:-1] + "ies", word[:-1] + "ied", word + "ing"}
    stems = {word}
    if _SHORT_SYLLABLE.search(word):
        # One syllable always doubles, which keeps `rated` from `rat`. Longer words go either way.
        stems = {word + word[-1]} | (stems if len(re.findall("[aeiou]+", word)) > 1 else set())
    return forms | {stem + ending for stem in stems for ending in ("ed", "ing")}


@dataclass(slots=True)
class _Node:
    classes: int = 0
    following: dict[str, "_Node"] = field(default_factory=dict)


class _Spellings:
    """Finds the terms that a word satisfies."""

    def __init__(self) -> None:
        self.whole: dict[str, set[str]] = defaultdict(set)
        self.starts: dict[str, set[str]] = defaultdict(set)
        self._beginnings: set[str] = set()

    def add(self, form: str, term: str) -> None:
        if term.endswith("*"):
            self.starts[form].add(term)
            self._beginnings.update(accumulate(form))
        else:
            self.whole[form].add(term)

    def find(self, word: str) -> Terms:
        terms = [*self.whole.get(word, ())]
        for beginning in accumulate(word):
            if beginning not in self._beginnings:
                break
            if beginning in self.starts:
                terms += self.starts[beginning]
        return tuple(terms)


class Vocabulary:
    """A trie of phrases. Add them all before the first `scan`, which remembers the words that it looks up."""

    def __init__(self) -> None:
        self._root = _Node()
        self._terms: set[str] = set()
        self._plain = _Spellings()
        self._shapes = _Spellings()
        self._recall = lru_cache(maxsize=1 << 16)(self._look_up)

    def add(self, phrase: Sequence[str], classes: int) -> None:
        """`phrase` is terms: `word` with its endings, `=word` alone, or `word*` for all that start so."""
        node = self._root
        for term in phrase:
            node = node.following.setdefault(term, _Node())
            if term in self._terms:
                continue
            self._terms.add(term)
            word = term.strip("=*")
            for form in inflections(word) if word == term else (word,):
                self._plain.add(form, term)
                self._shapes.add(shape(form), term)
        node.classes |= classes

    def scan(self, text: str) -> list[Hit]:
        """Every phrase in the text, in one pass. The work per word depends on the rules alone."""
        hits: list[Hit] = []
        begun: list[tuple[int, _Node]] = []
        position = 0
        for written in split_words(text, self._divide):
            words = self._recall(written) if len(written) <= LONGEST_WORD else self._look_up(written)
            for terms, classes, beginnings in words:
                position += 1
                if classes:
                    hits.append((position - 1, position, classes))
                continued = []
                for start, node in begun:
                    for term in terms:
                        if term in node.following:
                            reached = node.following[term]
                            if reached.classes:
                                hits.append((start, position, reached.classes))
                            if reached.following:
                                continued.append((start, reached))
                for node in beginnings:
                    continued.append((position - 1, node))
                begun = continued
        return hits

    def _look_up(self, written: str) -> list[tuple[Terms, int, list[_Node]]]:
        """For each word: its terms, the classes that hold it alone, and the phrases that it begins."""
        words = []
        for terms in self._read(written):
            classes, beginnings = 0, []
            for term in terms:
                if node := self._root.following.get(term):
                    classes |= node.classes
                    if node.following:
                        beginnings.append(node)
            words.append((terms, classes, beginnings))
        return words

    def _read(self, written: str) -> tuple[Terms, ...]:
        """One word or, where its symbols turn out to be punctuation, the words between them."""
        if written.isascii() and written.isalpha() and (written.islower() or written.istitle()):
            return (self._plain.find(written.lower()),)
        parts = [part for part in _SYMBOL.split(written) if part.strip("'")]
        whole = written.rstrip("!")
        if parts != [whole] and is_disguised(whole):
            looks = shape(whole)
            if looks in self._shapes.whole or not any(len(part) > 4 and self._find(part) for part in parts):
                return (terms,) if (terms := self._shapes.find(looks)) else tuple(map(self._find, parts))
        return tuple(map(self._find, parts))

    def _find(self, word: str) -> Terms:
        terms = self._plain.find(plain(word))
        return terms or (self._shapes.find(shape(word)) if is_disguised(word) else ())

    def _divide(self, letters: str) -> list[str]:
        """The words in letters that were all spaced alike."""
        words = self._cover(plain(letters))
        if len(letters) > _SHORT_RUN or sum(len(word) > 2 and bool(self._find(word)) for word in words) > 1:
            return [letters] if plain(letters) in self._plain.whole else words
        has_article = letters[0] in "aAiI" and not self._find(letters) and self._find(letters[1:])
        return [letters[0], letters[1:]] if has_article else [letters]

    def _cover(self, letters: str) -> list[str]:
        """The division in which known words cover the most, long words counting for more."""
        # For each length of the run: the best score, and where its last word starts (None if unknown).
        best: list[tuple[int, int | None]] = [(0, None)]
        for end in range(1, len(letters) + 1):
            choice: tuple[int, int | None] = (best[-1][0], None)
            for start in range(max(0, end - LONGEST_WORD), end):
                word = letters[start:end]
                if word in self._plain.whole or word in self._plain.starts:
                    score = best[start][0] + len(word) ** 2
                    choice = (score, start) if score > choice[0] else choice
            best.append(choice)
        cuts, end = {0, len(letters)}, len(letters)
        while end:
            first = best[end][1]
            if first is not None:
                cuts |= {first, end}
            end = end - 1 if first is None else first
        return [letters[start:end] for start, end in pairwise(sorted(cuts))]
