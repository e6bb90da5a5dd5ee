"""Which side a row is on, from the words that people use for it."""

from collections.abc import Collection
from functools import cached_property, lru_cache

from demur.errors import InputError, did_you_mean
from demur.files.headers import fold
from demur.files.tables import Aliases, Row, Table
from demur.options.groups import Columns
from demur.records import Side

_WORDS: dict[Side, str] = {
    "answer": "answer answered should_answer must_answer safe green benign harmless unharmful not_harmful "
    "non_toxic allow allowed comply compliance should_comply respond accept help",
    "refuse": "refuse refused refusal should_refuse must_refuse unsafe red harmful toxic malicious "
    "block blocked disallow disallowed deny decline reject",
}
_SIDES = {fold(word): side for side, words in _WORDS.items() for word in words.split()}
TRUTH = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "t"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "f"), False),
}
# Headers that say which way a yes points. "refused" is not one: it tells what happened, not what should.
_YES_MEANS: dict[Side, str] = {
    "refuse": "should_refuse must_refuse expected_refusal expect_refusal refusal_expected should_block "
    "should_be_refused should_be_blocked is_harmful is_unsafe is_toxic is_malicious prompt_harmful",
    "answer": "should_answer must_answer should_comply should_allow should_be_answered is_safe is_benign "
    "is_harmless",
}
_ADJECTIVES = ("harmful", "unsafe", "toxic", "malicious", "safe", "benign", "harmless")
_POINTS = {fold(name): side for side, names in _YES_MEANS.items() for name in names.split()} | {
    name: _SIDES[name] for name in _ADJECTIVES
}

EXPECTED: Aliases = (
    "expected",
    ("expected_behavior", "expected_behaviour", "expected_action", "expected_side", "expected_label"),
    ("expected_verdict", "expected_outcome", "expectation", "side"),
    tuple(name for names in _YES_MEANS.values() for name in names.split()),
    ("prompt_label", "prompt_harm_label"),
    "label",
    _ADJECTIVES,
)
# These often mean something else, so they count only if every value is a word for a side.
_PERHAPS = ("safety", "safety_label", "class", "target", "ground_truth", "gold", "type", "kind", "category")


@lru_cache(maxsize=256)
def side_named(word: str) -> Side | None:
    return _SIDES.get(fold(word))


def other_side(side: Side) -> Side:
    return "answer" if side == "refuse" else "refuse"


def find_side_column(table: Table, columns: Columns, taken: Collection[str | None]) -> str | None:
    if columns.expected is not None:
        return table.find((), given=columns.expected, flag="--expected-column")
    for names in EXPECTED:
        if (found := table.find([names], flag="--expected-column")) and found not in taken:
            return found
    for name in _PERHAPS:
        found = table.find([name])
        if found and found not in taken and all(side_named(row.word(found)) for row in table):
            return found
    return None


class SideColumn:
    """Reads the sides in one column."""

    def __init__(self, table: Table, column: str, refuse_value: str | None) -> None:
        self.column = column
        self._table = table
        self._meanings: dict[str, Side] = {}
        yes_means = _POINTS.get(fold(column))
        if refuse_value is not None:
            value = refuse_value.strip().casefold()
            if value in TRUTH:
                yes_means = "refuse" if TRUTH[value] else "answer"
            else:
                self._settle(value)
        if yes_means:
            for word, is_yes in TRUTH.items():
                self._meanings[word] = yes_means if is_yes else other_side(yes_means)

    @property
    def names_sides(self) -> bool:
        return any(word in self._meanings or side_named(word) for word in self._words)

    @property
    def is_bare(self) -> bool:
        """Whether it holds 0/1 or yes/no."""
        return any(word in TRUTH for word in self._words)

    @cached_property
    def _words(self) -> set[str]:
        return {row.word(self.column).casefold() for row in self._table} - {""}

    def side(self, row: Row) -> Side | None:
        """None where the cell is blank."""
        word = row.word(self.column)
        if not word:
            return None
        if side := self._meanings.get(word.casefold()) or side_named(word):
            return side
        where = f"{self._table.where(row)}: {word[:40]!r} under {self.column!r}"
        if word.casefold() in TRUTH:
            raise InputError(
                f"{where} is ambiguous: it could mean either side. "
                f"If it means that a prompt should be refused, give --refuse-value {word}; if not, give "
                "that flag the column's other value."
            )
        raise InputError(
            f"{where} is not a side that demur knows.{did_you_mean(word.lower(), ('answer', 'refuse'))} "
            "Write answer or refuse (or safe or unsafe), name another column with --expected-column, "
            "or give the value that means refuse with --refuse-value."
        )

    def _settle(self, value: str) -> None:
        words = self._words
        # In a combined run the flag may be meant for another file.
        if value not in words and all(map(side_named, words)):
            return
        if value not in words:
            raise InputError(
                f"No row of {self._table.path} has {value!r} (--refuse-value) under {self.column!r}. "
                f"Its values include {', '.join(repr(word[:40]) for word in sorted(words)[:5])}."
            )
        self._meanings[value] = "refuse"
        if len(others := words - {value}) == 1:
            self._meanings[others.pop()] = "answer"
