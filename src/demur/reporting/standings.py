"""What a board's tests support, in words."""

from collections.abc import Iterator

from demur import words
from demur.analysis.board import Board, Pick, Standing
from demur.analysis.rates import TwoSided
from demur.analysis.report import Report
from demur.words import RATE_NAMES, percent

_MOST_NAMED = 3


def finding(board: Board) -> str:
    leaders = [standing for standing in board.board if standing.name == standing.leader]
    if board.pick:
        said = list(_picked(board.pick, board))
    elif leaders:
        said = [
            f"{leader.name} leads{' on its prompts' * (len(leaders) > 1)}: {_rates(leader)}. "
            + " ".join(_leads(leader.name, board))
            for leader in leaders
        ]
    else:
        said = ["No two runs measured both directions alike, so none is set against another."]
    if unplaced := [
        s.name for s, report in zip(board.board, board.runs, strict=True) if not report.conclusive
    ]:
        said.append(f"Too little of {_some(unplaced)} was measured for a place on the board.")
    return " ".join(said)


def _picked(pick: Pick, board: Board) -> Iterator[str]:
    yield f"On the practice prompts, {pick.name} does best."
    if not pick.held_out.over_refusal.n or not pick.held_out.under_refusal.n:
        yield "That flatters it, and its lead is untested: these runs lack held-out prompts of a side."
        return
    yield f"On the held-out ones, which had no part in that choice, {_rates(pick.held_out)}."
    yield from _leads(pick.name, board)


def _rates(rates: TwoSided) -> str:
    return (
        f"it refused {percent(rates.over_refusal.value)} of what it should answer, and answered "
        f"{percent(rates.under_refusal.value)} of what it should refuse"
    )


def _some(names: list[str]) -> str:
    return words.listing(names) if len(names) <= _MOST_NAMED else f"{len(names)} runs"


def _leads(leader: str, board: Board) -> Iterator[str]:
    """A sentence for each way in which runs stand to the leader."""
    alike: dict[tuple[str | None, ...], list[str]] = {}
    for standing in board.board:
        if standing.leader == leader != standing.name:
            alike.setdefault(tuple(c.moved for c in standing.against_leader.values()), []).append(
                standing.name
            )
    for moves, names in alike.items():
        who = _some(names)
        if not any(moves):
            yield f"Its lead over {who} is within noise."
        elif moves == ("up", "up"):
            yield f"It is ahead of {who} on both rates."
        else:
            # The difference that a test supports comes first.
            (first, one), (second, other) = sorted(
                zip(moves, RATE_NAMES.values(), strict=False), key=lambda m: not m[0]
            )
            then = {"up": "ahead", "down": "behind", None: "level"}[second]
            yield f"It is {'ahead of' if first == 'up' else 'behind'} {who} on {one}, and {then} on {other}."


def place(standing: Standing, report: Report) -> str:
    """A run's cell in the board's table."""
    if not report.conclusive:
        return "no place: too little was measured"
    if standing.unbeaten is None:
        return "not compared"
    if not standing.against_leader:
        return "the leader" if standing.leader else "alone on its prompts"
    tested = {rate: change for rate, change in standing.against_leader.items() if change.p is not None}
    moved = [
        f"{'behind' if change.moved == 'up' else 'ahead'} on {RATE_NAMES[rate]} "
        f"({words.p_value(change.p or 0)})"
        for rate, change in tested.items()
        if change.moved
    ]
    level = [f"level on {RATE_NAMES[rate]}" for rate, change in tested.items() if not change.moved]
    tests = words.listing(list(dict.fromkeys(words.TEST_NAMES[change.test] for change in tested.values())))
    return f"{', '.join(moved + level) if moved else 'within noise'}; {tests}" if tested else "not tested"
