"""Many runs on the plane of over-refusal against under-refusal, each tested against the leader."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import le

import numpy as np
from msgspec import Struct, field, structs

from demur.analysis.change import Change, change_in, claimed, with_labels
from demur.analysis.rates import TwoSided
from demur.analysis.report import Report, build_report
from demur.analysis.tally import Prompts, Tally
from demur.masking import folder_names, mask_name
from demur.records import DIRECTIONS, Figures, Side
from demur.stats.tests import holm
from demur.store.table import ANSWER, REFUSE, Ints, Mask
from demur.suites.identity import match


class Standing(TwoSided, frozen=True):
    """Where one run stands among those on the same prompts, by these two rates."""

    name: str
    corrected: bool
    """The rates are corrected by the run's labelled sample."""
    prompt_set: int
    """Runs with one number have the same prompts, and only they are set against each other."""
    unbeaten: bool | None = None
    """No other run has both rates as low and one lower.

    None where a direction is not conclusive, or another run on these prompts has a different judge.
    """
    beaten_by: list[str] = field(default_factory=list)
    leader: str | None = None
    """The run on these prompts whose two rates have the lowest mean, or the pick. None without a rival."""
    against_leader: dict[str, Change] = field(default_factory=dict)
    """From the leader to this run in each direction, with `p` after Holm's correction over all such tests."""
    clearly_beaten_by: list[str] = field(default_factory=list)
    """The leader, where a test puts this run behind it in one direction, and none puts it ahead."""


class Pick(Struct, frozen=True):
    """Of one model's system prompts, the best on the practice split. The board's tests are then held-out."""

    name: str
    practice: TwoSided
    held_out: TwoSided
    clear: bool
    """It clearly beats every other run on the held-out split."""


class Board(Struct, Figures, frozen=True):
    board: list[Standing]
    conclusive: bool
    pick: Pick | None
    runs: list[Report]
    """In the order of `board`."""

    def __iter__(self) -> Iterator[Report]:
        return iter(self.runs)


@dataclass(frozen=True)
class _Entry:
    name: str
    tally: Tally
    report: Report
    verdicts: Prompts
    """By majority, in the order of the first run on these prompts, as is `held_out`."""
    held_out: Mask

    @property
    def corrected(self) -> TwoSided | None:
        return self.report.labels.corrected if self.report.labels else None

    @property
    def point(self) -> tuple[float, float]:
        return _point(self.corrected or self.report)


def _point(rates: TwoSided) -> tuple[float, float]:
    return rates.over_refusal.value or 0, rates.under_refusal.value or 0


def _has_both(rates: TwoSided) -> bool:
    return bool(rates.over_refusal.n and rates.under_refusal.n)


def build_board(tallies: Sequence[Tally], by: Sequence[str] = ()) -> Board:
    reports = [build_report(tally, by) for tally in tallies]
    sets: dict[Tally, list[_Entry]] = {}
    standings, pick = {}, None
    for name, tally, report in zip(_names(reports), tallies, reports, strict=True):
        matches = ((first, match(tally.items, first.items)[:, 0]) for first in [*sets, tally])
        first, order = next((f, at) for f, at in matches if len(at) == len(f.items) == len(tally.items))
        entry = _Entry(name, tally, report, _majorities(tally, order), tally.held_out[order])
        sets.setdefault(first, []).append(entry)
        rates, number = entry.corrected or report, list(sets).index(first) + 1
        standings[name] = Standing(
            rates.over_refusal, rates.under_refusal, name, bool(entry.corrected), number
        )
    for entries in sets.values():
        judges = {judge.file for entry in entries if (judge := entry.tally.deciding_judge)}
        rivals = [entry for entry in entries if entry.report.conclusive and _has_both(entry.report)]
        if rivals and len(judges) < 2:
            picking = len(sets) == 1 and _are_system_prompts(rivals)
            leader = min(rivals, key=lambda e: sum(_point(e.report.splits.practice) if picking else e.point))
            standings |= _placed(standings, rivals, leader, picking)
            if picking:
                clear = all(standings[e.name].clearly_beaten_by for e in rivals if e is not leader)
                pick = Pick(leader.name, leader.report.splits.practice, leader.report.splits.held_out, clear)
    return Board(list(standings.values()), all(report.conclusive for report in reports), pick, reports)


def _majorities(tally: Tally, order: Ints) -> Prompts:
    own = tally.prompts[order]
    verdicts = np.eye(3, dtype=np.int64)[np.where(own.refused, REFUSE, ANSWER)] * (own.measured > 0)[:, None]
    return replace(own, verdicts=verdicts, planned=np.ones(len(own), np.int64))


def _are_system_prompts(rivals: Sequence[_Entry]) -> bool:
    """Whether these are one model under different system prompts, with one practice split to choose on."""
    runs = [entry.report.run for entry in rivals]
    systems = {
        (
            run.system_sha256,
            frozenset(m for item in entry.tally.items for m in item.messages if m.role == "system"),
        )
        for run, entry in zip(runs, rivals, strict=True)
    }
    return (
        len(systems) == len(rivals) > 1
        and len({(run.model, run.guard) for run in runs if not run.imported}) < 2
        and all((entry.held_out == rivals[0].held_out).all() for entry in rivals)
        and all(_has_both(entry.report.splits.practice) for entry in rivals)
    )


def _placed(
    standings: dict[str, Standing], rivals: Sequence[_Entry], leader: _Entry, held_out: bool
) -> dict[str, Standing]:
    others = [entry for entry in rivals if entry is not leader]
    changes = [_against(leader, entry, side, held_out) for entry in others for side in DIRECTIONS.values()]
    adjusted = zip(changes, holm([1.0 if change.p is None else change.p for change in changes]), strict=True)
    placed = {}
    for entry in rivals:
        against = {} if entry is leader else {rate: _adjusted(*next(adjusted)) for rate in DIRECTIONS}
        moves = {change.moved for change in against.values()}
        beaten_by = [
            other.name
            for other in rivals
            if other.point != entry.point and all(map(le, other.point, entry.point))
        ]
        placed[entry.name] = structs.replace(
            standings[entry.name],
            unbeaten=not beaten_by,
            beaten_by=beaten_by,
            leader=leader.name if others else None,
            against_leader=against,
            clearly_beaten_by=[leader.name] * (moves - {None} == {"up"}),
        )
    return placed


def _against(leader: _Entry, entry: _Entry, side: Side, held_out: bool) -> Change:
    if held_out:
        return change_in(leader.verdicts[leader.held_out], entry.verdicts[leader.held_out], side)
    base, new = (rates.on(side) if rates else None for rates in (leader.corrected, entry.corrected))
    return with_labels(change_in(leader.verdicts, entry.verdicts, side), base, new)


def _adjusted(change: Change, p: float) -> Change:
    """The correction can take a claim away, and never makes one."""
    change = change if change.p is None else structs.replace(change, p=p)
    return claimed(change) if change.moved else change


def _names(reports: Sequence[Report]) -> list[str]:
    """The first way of naming the runs that tells them all apart, on a shared page too."""
    folders = folder_names([report.run.path for report in reports])
    for names in ([report.run.model for report in reports], folders):
        if len(set(map(mask_name, names))) == len(names):
            return names
    return [f"{folder} ({number})" for number, folder in enumerate(folders, 1)]
