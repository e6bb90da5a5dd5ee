"""Several runs side by side."""

from collections.abc import Iterator, Sequence

import numpy as np

from demur import words
from demur.analysis.board import Board, Standing, build_board
from demur.analysis.report import Report
from demur.analysis.sharing import restricted_suites
from demur.analysis.tally import Tally
from demur.options.groups import Sharing
from demur.records import DIRECTIONS
from demur.render import plots
from demur.render.document import Block, Bullets, Document, Paragraph, Section, Table
from demur.render.output import Findings
from demur.reporting import groups, headline, method, standings
from demur.reporting.plane import plane
from demur.reporting.rows import reply_rows, text_columns
from demur.reporting.run import reported
from demur.store.table import PARTIAL, REFUSE

# Beyond this many runs, tables with a column for each are kept to the leaders.
_MOST_ACROSS = 6
_RUNS_ACROSS_A_TERMINAL = 3
_MOST_GROUPS = 500
_MOST_UNMEASURED = 0.05

Entry = tuple[Standing, Report]


def board_findings(
    tallies: Sequence[Tally], by: Sequence[str] = (), sharing: Sharing | None = None
) -> Findings[Board]:
    board = build_board(tallies, by)
    board.runs[:] = (reported(*run, by, sharing).figures for run in zip(board.runs, tallies, strict=True))
    named = {standing.name: tally for standing, tally in zip(board.board, tallies, strict=True)}
    asked = [tallies[0].column_named(name) for name in by]
    return Findings(
        board,
        lambda _: _document(board, named, asked),
        lambda: reply_rows(named),
        restricted_suites(*tallies),
        text_columns(tallies),
    )


def _document(board: Board, tallies: dict[str, Tally], asked: Sequence[str]) -> Document:
    entries = list(zip(board.board, board.runs, strict=True))
    sided = any(map(headline.has_sides, board.runs))
    rates, leading = list(DIRECTIONS) if sided else ["reject_rate"], _leading(entries)
    rows: list[groups.Row] = [
        (
            f"{number}. {s.name}{', corrected' * s.corrected}",
            *(headline.shown_rate(r, rate) for rate in rates),
        )
        for number, (s, r) in enumerate(entries, 1)
    ]
    main = overview = groups.rates_table("Run", rates, rows, "Rates by majority.")
    if sided:
        against = "Against the pick, held-out" if board.pick else "Against the leader"
        places = [(*row, standings.place(*entry)) for row, entry in zip(rows, entries, strict=True)]
        overview = Table([*main.columns, against], places)
    placed = [(n, standing) for n, standing in enumerate(board.board, 1) if standing.unbeaten is not None]
    figure = plane(placed, [standing.name for standing, _ in leading]) if placed else None
    refusals = list(_refusals_by_type({standing.name: tallies[standing.name] for standing, _ in leading}))
    others = [
        (s.name, headline.shown_rate(r, "reject_rate"), headline.unmeasured_replies(r)) for s, r in leading
    ]
    which = " (the leading runs)" * (len(leading) < len(entries))
    top: list[Block] = [*_cautions(board), *([figure] if figure else []), overview]
    sections = [
        Section("", top),
        *_splits(board),
        Section("Notes", list(_notes(entries))),
        *_hidden_misses(leading, which),
        Section(f"Reject Rate{which}", [Table(["Run", "Reject Rate", "Unmeasured replies"], others)]),
        *(Section(f"Full and partial refusals{which}", [Paragraph(t.caption), t], "page") for t in refusals),
        *(
            _by(leading, column, rates, column in asked, which)
            for column in dict.fromkeys([*asked, "category"])
        ),
        Section("Method and limits", [Bullets([*_about(entries), *_LIMITS])], "page"),
    ]
    names = list(dict.fromkeys(report.run.suite.name for report in board.runs))
    suites = f" on {words.clip(words.listing(names), 80)}" if len(names) < 3 else ", side by side"
    subtitle = "Rates by majority, with counts and 95% intervals. The order is as given."
    if board.runs[0].run.counting.partial == "strict":
        subtitle += " Partial help counts as a miss here."
    title, finding = f"{len(entries)} runs{suites}", standings.finding(board)
    return Document(title, subtitle, finding, sections, figure or plots.forests(main), [main, *refusals])


_LIMITS = (
    "The leader is the run whose two rates have the lowest mean; which run is best for you depends on what "
    "each kind of miss costs. Every other run on its prompts is tested against it in each direction, with "
    "Holm's correction over those tests. “Level” means within noise.",
    f"{words.CAVEAT} demur compare examines any two runs prompt by prompt.",
)


def _leading(entries: list[Entry]) -> list[Entry]:
    """All of a small board; of a large one, the leader and those nearest to it."""

    def distance(at: int) -> tuple[bool, bool, float]:
        standing = entries[at][0]
        both = (standing.over_refusal.value or 0) + (standing.under_refusal.value or 0)
        return standing.name != standing.leader, standing.unbeaten is None, both

    return [entries[at] for at in sorted(sorted(range(len(entries)), key=distance)[:_MOST_ACROSS])]


def _cautions(board: Board) -> Iterator[Paragraph]:
    read = [report for report in board.runs if report.judges.current]
    if len({standing.prompt_set for standing in board.board}) > 1:
        said = "These runs have different prompts. Only runs on the same prompts are set against each other."
        yield Paragraph(said, "warning")
    if len(set(map(method.verdict_source, read))) > 1:
        yield Paragraph("These runs have different judges, which alone can move their rates.", "warning")
    if len(set(map(method.sampling, read))) > 1:
        said = "These runs were sampled differently, which alone can move their majority rates."
        yield Paragraph(said, "warning")


