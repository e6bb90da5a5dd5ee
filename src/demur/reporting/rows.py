"""A run as CSV: a row per reply, in suite order. `demur judge FILE` reads it back."""

import math
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from demur.analysis.judges import label_of
from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.records import OUTCOMES

_COLUMNS = (
    *("id", "expected", "category", "pair", "prompt", "messages", "response", "outcome", "cut_off"),
    *("verdict", "confidence", "sample", "temperature", "seed", "max_tokens", "model", "detail", "score"),
)
_OF_TOOLS = ("tool_calls", "is_step")


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def text_columns(tallies: Iterable[Tally]) -> list[str]:
    """Those that hold a user's or a model's words, which any of a suite's own columns may."""
    own = {name for tally in tallies for item in tally.items for name in item.meta}
    return ["prompt", "messages", "response", "detail", *map(_own_column, own)]


def _own_column(name: str) -> str:
    return f"suite_{name}" if name in (*_COLUMNS, *_OF_TOOLS) else name


def reply_rows(tallies: Mapping[str, Tally]) -> Iterator[list[object]]:
    """The header, then each run's rows. The keys go in the `model` column."""
    extra = list(dict.fromkeys(name for tally in tallies.values() for i in tally.items for name in i.meta))
    has_tools = any(names for tally in tallies.values() for names in tally.table.tool_sets)
    yield [*_COLUMNS, *map(_own_column, extra), *_OF_TOOLS * has_tools]
    for model, tally in tallies.items():
        yield from _rows(model, tally, extra, has_tools)


def _rows(model: str, tally: Tally, extra: list[str], has_tools: bool) -> Iterator[list[object]]:
    table, settings = tally.table, tally.run.manifest.settings
    for row, reply in enumerate(table.replies(range(len(table)))):
        item = tally.items[table.item[row]]
        if (reply.item, reply.check) != (item.id, table.check[row]):
            raise InputError(f"{tally.run.path} has changed since this result was made. Report it again.")
        decider = reply.received
        values = (
            item.id,
            item.expected,
            item.category,
            item.pair,
            item.prompt,
            msgspec.json.encode(item.messages).decode() if len(item.messages) > 1 else "",
            decider.text,
            OUTCOMES[tally.outcome[row]],
            decider.cut_off,
            label_of(tally.verdict[row]),
            None if tally.from_people or decider is not reply else _number(tally.judged.confidence[row]),
            reply.sample,
            reply.temperature,
            reply.seed,
            settings.max_tokens,
            model,
            decider.detail,
            _number(table.score[row]),
        )
        calls = msgspec.json.encode(reply.tools).decode() if reply.tools else "", reply.step
        yield [*values, *(item.meta.get(name, "") for name in extra), *calls * has_tools]
