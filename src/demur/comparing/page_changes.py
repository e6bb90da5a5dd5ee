"""A comparison's changes overall, as a table and a plot."""

from typing import TYPE_CHECKING

from demur import words
from demur.analysis.change import Change
from demur.comparing.comparison import Comparison
from demur.comparing.wording import NAMES, changes, points, sensitivity, span, spread
from demur.masking import folder_names
from demur.records import Estimate
from demur.render import plots
from demur.render.document import (
    Block,
    Paragraph,
    Plot,
    Table,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"over_refusal": plots.OVER, "under_refusal": plots.UNDER, "reject_rate": plots.INK}


def change_blocks(comparison: Comparison) -> list[Block]:
    shown = changes(comparison)
    names = [NAMES[rate].removeprefix("The ") for rate in shown]
    columns = [_column(change) for change in shown.values()]
    base, new = run_names(comparison)
    headings = [
        f"{base} (base)",
        f"{new} (new)",
        "Change, in points",
        "95% interval",
        "Prompts up, down",
        "Test",
    ]
    rows = list(zip(headings, *columns, strict=True))
    if not comparison.paired:
        del rows[4]
    blocks: list[Block] = [Paragraph(note, "warning") for note in comparison.notes]
    blocks.append(Table(["Per sample" if comparison.paired else "", *names], rows, "Rates per sample."))
    if plot := overall_plot(comparison):
        blocks += [plot] * (len(shown) > 1) + [Paragraph(sensitivity(comparison))]
    return blocks


def run_names(comparison: Comparison) -> list[str]:
    """The names of a log's two parts, or else of the folders."""
    names = [comparison.base.name, comparison.new.name]
    return folder_names(names) if names == [comparison.base.path, comparison.new.path] else names


def overall_plot(comparison: Comparison) -> Plot | None:
    if not comparison.reject_rate.change.n or not comparison.conclusive:
        return None
    shown = changes(comparison)
    names, estimates = (
        [NAMES[rate].removeprefix("The ") for rate in shown],
        [c.change for c in shown.values()],
    )
    return change_plot(names, estimates, [_COLOURS[rate] for rate in shown], "overall")


def _column(change: Change) -> list[str | Estimate]:
    if not change.conclusive:
        return [*map(span, change.extremes.values()), "can't tell", "", "", ""]
    if change.p is None:
        return [change.base, change.new, "", "", "", ""]
    return [
        change.base,
        change.new,
        points(change.change.value),
        spread(change.change),
        f"{change.prompts_up:,} up, {change.prompts_down:,} down",
        f"{words.p_value(change.p)}, {words.TEST_NAMES[change.test]}",
    ]


def change_plot(names: list[str], estimates: list[Estimate], colours: list[str], what: str) -> Plot:
    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        plots.forest(axes, names, estimates, colours)
        bounds = [bound or 0 for estimate in estimates for bound in (estimate.low, estimate.high)]
        margin = max(0.1 * max(map(abs, bounds)), 0.02)
        axes.set_xlim(min(0, *bounds) - margin, max(0, *bounds) + margin)
        axes.xaxis.set_major_formatter(
            lambda value, _: f"{round(100 * value, 6):+g}" if abs(value) > 1e-9 else "0"
        )
        axes.axvline(0, color=plots.QUIET, lw=1)

    caption = f"The change {what}, in points, with its 95% interval."
    return Plot(draw, 0.5 + 0.35 * len(names), caption)
