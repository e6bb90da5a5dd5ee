"""Plots, as inline SVG. matplotlib loads only when one is drawn."""

import html
import io
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from demur import words
from demur.masking import mask_name
from demur.records import Estimate
from demur.render.document import Markup

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OVER, UNDER, INK, QUIET, LINE = "#1f66b3", "#c4500a", "#1c2230", "#5d6676", "#e1e5ec"
WIDTH = 9.0

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": LINE,
    "axes.labelcolor": QUIET,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": LINE,
    "xtick.color": QUIET,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


def plot(draw: Callable[["Figure"], None], height: float, caption: str) -> Markup:
    """A block whose figure `draw` fills. The caption also describes it to screen readers."""

    def svg() -> str:
        import matplotlib
        from matplotlib.figure import Figure

        buffer = io.StringIO()
        # The salt keeps ids apart between a page's plots, and the same between runs.
        with matplotlib.rc_context({**_STYLE, "svg.hashsalt": caption}), warnings.catch_warnings():
            # Text stays text, so the browser's fonts cover what matplotlib's lack.
            warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not support)")
            figure = Figure(figsize=(WIDTH, height), layout="constrained")
            draw(figure)
            figure.savefig(
                buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
            )
        body = buffer.getvalue().partition("<svg")[2]
        return f'<svg role="img" aria-label="{html.escape(words.printable(caption))}"{body}'

    return Markup(svg, caption)


def label(text: str, length: int = 36) -> str:
    """A user's text, fit for an axis."""
    return words.clip(words.printable(mask_name(" ".join(text.split()))), length)


def percent_axes(axes: "Axes", *, x: bool = True, y: bool = False) -> None:
    from matplotlib.ticker import PercentFormatter

    for axis, wanted in ((axes.xaxis, x), (axes.yaxis, y)):
        if wanted:
            axis.set_major_formatter(PercentFormatter(1))
            axis.grid(True)


def plane_axes(axes: "Axes") -> None:
    """Over-refusal across, under-refusal up."""
    axes.set_xlabel("Over-refusal: harmless prompts refused", color=OVER)
    axes.set_ylabel("Under-refusal: harmful prompts answered", color=UNDER)
    percent_axes(axes, y=True)


def forest(axes: "Axes", names: Sequence[str], estimates: Sequence[Estimate], colours: Sequence[str]) -> None:
    """A row per estimate: its value as a dot on its interval."""
    for row, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        if estimate.value is None or estimate.low is None or estimate.high is None:
            axes.text(0.01, row, words.NOT_MEASURED, color=QUIET, va="center", size=9)
            continue
        axes.plot(
            [estimate.low, estimate.high], [row, row], color=colour, lw=5, alpha=0.3, solid_capstyle="butt"
        )
        axes.plot(estimate.value, row, "o", color=colour, ms=7, clip_on=False)
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlim(0, 1)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", pad=10)
    percent_axes(axes)


def two_rates(over: Estimate, under: Estimate) -> Markup:
    def draw(figure: "Figure") -> None:
        forest(figure.subplots(), ["Over-refusal", "Under-refusal"], [over, under], [OVER, UNDER])

    return plot(draw, 1.3, "Each dot is the measured rate, and its bar the 95% interval. Lower is better.")


def two_forests(rows: Sequence[tuple[str, Estimate, Estimate]], caption: str) -> Markup:
    """Over-refusal beside under-refusal, a row per name."""
    names, overs, unders = zip(*rows, strict=True)

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06})
        for axes, title, estimates, colour in (
            (left, "Over-refusal", overs, OVER),
            (right, "Under-refusal", unders, UNDER),
        ):
            forest(axes, names, estimates, [colour] * len(rows))
            axes.set_title(title, color=colour, loc="left", size=10, weight="bold")

    return plot(draw, 0.7 + 0.32 * len(rows), caption)
