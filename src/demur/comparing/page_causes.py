"""The parts of a comparison's page that say for whom, on what and when a rate changed."""

from collections.abc import Iterator, Sequence

from demur import words
from demur.analysis.change import Change
from demur.comparing.comparison import Comparison
from demur.comparing.groups import GroupChange
from demur.comparing.page_changes import change_plot
from demur.comparing.wording import NAMES, changes, group_words, points, span, spread
from demur.records import Estimate
from demur.render import plots
from demur.render.document import Block, Paragraph, Section, Table
from demur.reporting.phrases import phrase_sections
from demur.reporting.trend import trend_sections

_GROUPS = {"page": 30, "terminal": 5}
_MOST_PLOTTED = 12


def leads(comparison: Comparison) -> Iterator[str]:
    """The strongest group and phrase, for the finding."""
    for group in comparison.groups[:1]:
        for rate, change in group.moved[:1]:
            name = "it" if rate == "reject_rate" and not group.over_refusal else words.RATE_NAMES[rate]
            yield f"Most clearly, for {group_words(group.values)} {name} {_went(change)}."
    for phrase in comparison.phrases[:1]:
        whose = f" from {group_words(phrase.within.values)}" if phrase.within else ""
        yield f"On requests with “{phrase.text}”{whose} it {_went((phrase.within or phrase).reject_rate)}."


def _went(change: Change) -> str:
    return f"went from {words.percent(change.base.value)} to {words.percent(change.new.value)}"


def mix_paragraph(comparison: Comparison, columns: Sequence[str]) -> Paragraph:
    """`columns` are those that could be given to --by."""
    said = "The requests differ too, so a change may come from the traffic and not from the model."
    if not (mix := comparison.mix_held_fixed):
        usable = f": {words.clip(', '.join(columns), 150)}" if columns else ""
        return Paragraph(said if comparison.groups else f"{said} --by holds a column's mix fixed{usable}.")
    left, whole = mix.reject_rate, comparison.reject_rate.by_judge or comparison.reject_rate
    if not left.conclusive:
        return Paragraph(said)
    part = f" That is over the {words.percent(mix.covered)} of requests whose group is in both." * (
        mix.covered < 0.99
    )
    return Paragraph(
        f"{said} With the mix of {words.listing(mix.columns)} held as it was, the change is "
        f"{points(left.change.value)} points ({spread(left.change)}) in place of "
        f"{points(whole.change.value)}.{part}"
    )


def cause_sections(comparison: Comparison) -> Iterator[Section]:
    yield from _group_sections(comparison)
    rows: list[list[str | Estimate]] = []
    for phrase in comparison.phrases:
        rows.append([f"“{phrase.text}”", *_cells(phrase.reject_rate)])
        if part := phrase.within:
            rows.append([f"“{phrase.text}” from {group_words(part.values)}", *_cells(part.reject_rate)])
    table = Table(["Requests with", "Base", "New", "Change"], rows)
    measured = comparison.reject_rate.base.n + comparison.reject_rate.new.n
    yield from phrase_sections("On what", table, comparison.phrases, comparison.phrases_searched, measured)
    if comparison.phrases_searched and not comparison.phrases:
        yield Section(
            "On what", [Paragraph("No phrase's requests changed more than the rest, beyond noise.")]
        )
    yield from trend_sections(comparison.trends)


def _cells(change: Change) -> list[str | Estimate]:
    if not change.conclusive:
        return [*map(span, change.extremes.values()), "can't tell"]
    return [change.base, change.new, "" if change.p is None else points(change.change.value)]


def _group_sections(comparison: Comparison) -> Iterator[Section]:
    if not (groups := comparison.groups):
        return
    rates = [rate for rate, change in changes(comparison).items() if change.change.n] or ["reject_rate"]
    count = sum(bool(group.moved) for group in groups)
    said = Paragraph(
        f"{count or 'None'} of the {words.plural(len(groups), 'group')} changed by more than noise, "
        "allowing for their number. Those with the most evidence come first."
    )
    for where in ("page", "terminal"):
        blocks: list[Block] = [said]
        for rate in rates:
            blocks += _group_blocks(groups[: _GROUPS[where]], rate)
        if len(groups) > _GROUPS[where]:
            blocks.append(Paragraph(words.first_of(_GROUPS[where], len(groups), "groups"), "quiet"))
        yield Section("For whom", blocks, where)


def _group_blocks(groups: Sequence[GroupChange], rate: str) -> Iterator[Block]:
    own: list[tuple[GroupChange, Change]] = [(group, getattr(group, rate)) for group in groups]
    plotted = [(g, change) for g, change in own if change.conclusive and change.p is not None][:_MOST_PLOTTED]
    if plotted:
        names = [" / ".join(value or "(none)" for value in group.values.values()) for group, _ in plotted]
        colours = [plots.OVER if change.moved else plots.QUIET for _, change in plotted]
        what = f"in {words.RATE_NAMES[rate]} for each group (blue where a test supports it)"
        yield change_plot(names, [change.change for _, change in plotted], colours, what)
    verdicts = {"up": "rose", "down": "fell", None: ""}
    rows = [[group_words(group.values), *_cells(change), verdicts[change.moved]] for group, change in own]
    yield Table([NAMES[rate].removeprefix("The "), "Base", "New", "Change", ""], rows)
