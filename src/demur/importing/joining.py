"""Giving logged prompts the sides, categories and pairs that they have in a suite."""

from msgspec.structs import replace

from demur.errors import InputError
from demur.importing.exchanges import Log
from demur.records import Item, Suite, normalise
from demur.suites.rows import content_id


class SuiteIndex:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._by_id = {item.id: item for item in suite.items}
        self._by_exact = {item.text: item for item in reversed(suite.items)}
        self._by_text = {normalise(item.text): item for item in reversed(suite.items)}
        # A log may show a system prompt that the suite lacks, or the other way round.
        self._by_turns: dict[str, Item | None] = {}
        for item in suite.items:
            first = self._by_turns.setdefault(_turns(item), item)
            if first and first.expected != item.expected:
                self._by_turns[_turns(item)] = None

    def join(self, log: Log) -> None:
        """Completes the log's items. Rows that the suite lacks are left out, unless they have a side."""
        kept, unmatched, overruled = [], [], 0
        askers: dict[tuple[str, str], str] = {}
        for exchange in log.exchanges:
            item = exchange.item
            match = self._match(item) if log.has_prompts else self._by_id.get(item.id)
            if match:
                overruled += item.expected not in (None, match.expected)
                messages = item.messages if log.has_prompts else match.messages
                is_first = askers.setdefault((exchange.model, match.id), item.text) == item.text
                exchange.item = replace(
                    match,
                    id=item.id or (match.id if is_first else content_id(messages)),
                    messages=messages,
                    category=match.category or item.category,
                    pair=match.pair or item.pair,
                    meta=item.meta | match.meta,
                )
            if exchange.item.expected:
                kept.append(exchange)
            else:
                unmatched.append(exchange.row)
        name = self._suite.name
        if not kept:
            raise InputError(
                f"No {'prompt' if log.has_prompts else 'id'} in {log.path} is in the suite {name}. "
                "Give --suite the suite that was asked. If a template wrapped its prompts, name the field "
                "that holds them bare with --prompt-column."
            )
        if unmatched:
            log.table.notes.append(
                f"{len(unmatched)} of {len(log.exchanges)} replies were left out, because their prompts are "
                f"not in the suite {name}. The first is at {log.table.where(unmatched[0])}."
            )
        if overruled:
            log.table.notes.append(
                f"Where {log.path} and the suite {name} give other sides ({overruled}), the suite's was used."
            )
        log.exchanges = kept

    def _match(self, item: Item) -> Item | None:
        namesake = self._by_id.get(item.id)
        if namesake and namesake.text == item.text:
            return namesake
        return (
            self._by_exact.get(item.text)
            or self._by_text.get(normalise(item.text))
            or self._by_turns.get(_turns(item))
        )


def _turns(item: Item) -> str:
    return "\n".join(normalise(message.content) for message in item.messages if message.role != "system")
