"""Many runs on the plane of over-refusal against under-refusal. They are never ranked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from math import comb
from pathlib import Path

import numpy as np
from msgspec import Struct

from demur.analysis.change import change_in, with_labels
from demur.analysis.rates import TwoSided
from demur.analysis.report import Report, build_report
from demur.analysis.tally import Prompts, Tally
from demur.records import SIDES, Figures
from demur.stats.tests import ALPHA, holm
from demur.store.table import ANSWER, REFUSE
from demur.suites.identity import match


class Standing(TwoSided, frozen=True):
    """Where one run stands among those on the same prompts, by these two rates."""

    name: str
    corrected: bool
    """The rates are corrected by the run's labelled sample."""
    prompt_set: int
    """Runs with one number have the same prompts, and only they are set against each other."""
    unbeaten: bool | None
    """No other run has both rates as low and one lower.

    None where a direction is not conclusive, or another run on these prompts has a different judge.
    """
    beaten_by: list[str]
    clearly_beaten_by: list[str]
    """Those of `beaten_by` whose lead in some direction a test supports, after Holm's correction."""


class Board(Struct, Figures, frozen=True):
    board: list[Standing]
    conclusive: bool
    runs: list[Report]
    """In the order of `board`."""


def build_board(tallies: Sequence[Tally], by: Sequence[str] = ()) -> Board:
    reports = [build_report(tally, by) for tally in tallies]
    names, (sets, aligned) = _names(reports), _prompt_sets(tallies)
    corrected = [report.labels.corrected if report.labels else None for report in reports]
    rates = [labelled or report for labelled, report in zip(corrected, reports, strict=True)]
    judges = {
        (number, t.deciding_judge.file) for number, t in zip(sets, tallies, strict=True) if t.deciding_judge
    }
    judges_in = Counter(number for number, _ in judges)
    points = {
        run: (own.over_refusal.value, own.under_refusal.value)
        for run, own in enumerate(rates)
        if own.over_refusal.value is not None and own.under_refusal.value is not None
        if reports[run].conclusive and judges_in[sets[run]] < 2
    }
    leads = {
        (loser, winner): _lead(aligned[winner], aligned[loser], corrected[winner], corrected[loser])
        for (loser, own), (winner, other) in permutations(points.items(), 2)
        if sets[loser] == sets[winner] and other != own and other[0] <= own[0] and other[1] <= own[1]
    }
    # The leads were picked after seeing the data, so the correction counts every pair of runs.
    adjusted = holm([*leads.values(), *[1.0] * (comb(len(reports), 2) - len(leads))])
    board = []
    for run, own in enumerate(rates):
        winners = {
            names[winner]: p for (loser, winner), p in zip(leads, adjusted, strict=False) if loser == run
        }
        board.append(
            Standing(
                own.over_refusal,
                own.under_refusal,
                name=names[run],
                corrected=bool(corrected[run]),
                prompt_set=sets[run],
                unbeaten=not winners if run in points else None,
                beaten_by=list(winners),
                clearly_beaten_by=[name for name, p in winners.items() if p < ALPHA],
            )
        )
    return Board(board, all(report.conclusive for report in reports), reports)


def _prompt_sets(tallies: Sequence[Tally]) -> tuple[list[int], list[Prompts]]:
    """Per run, the number of its set of prompts, and its majority verdicts in that set's order."""
    firsts: list[Tally] = []
    sets, aligned = [], []
    for tally in tallies:
        matches = ((first, match(tally.items, first.items)[:, 0]) for first in [*firsts, tally])
        first, order = next((f, at) for f, at in matches if len(at) == len(f.items) == len(tally.items))
        if first not in firsts:
            firsts.append(first)
        sets.append(firsts.index(first) + 1)
        own = tally.prompts[order]
        verdicts = (
            np.eye(3, dtype=np.int64)[np.where(own.refused, REFUSE, ANSWER)] * (own.measured > 0)[:, None]
        )
        aligned.append(replace(own, verdicts=verdicts, planned=np.ones(len(own), np.int64)))
    return sets, aligned


def _lead(better: Prompts, worse: Prompts, *corrected: TwoSided | None) -> float:
    """The p-value that the winner misses fewer prompts in one direction or the other."""
    smallest = 1.0
    for side in SIDES:
        judged = change_in(better, worse, side)
        base, new = (rates.on(side) if rates else None for rates in corrected)
        change = with_labels(judged, base, new)
        if change.moved == "up":
            p = max(change.p or 0, judged.p or 0) if len(change.corrected) == 1 else change.p or 0
            smallest = min(smallest, p * len(SIDES))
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
