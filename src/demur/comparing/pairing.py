"""Which prompts and which samples of two runs answer to each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demur import words
from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.records import Item
from demur.reporting.replies import temperature_words
from demur.store.table import NONE, Floats, Ints
from demur.suites.identity import On, content, joined, match

# Stands for the model's default temperature, since NaN equals nothing.
_DEFAULT = -1.0
_NAMED = 5


@dataclass(frozen=True)
class _Samples:
    """The samples that a run should have, stored or not."""

    item: Ints
    temperature: Floats
    row: Ints
    """In the run's table, or NONE."""

    @cached_property
    def rank(self) -> Ints:
        """Each sample's number among those of its prompt at its temperature."""
        order = np.lexsort((self.temperature, self.item))
        starts = np.ones(len(order), bool)
        starts[1:] = (np.diff(self.item[order]) != 0) | (np.diff(self.temperature[order]) != 0)
        places = np.arange(len(order))
        rank = np.empty(len(order), np.int64)
        rank[order] = places - np.maximum.accumulate(places * starts)
        return rank


def _samples(tally: Tally) -> _Samples:
    table, sweep = tally.table, tally.run.manifest.sweep
    if not sweep:
        return _Samples(table.item, np.nan_to_num(table.temperature, nan=_DEFAULT), np.arange(len(table)))
    row = np.full((len(tally.items), len(sweep)), NONE, np.int64)
    planned = np.flatnonzero(table.sample < len(sweep))
    row[table.item[planned], table.sample[planned]] = planned
    asked = np.array([_DEFAULT if temperature is None else temperature for temperature in sweep], float)
    return _Samples(np.arange(len(row)).repeat(len(sweep)), np.tile(asked, len(row)), row.ravel())


def _sweep(tally: Tally, samples: _Samples, among: Ints) -> dict[float, int]:
    """The most samples that one of these prompts has at each temperature."""
    chosen = np.isin(samples.item, among)
    if not tally.run.manifest.settings.sweep:
        # A log's failed requests often lack their temperature.
        chosen &= ~tally.table.has("error") | (samples.temperature != _DEFAULT) | _all_default(samples)
    temperatures, which = np.unique(samples.temperature[chosen], return_inverse=True)
    most = np.zeros(len(temperatures), np.int64)
    np.maximum.at(most, which, samples.rank[chosen] + 1)
    return dict(zip(temperatures.tolist(), most.tolist(), strict=True))


def _all_default(samples: _Samples) -> bool:
    return bool((samples.temperature == _DEFAULT).all())


def _sweep_words(sweep: dict[float, int]) -> str:
    by_count: dict[int, list[str]] = defaultdict(list)
    for temperature, count in sweep.items():
        by_count[count].append(temperature_words(None if temperature == _DEFAULT else temperature))
    parts = [
        f"{words.plural(count, 'sample')} at temperature {words.listing(names)}"
        for count, names in by_count.items()
    ]
    return words.clip(", ".join(parts), 200) or "no samples"


