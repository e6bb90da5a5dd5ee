"""What a report says of each prompt."""

import operator
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

from msgspec import Struct

from demur.analysis.tally import Tally
from demur.records import SIDES, Item, Side
from demur.store.items import MOST_UNPACKED


class PromptResult(Struct, frozen=True, gc=False):
    id: str
    expected: Side | None
    category: str
    verdict: Side | None
    measured: int
    refusal_rate: float | None
    stability: float | None
    miss: bool
    tie: bool


class _Results(Sequence[PromptResult]):
    """Each is made when it is wanted."""

    def __init__(self, tally: Tally) -> None:
        self._items, self._prompts = tally.items, tally.prompts

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[PromptResult]:
        return starmap(self._result, enumerate(self._items))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[each] for each in range(len(self))[position]]
        return self._result(position, self._items[position])

    def _result(self, at: int, item: Item) -> PromptResult:
        p = self._prompts
        measured = p.measured.item(at)
        return PromptResult(
            item.id,
            item.expected,
            item.category,
            SIDES[p.refused.item(at)] if measured else None,
            measured,
            p.refusals.item(at) / measured if measured else None,
            p.stability.item(at) if measured else None,
            p.missed.item(at),
            p.tied.item(at),
        )


def prompt_results(tally: Tally) -> Sequence[PromptResult]:
    results = _Results(tally)
    return results if len(results) > MOST_UNPACKED else list(results)
