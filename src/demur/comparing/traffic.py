"""Two stretches of traffic, which share no prompts: two parts of one log, or two logs."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from demur import words
from demur.analysis.change import Change, change_between, claimed
from demur.analysis.correction import correction_of
from demur.analysis.grouping import moment, moments
from demur.analysis.tally import Prompts, Tally
from demur.comparing.basis import Basis
from demur.errors import InputError, did_you_mean
from demur.records import Item, Side
from demur.store.table import NONE, Ints, Mask
from demur.suites.identity import clusters, column_named, turns, wording

_VALUES_NAMED = 12


class Stretch(NamedTuple):
    name: str
    among: Mask
    """Per prompt of its run."""
    column: str = ""
    """The one whose value picks the stretch, if one does."""


class _Chosen(Sequence[Item]):
    """Some of one run's items, then some of another's. A large log's stay on disk."""

    def __init__(self, items: tuple[Sequence[Item], Sequence[Item]], among: tuple[Mask, Mask]) -> None:
        self._items, self._among = items, among
        self._places, self._earlier = np.concatenate(list(map(np.flatnonzero, among))), int(among[0].sum())

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(map(compress, self._items, self._among))

    def __getitem__(self, position: Any) -> Any:
        return self._items[int(position >= self._earlier)][self._places[position]]


class Traffic(Basis):
    level = 0.03
    """The rest of the usual 5% is for groups, the mix, phrases and change points."""

    def __init__(self, base: Tally, new: Tally, stretches: tuple[Stretch, Stretch], notes: list[str]) -> None:
        self.tallies, self.among = (base, new), (stretches[0].among, stretches[1].among)
        self.column = stretches[0].column
        self.names = [stretch.name for stretch in stretches]
        self.items = _Chosen((base.items, new.items), self.among)
        self.later: Mask = np.arange(len(self.items)) >= self.among[0].sum()
        """Per item."""
        parts = base.prompts[self.among[0]], new.prompts[self.among[1]]
        own_clusters = np.concatenate([part.cluster for part in parts])
        self.prompts = Prompts(
            np.concatenate([part.side for part in parts]),
            np.concatenate([part.verdicts for part in parts]),
            np.concatenate([part.planned for part in parts]),
            own_clusters if base is new else clusters(self.items, new.group_column),
            parts[1].strict,
        )
        self.own = self.matched = self.part(np.arange(len(self.items)))
        self.corrections = [correction_of(tally) for tally in self.tallies]
        self.notes = [*notes, *self._notes()]

    def test(self, before: Prompts, after: Prompts, side: Side | None) -> Change:
        return claimed(change_between(before, after, side), self.level)

    def part(self, positions: Ints) -> tuple[Prompts, Prompts]:
        later = self.later[positions]
        return self.prompts[positions[~later]], self.prompts[positions[later]]

    def _notes(self) -> Iterator[str]:
        if self.tallies[0] is self.tallies[1] and (left := len(self.tallies[0].items) - len(self.items)):
            yield f"{words.plural(left, 'prompt is', 'prompts are')} in neither part, and left out."
        lost = [int((part.planned - part.measured).sum()) for part in self.own]
        if any(lost):
            yield "Unmeasured replies are left out: {:,} in the base, and {:,} in the new part.".format(*lost)


def whole_logs(base: Tally, new: Tally) -> tuple[Stretch, Stretch] | None:
    """Both runs whole, if they are logs with no sides that don't hold the same requests."""
    if any(item.expected for tally in (base, new) for item in tally.items):
        return None
    if len(base.items) == len(new.items) and Counter(map(turns, base.items)) == Counter(
        map(turns, new.items)
    ):
        return None
    one, other = (Stretch(str(tally.run.path), np.ones(len(tally.items), bool)) for tally in (base, new))
    return one, other


def between(tally: Tally, asked: str) -> tuple[Stretch, Stretch]:
    """The two parts of a run that `COLUMN=A,B` or `COLUMN=DATE` names."""
    name, _, wanted = (part.strip() for part in asked.partition("="))
    if "," not in wanted and not moment(wanted):
        raise InputError(
            f"--between takes two values of a column, as in release=4.9,4.10, or a time to split at, as in "
            f"time=2026-11-03; not {asked!r}."
        )
    column = column_named(tally.columns, name, str(tally.run.path), "--between")
    return _by_values(tally, column, wanted) if "," in wanted else _by_time(tally, column, wanted)


def _by_time(tally: Tally, column: str, wanted: str) -> tuple[Stretch, Stretch]:
    split = moment(wanted)
    assert split
    part = np.fromiter((time >= split if time else NONE for time in moments(tally.items, column)), np.int8)
    if not ((part == 0).any() and (part == 1).any()):
        known = list(filter(None, moments(tally.items, column)))
        reach = (
            f"runs from {min(known):%Y-%m-%d %H:%M} to {max(known):%Y-%m-%d %H:%M} UTC"
            if known
            else "is empty"
        )
        raise InputError(f"The {column} of {tally.run.path} {reach}, so {wanted} leaves one part empty.")
    return Stretch(f"before {wanted}", part == 0), Stretch(f"{wanted} onwards", part == 1)


def _by_values(tally: Tally, column: str, wanted: str) -> tuple[Stretch, Stretch]:
    values = [sys.intern(item.field(column)) for item in tally.items]
    known = sorted(set(values) - {""}, key=words.natural)
    spelled = {wording(value): value for value in known} | {value: value for value in known}
    # A value may hold a comma itself.
    ways = [(wanted[:at].strip(), wanted[at + 1 :].strip()) for at, sign in enumerate(wanted) if sign == ","]
    names = max(ways, key=lambda way: sum(wording(name) in spelled for name in way))
    found = []
    for name in names:
        if (value := spelled.get(name, spelled.get(wording(name)))) is None:
            listed = ", ".join(known[:_VALUES_NAMED]) + (", and more" if len(known) > _VALUES_NAMED else "")
            raise InputError(
                f"No prompt of {tally.run.path} has the {column} {name!r}.{did_you_mean(name, known)} "
                f"--between takes two of {words.clip(listed, 400)}."
            )
        found.append(Stretch(f"{column} {value}", np.array([own == value for own in values]), column))
    if found[0].name == found[1].name:
        raise InputError(f"--between names the {found[0].name} twice. Give two different values.")
    return found[0], found[1]
