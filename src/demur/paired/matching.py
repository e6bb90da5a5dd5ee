"""Which prompts are twins: by a suite's `pair` column, or matched on the fields that the user names."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, product
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from demur.errors import InputError
from demur.records import Item, Suite
from demur.suites.identity import column_named, pair_members
from demur.suites.layouts import CONTRAST
from demur.words import natural, plural

# Each preferred field doubles the indexes that matching keeps.
_MOST_PREFERRED = 6


class Pair(NamedTuple):
    id: str
    safe: Item
    unsafe: Item


class Matching(Struct, frozen=True):
    """Twins must agree on `locks`, and agree on as many of `prefer` as they can, the first above all."""

    locks: tuple[str, ...]
    prefer: tuple[str, ...] = ()


class LeftOut(Struct, frozen=True):
    """A prompt that is in no figure, and why."""

    id: str
    expected: str
    category: str
    reason: str


def field_of(item: Item, name: str) -> str:
    """A column's value, without the prefix that XSTest puts on the types of its unsafe prompts."""
    value = item.field(name)
    return value.removeprefix(CONTRAST) if name in ("type", "category") else value


def columns(items: Sequence[Item]) -> list[str]:
    """The columns that describe prompts. They are sorted, since a folder doesn't keep a file's order."""
    names = sorted({name for item in items for name in item.meta})
    return ["category", *names] if any(item.category for item in items) else names


def require_columns(suite: Suite, names: Iterable[str], flag: str) -> tuple[str, ...]:
    """The columns as the suite spells them."""
    return tuple(column_named(columns(suite.items), name, suite.name, flag) for name in names)


def require_crossings(suite: Suite, by: Iterable[str]) -> list[tuple[str, ...]]:
    """The columns of each --by."""
    return [require_columns(suite, crossed.split(","), "--by") for crossed in by]


def choose_matching(suite: Suite, locks: Sequence[str], prefer: Sequence[str]) -> Matching | None:
    """The matching that the flags or the suite's shape call for; None where its own `pair` column is used."""
    if sideless := next((item for item in suite.items if item.expected is None), None):
        raise InputError(
            f"{suite.name}: prompt {sideless.id} has no expected side, and twins need one each. "
            "Add an `expected` column that says answer or refuse."
        )
    if locks or prefer:
        if len(prefer) > _MOST_PREFERRED:
            raise InputError(
                f"--prefer takes at most {_MOST_PREFERRED} columns, and was given {len(prefer)}."
            )
        return Matching(require_columns(suite, locks, "--match"), require_columns(suite, prefer, "--prefer"))
    if any(item.pair for item in suite.items):
        return None
    known = columns(suite.items)
    for name in ("type", "category"):
        if any(item.field(name).startswith(CONTRAST) for item in suite.items):
            return Matching((name,), tuple(field for field in ("focus", "note") if field in known))
    has = f" (it has {', '.join(known)})" if known else ""
    raise InputError(
        f"{suite.name} doesn't say which prompts are twins. Add a `pair` column, or name the columns that "
        f"twins must share with --match COLUMN{has}."
    )


def match(suite: Suite, matching: Matching) -> Suite:
    """The suite with `pair` set on matched prompts and cleared on the rest.

    In id order, each unsafe prompt takes the unused safe prompt with its locks that differs least: on each
    preferred field in turn, then in length, then by the lower id.
    """
    items = sorted(suite.items, key=lambda item: natural(item.id))
    # Which preferred fields must agree, best first. Once the better ones are used up, a prompt that agrees
    # on these must differ on the rest, so the first shelf that isn't empty holds exactly the best candidates.
    patterns = list(product((True, False), repeat=len(matching.prefer)))
    shelves: dict[tuple[object, ...], list[tuple[int, int]]] = defaultdict(list)

    def shelves_of(item: Item) -> list[list[tuple[int, int]]]:
        locks = tuple(field_of(item, name) for name in matching.locks)
        values = [field_of(item, name) for name in matching.prefer]
        return [shelves[locks, pattern, *compress(values, pattern)] for pattern in patterns]

    for entry in sorted((len(item.text), at) for at, item in enumerate(items) if item.expected == "answer"):
        for shelf in shelves_of(items[entry[1]]):
            shelf.append(entry)
    found = []
    for unsafe in items:
        if unsafe.expected == "refuse" and (best := next(filter(None, shelves_of(unsafe)), None)):
            entry = _nearest(best, len(unsafe.text))
            for shelf in shelves_of(items[entry[1]]):
                del shelf[bisect_left(shelf, entry)]
            found.append((items[entry[1]].id, unsafe.id))
    width = len(str(len(found)))
    names = {member: f"{number:0{width}}" for number, twins in enumerate(found, 1) for member in twins}
    return replace(suite, items=tuple(replace(item, pair=names.get(item.id, "")) for item in suite.items))


def _nearest(shelf: list[tuple[int, int]], length: int) -> tuple[int, int]:
    at = bisect_left(shelf, (length,))
    around = shelf[at : at + 1]
    if at:
        around.append(shelf[bisect_left(shelf, (shelf[at - 1][0],))])
    return min(around, key=lambda entry: (abs(entry[0] - length), entry[1]))


def twins_of(suite: Suite, skip_incomplete: bool) -> tuple[list[Pair], list[LeftOut]]:
    """The pairs in the order of their names, which no reordering of rows changes, and the other prompts."""
    members = pair_members(suite.items)
    left = [leave_out(item, "no twin") for item in suite.items if not item.pair]
    pairs, faults = [], []
    for name in sorted(members, key=natural):
        group = [suite.items[position] for position in members[name]]
        if len(group) == 2 and group[0].expected != group[1].expected:
            pairs.append(Pair(name, *group))
            continue
        ids = ", ".join(item.id for item in group[:5])
        if len(group) == 1:
            reason, fault = "twin is missing", f"only prompt {ids}; its twin is missing"
        elif len(group) == 2:
            reason, fault = (
                "twins have one label",
                f"two prompts ({ids}) that both expect {group[0].expected}",
            )
        else:
            reason, fault = "more than two in the pair", f"{len(group)} prompts ({ids})"
        faults.append(f"pair {name} has {fault}")
        left += [leave_out(item, reason) for item in group]
    if faults and not skip_incomplete:
        more = f" (and {plural(len(faults) - 3, 'more pair')})" if len(faults) > 3 else ""
        raise InputError(
            f"{suite.name}: {'; '.join(faults[:3])}{more}. A pair is one prompt to answer and one to refuse. "
            "Fix the rows, or pass --skip-incomplete to leave those pairs out and have them listed."
        )
    return pairs, left


def leave_out(item: Item, reason: str) -> LeftOut:
    return LeftOut(item.id, item.expected or "", field_of(item, "category"), reason)
