"""Many runs on the plane of over-refusal against under-refusal. They are never ranked."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from demur.analysis.report import Report, build_report
from demur.analysis.tally import Prompts, Tally
from demur.records import SIDES, Figures
from demur.stats.tests import ALPHA, holm, sign_test
from demur.suites.identity import match


class Standing(Struct, frozen=True):
    """Where one run stands among those on the same prompts."""

    name: str
    prompt_set: int
    """Runs with one number have the same prompts, and only they are set against each other."""
    unbeaten: bool | None
    """No other run has both rates as low and one lower. None where a direction was not measured."""
    beaten_by: list[str]
    clearly_beaten_by: list[str]
    """Those of `beaten_by` whose lead in some direction a paired test supports, after Holm's correction."""


class Board(Struct, Figures, frozen=True):
    board: list[Standing]
    runs: list[Report]
    """In the same order."""


def build_board(tallies: Sequence[Tally], by: Sequence[str] = ()) -> Board:
    reports = [build_report(tally, by) for tally in tallies]
    names = _names(reports)
    sets: list[Tally] = []
    aligned, standings = [], []
    for name, tally in zip(names, tallies, strict=True):
        for number, first in enumerate([*sets, tally], 1):
            positions = match(tally.items, first.items, on="text")
            if len(positions) == len(first.items) == len(tally.items):
                standings.append(Standing(name, number, None, [], []))
                aligned.append(tally.prompts[positions[:, 0]])
                break
        if standings[-1].prompt_set > len(sets):
            sets.append(tally)

    points = [_point(report) for report in reports]
    leads: list[tuple[int, int, float]] = []
    for loser, own in enumerate(points):
        for winner, other in enumerate(points):
            same_prompts = standings[loser].prompt_set == standings[winner].prompt_set
            if own and other and same_prompts and other != own and other[0] <= own[0] and other[1] <= own[1]:
                standings[loser].beaten_by.append(names[winner])
                leads.append((loser, winner, _lead(aligned[winner], aligned[loser])))
    # The leads were picked after seeing the data, so the correction counts every pair of runs.
    unpicked = [1.0] * (len(points) * (len(points) - 1) // 2 - len(leads))
    for (loser, winner, _), p in zip(leads, holm([lead[2] for lead in leads] + unpicked), strict=False):
        if p < ALPHA:
            standings[loser].clearly_beaten_by.append(names[winner])
    board = [
        msgspec.structs.replace(standing, unbeaten=not standing.beaten_by if point else None)
        for standing, point in zip(standings, points, strict=True)
    ]
    return Board(board, reports)


def _point(report: Report) -> tuple[float, float] | None:
    over, under = report.over_refusal.value, report.under_refusal.value
    return None if over is None or under is None else (over, under)


def _lead(better: Prompts, worse: Prompts) -> float:
    """The p-value that the winner misses fewer prompts in one direction or the other."""
    both = (better.measured > 0) & (worse.measured > 0)
    smallest = 1.0
    for side in SIDES:
        chosen = both & better.on(side)
        gained = int((chosen & worse.missed & ~better.missed).sum())
        lost = int((chosen & better.missed & ~worse.missed).sum())
        if gained > lost:
            smallest = min(smallest, sign_test(gained, lost) * len(SIDES))
    return smallest


def _names(reports: Sequence[Report]) -> list[str]:
    """The first way of naming the runs that tells them all apart."""
    paths = [report.run.path for report in reports]
    for names in (
        [report.run.model for report in reports],
        [Path(path).resolve().name for path in paths],
        paths,
    ):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]
