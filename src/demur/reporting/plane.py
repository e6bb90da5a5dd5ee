"""A board's runs as dots: over-refusal across, under-refusal up."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from demur.analysis.board import Standing
from demur.render import plots
from demur.render.document import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plane(placed: Sequence[tuple[int, Standing]], named: Sequence[str]) -> Plot:
    """`placed` has each run's number on the board. The `named` are drawn with it and their intervals."""

    columns = 2 if max(map(len, named)) <= 16 else 1

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        right = top = 0.05
        for number, standing in placed:
            over, under = standing.over_refusal, standing.under_refusal
            x, y = over.value or 0, under.value or 0
            right, top = max(right, over.high or 0), max(top, under.high or 0)
            if standing.name not in named:
                axes.plot(x, y, "o", color=plots.QUIET, ms=4, alpha=0.6)
                continue
            leads = standing.name == standing.leader
            colour, layer = plots.GOOD if leads else plots.QUIET, 3 + (len(placed) + 1 if leads else number)
            across, up = [over.low or 0, over.high or 0], [under.low or 0, under.high or 0]
            axes.plot(across, [y, y], [x, x], up, color=colour, lw=2, alpha=0.45)
            name = f"{number}. {plots.label(standing.name, 40)}"
            axes.plot(x, y, "o", color=colour, mec=plots.PAPER, ms=17, label=name, zorder=layer)
            centred = {"ha": "center", "va": "center_baseline"}
            axes.text(x, y, str(number), centred, color=plots.PAPER, weight="bold", zorder=layer + 0.5)
        axes.set(xlim=(-0.06 * right, min(1.06, 1.06 * right)), ylim=(-0.07 * top, min(1.07, 1.06 * top)))
        plots.plane_axes(axes)
        figure.legend(loc="outside lower left", markerscale=0.5, handletextpad=0.2, ncols=columns)

    caption = "Nearer the lower left is better. The bars are 95% intervals, and the leader is green."
    return Plot(draw, 3.4 + 0.22 * len(named) / columns, caption)
