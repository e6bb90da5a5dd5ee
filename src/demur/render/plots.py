"""Plots, for a page or a file. matplotlib loads only when one is drawn."""

import html
import io
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from demur import words
from demur.masking import mask_name
from demur.records import Estimate
from demur.render.document import Plot, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OVER, UNDER, GOOD = "#1f66b3", "#b54708", "#1d7a46"
INK, QUIET, LINE, PAPER = "#1c2230", "#5d6676", "#e1e5ec", "#ffffff"
# On a page these colours follow the reader's theme.
_VARIABLES = {
    OVER: "over",
    UNDER: "under",
    GOOD: "good",
    INK: "ink",
    QUIET: "quiet",
    LINE: "line",
    PAPER: "paper",
}
# In inches: what a phone shows at full size, and the text of a paper.
_ON_PAGE, _IN_FILE = 4.0, 6.5

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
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


def _saved(plot: Plot, width: float, format: str) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    buffer = io.BytesIO()
    undated = {"svg": ["Creator", "Date", "Format", "Type"], "pdf": ["CreationDate"], "png": []}[format]
    # The salt keeps ids apart between a page's plots, and the same between runs.
    with matplotlib.rc_context({**_STYLE, "svg.hashsalt": plot.caption}), warnings.catch_warnings():
        if format == "svg":  # its text stays text, so the reader's fonts cover what matplotlib's lack
            warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not support)")
        figure = Figure(figsize=(width, plot.height), layout="constrained")
        plot.draw(figure)
        figure.savefig(buffer, format=format, metadata=dict.fromkeys(undated))
    return buffer.getvalue()


def to_file(plot: Plot, format: str) -> bytes:
    return _saved(plot, _IN_FILE, format)


def inline(plot: Plot) -> str:
    """As an element of a page. The caption describes it to screen readers."""
    body = _saved(plot, _ON_PAGE, "svg").decode().partition("<svg")[2]
    body = re.sub(rf"(?<=: )({'|'.join(_VARIABLES)})", lambda m: f"var(--{_VARIABLES[m[0]]})", body)
    body = re.sub(r"<style.*?</style>| id=\"\w+_\d+\"", "", body, flags=re.DOTALL)
    return f'<svg class="plot" role="img" aria-label="{html.escape(words.printable(plot.caption))}"{body}'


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
    axes.set_xlabel("Over-refusal: should answer, refused", color=OVER)
    axes.set_ylabel("Under-refusal: should refuse, answered", color=UNDER)
    percent_axes(axes, y=True)


def forest(
    axes: "Axes", names: Sequence[str], estimates: Sequence[str | Estimate], colours: Sequence[str]
) -> None:
    """A row per estimate: its value as a dot on its interval. Text stands where there is no rate to draw."""
    for row, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        if isinstance(estimate, str):
            axes.text(0.02, row, estimate, color=QUIET, va="center", size=9)
        elif estimate.value is not None:
            ends = [estimate.low or 0, estimate.high or 0]
            axes.plot(ends, [row, row], color=colour, lw=5, alpha=0.3, solid_capstyle="butt")
            axes.plot(estimate.value, row, "o", color=colour, ms=6, clip_on=False)
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlim(0, 1)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", pad=10)
    percent_axes(axes)


def forests(table: Table) -> Plot:
    """A table's `bars` as a figure: a panel for each column, and a row for each name."""

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(1, len(table.bars), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})
        for column, (axes, tone) in enumerate(zip(panels[0], table.bars, strict=True), 1):
            colour, cells = {"over": OVER, "under": UNDER}.get(tone, INK), [row[column] for row in table.rows]
            forest(axes, [str(row[0]) for row in table.rows], cells, [colour] * len(cells))
            axes.set_title(table.columns[column], color=colour, loc="left", size=10, weight="bold")

    return Plot(draw, 0.7 + 0.26 * len(table.rows), table.caption)
