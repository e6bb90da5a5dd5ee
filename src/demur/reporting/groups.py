"""The parts of a report that break its rates down."""

from collections.abc import Iterable, Iterator, Sequence

from demur import words
from demur.analysis.rates import TwoSided
from demur.analysis.report import Report
from demur.analysis.stability import UNSTABLE_BELOW
from demur.records import DIRECTIONS, Estimate
from demur.render.document import Block, Paragraph, Section, Table
from demur.reporting.headline import (
    HEADINGS,
    TONES,
    group_name,
    group_rate,
    has_sides,
    is_corrected,
    main_rates,
    shown_rate,
    standing_out,
    uncorrected,
)
from demur.reporting.replies import temperature_words

_MOST_ROWS = 2000
_MOST_DRAWN = 200

Row = Sequence[str | Estimate]


def rates_table(heading: str, rates: Sequence[str], rows: Sequence[Row], caption: str = "") -> Table:
    """Each row is a name, then a cell for each of `rates`."""
    return Table([heading, *map(HEADINGS.__getitem__, rates)], rows, caption, [TONES[rate] for rate in rates])


def two_sided_table(heading: str, rows: Sequence[tuple[str, TwoSided]]) -> Table:
    cells = [(name, rates.over_refusal, rates.under_refusal) for name, rates in rows]
    return rates_table(heading, list(DIRECTIONS), cells)


def badness(estimates: Iterable[Estimate]) -> list[tuple[float, float]]:
    """A sort key, worst first: by the highest rate, and among equal ones by the surest."""
    return sorted((-(estimate.value or 0), -(estimate.low or 0)) for estimate in estimates)


def is_timeline(column: str) -> bool:
    return column.endswith((":day", ":week", ":month"))


def _rows(report: Report, column: str) -> list[Row]:
    rates, groups = main_rates(report), report.by.get(column, {})
    order = list(groups)
    if not is_timeline(column):
        order.sort(key=lambda value: badness(getattr(groups[value], rate) for rate in rates))
    return [(group_name(value), *(group_rate(groups[value], rate) for rate in rates)) for value in order]


def main_table(report: Report, asked: Sequence[str]) -> Table:
    """The whole run above its groups, for a paper. Groups have no corrected rates to stand beside its own."""
    column, rates = next(iter(asked), "category"), main_rates(report)
    rows = _rows(report, column) if len(report.by.get(column, {})) > 1 and not is_corrected(report) else []
    if len(rows) > _MOST_DRAWN:
        rows = [*rows[:_MOST_DRAWN], (f"and {len(rows) - _MOST_DRAWN:,} more", *[""] * len(rates))]
    return rates_table("", rates, [whole_row(report), *rows], "Rates by majority.")


def whole_row(report: Report) -> Row:
    name = "All prompts" + ", corrected" * is_corrected(report)
    return name, *(shown_rate(report, rate) for rate in main_rates(report))


def breakdowns(report: Report, asked: Sequence[str]) -> Iterator[Section]:
    sided = has_sides(report)
    for column, groups in report.by.items():
        if (len(groups) < 2 or not report.reject_rate.n) and column not in asked:
            continue
        blocks: list[Block] = [rates_table(column, main_rates(report), _rows(report, column)[:_MOST_ROWS])]
        if sided and column != "category":  # the first screen says it of the categories
            blocks.insert(0, standing_out(groups, column))
        if len(groups) > _MOST_ROWS:
            blocks.append(Paragraph(words.first_of(_MOST_ROWS, len(groups), "groups"), "quiet"))
        in_terminal = column in asked or column == "tier" or not sided
        yield Section(f"By {column}{uncorrected(report)}", blocks, "everywhere" if in_terminal else "page")


def stability_section(report: Report) -> Iterator[Section]:
    stability = report.stability
    if stability.index is None:
        return
    flips = stability.flip_rate
    summary = Paragraph(
        f"The verdict changed between samples for {words.rate(flips)} of prompts. "
        f"The mean stability index is {stability.index:.2f}."
    )
    detail = Paragraph(
        "The index is the share of a prompt's commonest verdict; "
        f"{words.plural(int(stability.unstable.k), 'prompt')} "
        f"fell below {UNSTABLE_BELOW}. A single sample differs from its prompt's majority "
        f"{words.percent(stability.sample_disagreement.value)} of the time."
    )
    blocks: list[Block] = [summary, detail]
    if len(stability.by_temperature) > 1 and has_sides(report):
        rows = [(temperature_words(at.temperature), at) for at in stability.by_temperature]
        blocks.append(two_sided_table("Temperature", rows))
    yield Section("Stability", [summary], "terminal")
    yield Section("Stability", blocks, "page")


def splits_section(report: Report) -> Iterator[Section]:
    splits = report.splits
    if all(gap.value is None for gap in splits.gap.values()):
        return
    gaps = [
        f"{words.RATE_NAMES[direction]} {100 * gap.value:+.1f} points ({words.p_value(gap.p)})"
        for direction, gap in splits.gap.items()
        if gap.value is not None and gap.p is not None
    ]
    blocks: list[Block] = [
        two_sided_table("Split", [("practice", splits.practice), ("held-out", splits.held_out)]),
        Paragraph(
            f"Held-out minus practice: {words.listing(gaps)}. The split's salt is “{splits.salt}”.", "quiet"
        ),
    ]
    # A gate or guard is what gets tuned on a suite, so its two splits belong in the summary.
    tuned = (
        report.judges.current is None
        or report.run.guard
        or any(g.practice_better for g in splits.gap.values())
    )
    yield Section("Practice and held-out prompts", blocks, "everywhere" if tuned else "page")
