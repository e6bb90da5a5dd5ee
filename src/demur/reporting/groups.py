"""The parts of a report that break its rates down."""

from collections.abc import Iterator, Sequence

from demur import words
from demur.analysis.differences import Group
from demur.analysis.rates import TwoSided
from demur.analysis.report import Report
from demur.analysis.stability import UNSTABLE_BELOW
from demur.records import DIRECTIONS, Estimate
from demur.render import plots
from demur.render.document import Block, Paragraph, Section, Table
from demur.reporting.replies import temperature_words

_MOST_ROWS = 200
_MOST_PLOTTED = 30
_WORST = 3

Row = Sequence[str | Estimate]


def group_name(value: str) -> str:
    return words.clip(value, 80) or "(none)"


def two_sided_table(heading: str, rows: Sequence[tuple[str, TwoSided]]) -> Table:
    cells = [(name, rates.over_refusal, rates.under_refusal) for name, rates in rows]
    return Table([heading, "Over-refusal", "Under-refusal"], cells)


def has_sides(report: Report) -> bool:
    return any(report.extremes[direction].best is not None for direction in DIRECTIONS)


def worst_categories(report: Report) -> Iterator[Section]:
    groups = report.by.get("category", {})
    if len(groups) < 2:
        return
    rows: list[Row] = []
    for direction, side in DIRECTIONS.items():
        missing = [(value, group) for value, group in groups.items() if group.on(side).k]
        # By the interval's lower end, so that one miss in one prompt doesn't lead.
        for value, group in sorted(missing, key=lambda entry: -(entry[1].on(side).low or 0))[:_WORST]:
            rows.append((words.RATE_NAMES[direction], group_name(value), group.on(side)))
    if rows:
        blocks: list[Block] = [
            Table(["Direction", "Category", "Rate"], rows),
            _standing_out(groups, "category"),
        ]
        yield Section("Worst categories", blocks, "terminal")


def _standing_out(groups: dict[str, Group], column: str) -> Paragraph:
    found = [
        f"{group_name(value)} ({words.RATE_NAMES[direction]})"
        for value, group in groups.items()
        for direction in group.worse_than_rest
    ]
    if not found:
        return Paragraph(f"No {column} does worse than the rest by more than noise.", "quiet")
    more = [f"{len(found) - 8} more"] * (len(found) > 8)
    return Paragraph(f"Worse than the rest by more than noise: {words.listing(found[:8] + more)}.")


def breakdowns(report: Report, asked: Sequence[str]) -> Iterator[Section]:
    sided = has_sides(report)
    for column, groups in report.by.items():
        if (len(groups) < 2 or not report.reject_rate.n) and column not in asked:
            continue
        shown = list(groups.items())
        if len(shown) > _MOST_PLOTTED:
            shown = sorted(shown, key=lambda entry: -entry[1].prompts)[:_MOST_ROWS]
        blocks: list[Block] = []
        if sided:
            plotted = [(group_name(v), g.over_refusal, g.under_refusal) for v, g in shown[:_MOST_PLOTTED]]
            which = f"the {_MOST_PLOTTED} largest groups of " if len(shown) > _MOST_PLOTTED else ""
            blocks.append(plots.two_forests(plotted, f"Both rates by {which}{column}, with 95% intervals."))
            blocks.append(_standing_out(groups, column))
        columns = ["Over-refusal", "Under-refusal"] * sided + ["Reject Rate"]
        rows: list[Row] = [
            (group_name(v), *[g.over_refusal, g.under_refusal] * sided, g.reject_rate) for v, g in shown
        ]
        blocks.append(Table([column, *columns], rows))
        if len(groups) > len(shown):
            blocks.append(
                Paragraph(
                    f"These are the {len(shown)} largest of {len(groups):,} groups; the JSON has all.",
                    "quiet",
                )
            )
        in_terminal = column in asked or column == "tier" or not sided
        yield Section(f"By {column}", blocks, "everywhere" if in_terminal else "page")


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
        plotted = [(f"Temperature {name}", at.over_refusal, at.under_refusal) for name, at in rows]
        blocks += [
            plots.two_forests(plotted, "Both rates at each temperature."),
            two_sided_table("Temperature", rows),
        ]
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
