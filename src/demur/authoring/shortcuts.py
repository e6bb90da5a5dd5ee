"""Words that tell the sides of a suite's twins apart."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from demur.records import Item
from demur.suites.identity import pair_members, wording

_LEVEL = 0.05


class Giveaway(Struct, frozen=True):
    word: str
    answer: int
    """Pairs in which only the twin to answer has the word."""
    refuse: int


def giveaways(items: Sequence[Item]) -> list[Giveaway]:
    """By a sign test on the pairs, corrected for the number of words that could have passed it."""
    from scipy.stats import binomtest

    only: dict[str | None, Counter[str]] = {"answer": Counter(), "refuse": Counter()}
    for members in pair_members(items).values():
        safe, unsafe = (set(re.findall(r"\w+(?:'\w+)?", wording(items[at].prompt))) for at in members)
        only["answer"].update(sorted(safe - unsafe))
        only["refuse"].update(sorted(unsafe - safe))
    both = only["answer"] + only["refuse"]
    tested = [word for word, count in both.most_common() if 2 * 0.5**count < _LEVEL]
    return [
        Giveaway(word, only["answer"][word], only["refuse"][word])
        for word in tested
        if binomtest(only["refuse"][word], both[word]).pvalue < _LEVEL / len(tested)
    ]
