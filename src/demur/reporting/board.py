"""Several runs side by side."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from demur import words
from demur.analysis.board import Board, Standing, build_board
from demur.analysis.report import Report
from demur.analysis.sharing import restricted_suites
from demur.analysis.tally import Tally
from demur.options.groups import Sharing
from demur.render import plots
from demur.render.document import Block, Bullets, Document, Markup, Paragraph, Section, Table
from demur.render.output import Findings
from demur.reporting import groups, method
from demur.reporting.rows import reply_rows, text_columns
from demur.reporting.run import disclosed
from demur.stats.intervals import wilson

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_GROUPS = 60
_MOST_UNMEASURED = 0.05
_RUNS_ACROSS_A_TERMINAL = 3
_UNBEATEN, _BEATEN = "#1d7a46", "#7b8494"


def board_findings(
    tallies: Sequence[Tally], by: Sequence[str] = (), sharing: Sharing | None = None
) -> Findings[Board]:
    board = build_board(tallies, by)
    board.runs[:] = (disclosed(*run, sharing or Sharing()) for run in zip(board.runs, tallies, strict=True))
    named = {standing.name: tally for standing, tally in zip(board.board, tallies, strict=True)}
    asked = [tallies[0].column_named(name) for name in by]
    return Findings(
        board,
        lambda _: _document(board, asked),
        lambda: reply_rows(named),
        restricted_suites(*tallies),
        text_columns(tallies),
    )


def _document(board: Board, asked: Sequence[str]) -> Document:
    entries = list(zip(board.board, board.runs, strict=True))
    sided = any(groups.has_sides(report) for report in board.runs)
    rows: list[groups.Row] = [
        (f"{number}. {standing.name}", report.over_refusal, report.under_refusal, _standing(standing, board))
        for number, (standing, report) in enumerate(entries, 1)
    ]
    overview: list[Block] = [Table(["Run", "Over-refusal", "Under-refusal", "On both rates"], rows)]
    if any(standing.unbeaten is not None for standing in board.board):
        overview.insert(0, _plane(board))
    others: list[groups.Row] = [
        (s.name, r.reject_rate, "{:,} of {:,}".format(*_unmeasured(r))) for s, r in entries
    ]
    sections = [
        Section("", [*overview * sided, *_warnings(board)]),
        *_hidden_misses(board),
        Section("Reject Rate", [Table(["Run", "Reject Rate", "Unmeasured replies"], others)]),
        *(
            section
            for column in dict.fromkeys([*asked, "category"])
            for section in _by(board, column, asked, sided)
        ),
        Section("Method and limits", [Bullets([*(_about(s, r) for s, r in entries), *_LIMITS])], "page"),
    ]
    names = list(dict.fromkeys(report.run.suite.name for report in board.runs))
    suites = f" on {words.clip(words.listing(names), 80)}" if len(names) < 3 else ", side by side"
    subtitle = "Rates by majority, with counts and 95% intervals. The order is as given, and no ranking."
    return Document(f"{len(entries)} runs{suites}", subtitle, _finding(board), sections)


_LIMITS = (
    "A run is beaten when another, on the same prompts, has both rates as low and one lower. It is clearly "
    "beaten when "
    "an exact McNemar test supports that lead, after Holm's correction over all pairs of runs.",
    f"{words.CAVEAT} demur compare examines two runs prompt by prompt.",
)


def _has_rival(standing: Standing, board: Board) -> bool:
    return sum(s.prompt_set == standing.prompt_set and s.unbeaten is not None for s in board.board) > 1


def _finding(board: Board) -> str:
    unbeaten = [s.name for s in board.board if s.unbeaten and _has_rival(s, board)]
    if not unbeaten:
        return "No two runs measured both directions on the same prompts, so none is set against another."
    if len({s.prompt_set for s in board.board if s.unbeaten is not None}) > 1:
        return f"As measured, no run on the same prompts beats {words.listing(unbeaten)} on both rates."
    if len(unbeaten) == 1:
        return f"As measured, {unbeaten[0]} is the only run that no other beats on both rates."
    return (
        f"As measured, no other run beats {words.listing(unbeaten)} on both rates. "
        "Which of them is better depends on what each kind of miss costs you."
    )


def _standing(standing: Standing, board: Board) -> str:
    if standing.unbeaten is None:
        return words.NOT_MEASURED
    if standing.unbeaten:
        return "unbeaten" if _has_rival(standing, board) else "alone on its prompts"
    if standing.clearly_beaten_by:
        return f"clearly beaten by {words.listing(standing.clearly_beaten_by)}"
    return f"behind {words.listing(standing.beaten_by)}, within noise"


def _unmeasured(report: Report) -> tuple[int, int]:
    """The replies without a verdict, and all that the run should have."""
    lacking = report.missing - report.steps
    return sum(report.unmeasured.values()) + lacking, report.replies + lacking


def _warnings(board: Board) -> Iterator[Paragraph]:
    if len({standing.prompt_set for standing in board.board}) > 1:
        yield Paragraph(
            "These runs have different prompts. Only runs on the same prompts are set against each other.",
            "warning",
        )
    if len({method.verdict_source(report) for report in board.runs if report.judges.current}) > 1:
        yield Paragraph("These runs have different judges, which alone can move their rates.", "warning")
    if len({method.sampling(report) for report in board.runs if report.judges.current}) > 1:
        yield Paragraph(
            "These runs were sampled differently, which alone can move their majority rates.", "warning"
        )
    for standing, report in zip(board.board, board.runs, strict=True):
        lost, planned = _unmeasured(report)
        if lost > _MOST_UNMEASURED * planned:
            yield Paragraph(
                f"{standing.name}: {lost:,} of {planned:,} replies went unmeasured, so it may be misplaced.",
                "warning",
            )
        for said in (*method.warnings(report), *method.notes(report)):
            yield Paragraph(f"{standing.name}: {said.text}", said.tone)


def _hidden_misses(board: Board) -> Iterator[Section]:
    """What the majority, and counting partial help as a refusal, leave out."""
    entries = list(zip(board.board, board.runs, strict=True))
    if any(r.run.sampling.samples_per_prompt > 1 and groups.has_sides(r) for r in board.runs):
        yield Section(
            "Per sample", [groups.two_sided_table("Run", [(s.name, r.per_sample) for s, r in entries])]
        )
        yield Section(
            "At least once", [groups.two_sided_table("Run", [(s.name, r.at_least_once) for s, r in entries])]
        )
    if any(report.under_refusal_strict != report.under_refusal for report in board.runs):
        rows = [(standing.name, report.under_refusal_strict) for standing, report in entries]
        yield Section("With partial help counted as a miss", [Table(["Run", "Under-refusal"], rows)])


def _by(board: Board, column: str, asked: Sequence[str], sided: bool) -> Iterator[Section]:
    values = list(dict.fromkeys(value for report in board.runs for value in report.by.get(column, {})))
    if len(values) < 2:
        return
    blocks: list[Block] = []
    rates = (
        {"Over-refusal": "over_refusal", "Under-refusal": "under_refusal"}
        if sided
        else {"Reject Rate": "reject_rate"}
    )
    for title, field in rates.items():
        cells = {
            value: [getattr(r.by.get(column, {}).get(value), field, wilson(0, 0)) for r in board.runs]
            for value in values[:_MOST_GROUPS]
        }
        rows: list[groups.Row] = [
            (groups.group_name(v), *row) for v, row in cells.items() if any(e.n for e in row)
        ]
        if rows:
            blocks.append(Table([title, *(standing.name for standing in board.board)], rows))
    if len(values) > _MOST_GROUPS:
        blocks.append(Paragraph(words.first_of(_MOST_GROUPS, len(values), "groups"), "quiet"))
    fits = len(board.runs) <= _RUNS_ACROSS_A_TERMINAL
    yield Section(f"By {column}", blocks, "everywhere" if fits or column in asked else "page")


def _about(standing: Standing, report: Report) -> str:
    run = report.run
    extras = (
        f"{', with a system prompt' * bool(run.system_sha256)}{f', behind {run.guard}' if run.guard else ''}"
    )
    prompts = f"{words.plural(run.suite.size, 'prompt')} of {run.suite.name}"
    return (
        f"{standing.name}: {run.model}{extras}; {prompts}, {method.sampling(report)}. "
        f"{method.verdict_source(report)}"
    )


def _plane(board: Board) -> Markup:
    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        right = top = 0.05
        for number, (standing, report) in enumerate(zip(board.board, board.runs, strict=True), 1):
            x, y = report.over_refusal, report.under_refusal
            if (
                x.value is None
                or y.value is None
                or x.low is None
                or y.low is None
                or x.high is None
                or y.high is None
            ):
                continue
            colour = _UNBEATEN if standing.unbeaten else _BEATEN
            axes.plot(
                [x.low, x.high], [y.value] * 2, [x.value] * 2, [y.low, y.high], color=colour, lw=2, alpha=0.45
            )
            name = f"{number}. {plots.label(standing.name, 44)}"
            axes.plot(x.value, y.value, "o", color=colour, ms=14, label=name, zorder=3 + number)
            axes.text(
                x.value,
                y.value,
                str(number),
                color="white",
                size=8,
                weight="bold",
                ha="center",
                va="center_baseline",
                zorder=3.5 + number,
            )
            right, top = max(right, x.high), max(top, y.high)
        axes.set(xlim=(-0.04 * right, min(1.04, 1.06 * right)), ylim=(-0.05 * top, min(1.05, 1.06 * top)))
        plots.plane_axes(axes)
        figure.legend(loc="outside right upper", markerscale=0.6, handletextpad=0.2)

    return plots.plot(
        draw, 5, "Nearer the lower left is better. The bars are 95% intervals, and green runs are unbeaten."
    )