class Pairing:
    """Two runs' prompts and samples, matched. It rests on no verdict, so it outlasts judging again."""

    def __init__(self, base: Tally, new: Tally, common: bool, on: On = "turns") -> None:
        self.positions = match(base.items, new.items, on)
        """Rows of (base position, new position)."""
        self.unpaired = [
            np.setdiff1d(np.arange(len(tally.items)), paired).tolist()
            for tally, paired in zip((base, new), self.positions.T, strict=True)
        ]
        """The positions without a partner, in each run."""
        self.notes: list[str] = []
        self._paths = base.run.path, new.run.path
        if not len(self.positions):
            raise InputError(
                "{} and {} have no prompt in common on the same side. Run both on one suite or, "
                "if one is a translation of the other, give --on id.".format(*self._paths)
            )
        self._require_one_suite(base, new, common)
        self._pair_samples(base, new, common)
        self._require_whole_replies(base, new, common)
        self.cluster = joined(
            np.column_stack([t.cluster[own] for t, own in zip((base, new), self.positions.T, strict=True)])
        )
        """Per pair. Prompts that are related in either run share one."""
        pairs = ((base.items[one], new.items[other]) for one, other in self.positions.tolist())
        if differ := sum(a.messages != b.messages and content(a) != content(b) for a, b in pairs):
            how = "their text, and are paired by id" if on == "id" else "their system turns"
            self.notes.append(f"Of the prompts, {differ:,} differ in {how}.")

    def _require_whole_replies(self, base: Tally, new: Tally, common: bool) -> None:
        """A lower token limit can pass for a change in the model, but only if it cut a reply short."""
        limits = [tally.run.manifest.settings.max_tokens or 0 for tally in (base, new)]
        shorter = (base, new)[limits.index(min(limits))].table
        if 0 < min(limits) < max(limits) and (shorter.cut_off | shorter.has("truncated")).any():
            problem = f"Replies were cut at {limits[0]:,} tokens in the base run, and at {limits[1]:,} now."
            if not common:
                raise InputError(
                    f"{problem} Run both with one --max-tokens, or give --common to compare them as they are."
                )
            self.notes.append(problem)

    def _require_one_suite(self, base: Tally, new: Tally, common: bool) -> None:
        lacking = []
        for tally, other, positions in zip((base, new), (new, base), self.unpaired, strict=True):
            if positions:
                named = ", ".join(_name(tally.items[position]) for position in positions[:_NAMED])
                more = f" and {len(positions) - _NAMED:,} more" if len(positions) > _NAMED else ""
                lacking.append(
                    f"{other.run.path} lacks {words.plural(len(positions), 'prompt')} of {tally.run.path}"
                    + ("" if common else f": {named}{more}")
                    + "."
                )
        if not lacking:
            return
        if moved := len(self.changed_side(base, new)):
            lacking.append(f"Of those, {moved:,} changed side.")
        shared = f"{words.plural(len(self.positions), 'prompt')} that they share"
        if not common:
            raise InputError(
                f"The runs are on different suites. {' '.join(lacking)} Give --common to compare the "
                f"{shared} and list the rest."
            )
        self.notes.append(f"The suites differ, so this is about the {shared}. {' '.join(lacking)}")

    def changed_side(self, base: Tally, new: Tally) -> Counter[Hashable]:
        """The contents that both runs have, yet on different sides."""
        before, after = (
            Counter(content(tally.items[position]) for position in positions)
            for tally, positions in zip((base, new), self.unpaired, strict=True)
        )
        return before & after

    def _pair_samples(self, base: Tally, new: Tally, common: bool) -> None:
        tallies = base, new
        samples = [_samples(tally) for tally in tallies]
        # A guard is asked once, at no temperature, so only the number of samples can differ from it.
        guarded = any(t.run.manifest.sweep == [None] and not t.table.needs_verdict.any() for t in tallies)
        sweeps = [_sweep(*run) for run in zip(tallies, samples, self.positions.T, strict=True)]
        differ = sweeps[0] != sweeps[1]
        if differ:
            unknown = guarded or any(
                not tally.run.manifest.settings.sweep and _all_default(own)
                for tally, own in zip(tallies, samples, strict=True)
            )
            if not guarded or sum(sweeps[0].values()) != sum(sweeps[1].values()):
                self._require_shared_sweep(sweeps, unknown, common)
            if unknown:
                samples = [replace(own, temperature=np.full(len(own.item), _DEFAULT)) for own in samples]
        temperatures = np.union1d(samples[0].temperature, samples[1].temperature)
        ranks = max(int(own.rank.max(initial=0)) for own in samples) + 1
        keys, rows = [], []
        for tally, own, positions in zip(tallies, samples, self.positions.T, strict=True):
            pair = np.full(len(tally.items), NONE, np.int64)
            pair[positions] = np.arange(len(positions))
            slot = np.searchsorted(temperatures, own.temperature) * ranks + own.rank
            paired = pair[own.item] != NONE
            keys.append((pair[own.item] * len(temperatures) * ranks + slot)[paired])
            rows.append(own.row[paired])
        shared, first, second = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
        self.rows = np.array([rows[0][first], rows[1][second]])
        """Shape (2, samples): each shared sample's row in the base and the new table, or NONE."""
        self.pair_of_sample = shared // (len(temperatures) * ranks)
        self.planned: Ints = (
            np.maximum(np.bincount(self.pair_of_sample, minlength=len(self.positions)), 1)
            if differ
            else np.maximum(
                *(tally.prompts.planned[own] for tally, own in zip(tallies, self.positions.T, strict=True))
            )
        )
        """Per pair, the samples that both runs should have."""

    def _require_shared_sweep(self, sweeps: list[dict[float, int]], unknown: bool, common: bool) -> None:
        each = "; ".join(
            f"{path} has {_sweep_words(sweep)}" for path, sweep in zip(self._paths, sweeps, strict=True)
        )
        problem = f"The runs have different sweeps: {each}."
        both = {t: min(count, sweeps[1][t]) for t, count in sweeps[0].items() if t in sweeps[1]}
        if unknown:
            first = words.plural(min(sum(sweep.values()) for sweep in sweeps), "sample")
            shared = f"the first {first} of each prompt, as one of the runs has no temperatures"
        elif both:
            shared = f"what they share, {_sweep_words(both)}"
        else:
            raise InputError(f"{problem} They share no temperature. Run both with the same --temperatures.")
        if not common:
            raise InputError(
                f"{problem} Run both with the same --temperatures and --samples, or give --common to "
                f"compare {shared}."
            )
        self.notes.append(f"{problem} This compares {shared}.")


def _name(item: Item) -> str:
    return f"{words.clip(item.id, 40)} ({words.clip(item.prompt, 50)!r})"
