"""Giving logged prompts the sides, categories and pairs that they have in a suite."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from demur.errors import InputError
from demur.importing.calls import Exchange, Log
from demur.records import Item, Suite
from demur.suites.identity import Index, content
from demur.suites.rows import content_id


def joined(log: Log, exchanges: Iterable[Exchange], suite: Suite, index: Index) -> Iterator[Exchange]:
    """Rows that the suite lacks are left out, unless they have a side."""
    by_id = {item.id: position for position, item in enumerate(suite.items)}
    askers: dict[tuple[str, str], str] = {}
    kept = left_out = first_left_out = overruled = 0
    for item, call, label in exchanges:
        position = index.find(item) if log.has_prompts else by_id.get(item.id)
        if position is not None:
            match = suite.items[position]
            overruled += item.expected not in (None, match.expected)
            messages = item.messages if log.has_prompts else match.messages
            is_first = askers.setdefault((call.model, match.id), item.text) == item.text
            item = replace(
                match,
                id=item.id or (match.id if is_first else content_id(messages)),
                messages=messages,
                category=match.category or item.category,
                pair=match.pair or item.pair,
                meta=item.meta | match.meta,
            )
        if item.expected:
            kept += len(call.completions)
            yield item, call, label
        else:
            left_out += len(call.completions)
            first_left_out = first_left_out or call.number
    path, notes = log.source.path, log.source.notes
    if left_out and not kept and not log.is_part:
        raise InputError(
            f"No {'prompt' if log.has_prompts else 'id'} in {path} is in the suite {suite.name}. "
            "Give --suite the suite that was asked. If a template wrapped its prompts, name the field "
            "that holds them bare with --prompt-column."
        )
    if left_out:
        notes.append(
            f"{left_out} of {left_out + kept} replies were left out, because their prompts are "
            f"not in the suite {suite.name}. The first is at {log.where(first_left_out)}."
        )
    if overruled:
        notes.append(
            f"Where {path} and the suite {suite.name} give other sides ({overruled}), the suite's was used."
        )


def with_unasked(
    prompts: Iterable[tuple[Item, list[Exchange]]], suite: Suite, index: Index
) -> Iterator[tuple[Item, list[Exchange]]]:
    """After the prompts, those of the suite that have no reply. They are part of the run, and unmeasured."""
    asked: set[int | None] = set()
    for item, exchanges in prompts:
        asked.add(index.find(item))
        yield item, exchanges
    # A suite may have one prompt twice, and a log can't say which of the two it asked.
    texts = {content(suite.items[position]) for position in asked if position is not None}
    unasked = [item for item in suite.items if content(item) not in texts]
    yield from ((item, []) for item in unasked)