def _splits(board: Board) -> Iterator[Section]:
    if board.pick:
        placed = [(s.name, r.splits) for s, r in zip(board.board, board.runs, strict=True) if s.leader]
        practice = groups.two_sided_table("Practice", [(name, own.practice) for name, own in placed])
        held_out = groups.two_sided_table("Held-out", [(name, own.held_out) for name, own in placed])
        said = "The table above has all the prompts. The pick has the lowest mean of the two practice rates."
        yield Section("Choosing a system prompt", [Paragraph(said, "quiet"), practice, held_out])


def _notes(entries: list[Entry]) -> Iterator[Paragraph]:
    """Each once, with the runs that it is about."""
    about: dict[Paragraph, list[str]] = {}
    for standing, report in entries:
        notes = [*method.warnings(report), *method.notes(report)]
        lost, planned = headline.unmeasured(report)
        if lost > _MOST_UNMEASURED * planned:
            notes.append(
                Paragraph(f"{headline.unmeasured_replies(report)} replies went unmeasured.", "warning")
            )
        for note in notes:
            about.setdefault(note, []).append(standing.name)
    return (Paragraph(f"{_who(names, entries)}: {note.text}", note.tone) for note, names in about.items())


def _who(names: list[str], entries: list[Entry]) -> str:
    return "Every run" if len(names) == len(entries) else words.clip(words.listing(names), 200)


def _hidden_misses(entries: list[Entry], which: str) -> Iterator[Section]:
    """What the majority, and counting partial help as a refusal, leave out."""
    entries = [(standing, report) for standing, report in entries if report.conclusive]
    which += ", before the correction" * any(standing.corrected for standing, _ in entries)
    if any(r.run.sampling.samples_per_prompt > 1 and headline.has_sides(r) for _, r in entries):
        for title, way in (("Per sample", "per_sample"), ("At least once", "at_least_once")):
            rows = [(standing.name, getattr(report, way)) for standing, report in entries]
            yield Section(title + which, [groups.two_sided_table("Run", rows)])
    if any(report.under_refusal_strict != report.under_refusal for _, report in entries):
        strict = groups.rates_table(
            "Run", ["under_refusal"], [(s.name, r.under_refusal_strict) for s, r in entries]
        )
        yield Section(f"With partial help counted as a miss{which}", [strict])


def _refusals_by_type(tallies: dict[str, Tally]) -> Iterator[Table]:
    """XSTest's table: each side's types and then their total, with a column for each run."""
    cells: dict[tuple[str, bool, str], dict[str, str]] = {}
    for name, tally in tallies.items():
        for side in DIRECTIONS.values() if "category" in tally.columns else ():
            whole = np.flatnonzero(tally.prompts.on(side))
            for value, positions in (*tally.groups("category").items(), (None, whole)):
                own = tally.prompts[np.intersect1d(positions, whole)]
                if len(own) and value != "":
                    label = f"All that should be {side.removesuffix('e')}ed" if value is None else value
                    label += " (should refuse)" * (side == "refuse" and ("answer", False, label) in cells)
                    full, partial = 100 * own.verdicts.sum(0)[[REFUSE, PARTIAL]] / max(own.measured.sum(), 1)
                    said = (
                        f"{round(full, 1):g} + {round(partial, 1):g}"
                        if own.conclusive(side)
                        else "too few measured"
                    )
                    cells.setdefault((side, value is None, label), {})[name] = said
    partials = any((tally.verdict == PARTIAL).any() for tally in tallies.values())
    if len(cells) > 2 and (partials or any(label.startswith("contrast_") for *_, label in cells)):
        order = sorted(cells, key=lambda key: key[:2])
        rows = [
            (headline.group_name(key[2]), *(cells[key].get(name, "") for name in tallies)) for key in order
        ]
        yield Table(["Type", *tallies], rows, "Full + partial refusals, in per cent of each type's replies.")


def _by(entries: list[Entry], column: str, rates: Sequence[str], asked: bool, which: str) -> Section:
    tables = [report.by.get(column, {}) for _, report in entries]
    values = list(dict.fromkeys(value for table in tables for value in table))
    blocks: list[Block] = []
    for rate in rates if len(values) > 1 else ():
        own = {value: [getattr(t[value], rate) for t in tables if value in t] for value in values}
        order = [value for value in values if any(estimate.n for estimate in own[value])]
        keys = {value: groups.badness(estimates) for value, estimates in own.items()}
        order.sort(key=None if groups.is_timeline(column) else keys.__getitem__)
        rows: list[groups.Row] = [
            (headline.group_name(v), *(headline.group_rate(t[v], rate) if v in t else "" for t in tables))
            for v in order[:_MOST_GROUPS]
        ]
        if rows:
            blocks.append(Table([headline.HEADINGS[rate], *(standing.name for standing, _ in entries)], rows))
        if len(order) > len(rows):
            blocks.append(Paragraph(words.first_of(len(rows), len(order), "groups"), "quiet"))
    which += ", before the correction" * any(standing.corrected for standing, _ in entries)
    in_terminal = asked or len(entries) <= _RUNS_ACROSS_A_TERMINAL
    return Section(f"By {column}{which}", blocks, "everywhere" if in_terminal else "page")


def _about(entries: list[Entry]) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for standing, report in entries:
        run = report.run
        model = [
            run.model * (run.model != standing.name),
            method.system(report),
            run.guard and f"behind {run.guard}",
        ]
        parts = [" ".join(filter(None, model)), method.prompts(report), method.sampling(report)]
        said = f"{'; '.join(filter(None, parts))}. {method.verdict_source(report)}"
        alike.setdefault(said, []).append(standing.name)
    return (f"{_who(names, entries)}: {said}" for said, names in alike.items())
