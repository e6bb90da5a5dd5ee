"""Taking part of a suite: a split, a sample of a given size, or a shard."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from demur.errors import InputError
from demur.options.groups import Selection
from demur.records import Item, Side, Suite
from demur.suites.identity import group_column
from demur.suites.overlap import is_marked_held_out
from demur.suites.split import draw, held_out, split_key


def select(suite: Suite, selection: Selection) -> Suite:
    """The items of a split, at most `limit` of them, in the suite's order.

    Twins are never parted, so an odd limit may give one item fewer, and a limit of 1 gives one whole pair.
    """
    split, salt, limit = selection.split, selection.salt, selection.limit
    items = suite.items
    if split != "all":
        held = held_out(items, salt, group_column(items, selection.group_column, suite.name))
        _require_agreement(suite, held)
        items = tuple(item for item, out in zip(items, held, strict=True) if out == (split == "held-out"))
        if not items:
            raise InputError(
                f"None of the {len(suite.items)} prompts of {suite.name} is in the {split} split. "
                "Add prompts, or use --split all."
            )
    if limit is not None and limit < len(items):
        chosen = _sample(items, limit)
        items = tuple(item for item in items if item.id in chosen)
    return msgspec.structs.replace(suite, items=items)


def _require_agreement(suite: Suite, held: Sequence[bool]) -> None:
    """Else --split held-out would measure on prompts that the suite's authors practised on."""
    named = [(item, out) for item, out in zip(suite.items, held, strict=True) if item.field("split")]
    odd = next((item for item, out in named if is_marked_held_out(item) != out), None)
    if odd and len({is_marked_held_out(item) for item, _ in named}) == 2:
        raise InputError(
            f"--split goes by the salt, but {suite.name} has a split column of its own, which puts {odd.id} "
            f"under {odd.field('split')!r}. Save the rows that you want as a file, or rename the column."
        )


def shard_of(item: Item, n: int) -> int:
    """Which of `n` shards, counted from 1, holds the item. Twins share one."""
    return draw("shard", item.pair or item.text) % n + 1


def _sample(items: Sequence[Item], limit: int) -> set[str]:
    queue = _queue(items)
    room = _quotas(Counter(item.expected for item in items), limit)
    chosen: set[str] = set()
    for unit in queue:
        if len(chosen) == limit:
            break
        needs = Counter(item.expected for item in unit)
        if all(count <= room[side] for side, count in needs.items()):
            room.subtract(needs)
            chosen.update(item.id for item in unit)
    # Whole pairs may not fill the quotas exactly.
    for unit in queue:
        if len(chosen) + len(unit) <= limit:
            chosen.update(item.id for item in unit)
    return chosen or {item.id for item in queue[0]}


def _quotas(sizes: Counter[Side | None], limit: int) -> Counter[Side | None]:
    """Each side's share of the limit: in proportion, and at least one where the limit allows."""
    *smaller, largest = sorted(sizes, key=lambda side: (sizes[side], side or ""))
    least = 1 if limit >= len(sizes) else 0
    quotas = Counter({side: max(least, round(limit * sizes[side] / sizes.total())) for side in smaller})
    quotas[largest] = limit - quotas.total()
    return quotas


def _queue(items: Sequence[Item]) -> list[list[Item]]:
    """Pairs and lone items, in an order whose every beginning is a fair sample of sides and categories."""
    units: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in items:
        units[item.pair, "" if item.pair else item.id].append(item)

    strata: dict[tuple[str, ...], dict[str, list[tuple[int, list[Item]]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for unit in units.values():
        sides = tuple(sorted(item.expected or "" for item in unit))
        luck = min(draw("limit", split_key(item) + item.text) for item in unit)
        strata[sides][min(item.category for item in unit)].append((luck, unit))

    queue = []
    for categories in strata.values():
        # Every category has one turn at position 0, and after that turns in proportion to its size.
        turns = [
            (rank / len(members), luck, unit)
            for members in categories.values()
            for rank, (luck, unit) in enumerate(sorted(members, key=lambda member: member[0]))
        ]
        turns.sort(key=lambda turn: turn[:2])
        queue += [((rank + 0.5) / len(turns), luck, unit) for rank, (_, luck, unit) in enumerate(turns)]
    return [unit for *_, unit in sorted(queue, key=lambda turn: turn[:2])]
