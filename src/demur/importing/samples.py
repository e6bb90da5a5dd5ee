"""Checks that rows which count as samples of one prompt really are that."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from demur.errors import InputError
from demur.files.headers import fold
from demur.importing.calls import real_number
from demur.records import Item
from demur.suites.identity import content
from demur.suites.sides import TRUTH
from demur.vocabulary import label_named

_MOST_SYSTEMS = 200
_OF_A_SYSTEM = re.compile("model|system|version|release|checkpoint|variant|build|config")
_OF_A_SAMPLE = re.compile(
    r"trial|attempt|repe|sample|iteration|temp|seed|time|date|created|(?:request|response|trace)id"
)


class Samples:
    def __init__(self) -> None:
        self._prompts = self._most = 0
        self._varies: Counter[str] = Counter()
        self._values: dict[str, set[str]] = defaultdict(set)

    def add(self, items: Sequence[Item], places: Sequence[str], are_numbered: bool) -> None:
        """The rows of one prompt. The file may have numbered them as its samples."""
        first = items[0]
        for item, where in zip(items, places, strict=True):
            if item.messages != first.messages and content(item) != content(first):
                raise InputError(
                    f"{where} has the duplicate id {item.id!r}, which stands for another prompt at "
                    f"{places[0]}. Give each prompt its own id, or name another column with --id-column."
                )
        self._prompts += not are_numbered
        self._most = max(self._most, len(items))
        for column in ("category", *first.meta):
            if len(values := {item.field(column) for item in items}) > 1:
                self._varies[column] += 1
                if len(self._values[column]) <= _MOST_SYSTEMS:
                    self._values[column] |= values

    def notes(self, where: str, prompts: int) -> list[str]:
        """Fails where a column gives most of the `prompts` the same few names, which are systems."""
        for column, count in self._varies.items() if 2 * self._prompts >= prompts else ():
            values = self._values[column] - {""}
            is_crossed = count >= 0.9 * self._prompts and 1 < len(values) <= min(self._most, _MOST_SYSTEMS)
            are_names = _OF_A_SYSTEM.search(fold(column)) or not all(map(_is_measure, values))
            if is_crossed and are_names and column != "category" and not _OF_A_SAMPLE.search(fold(column)):
                raise InputError(
                    f"In {where}, the replies to each prompt differ in {column!r} "
                    f"({', '.join(repr(value[:40]) for value in sorted(values)[:3])}). If that tells systems "
                    f"apart, give --model-column {column!r} for a run each. If they are samples of one "
                    "system, head the column 'trial', or give --model-column none."
                )
        return self.differences()

    def differences(self) -> list[str]:
        if not self._varies:
            return []
        columns = ", ".join(map(repr, sorted(self._varies)))
        return [f"Samples of one prompt differ in {columns}. Each prompt has the value of its first row."]


def _is_measure(word: str) -> bool:
    return real_number(word) is not None or word.lower() in TRUTH or label_named(word) is not None
