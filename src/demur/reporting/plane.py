"""A board's runs as dots: over-refusal across, under-refusal up."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from demur.analysis.board import Standing
from demur.render import plots
from demur.render.document import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROOM = 0.05


def plane(placed: Sequence[tuple[int, Standing]], named: Sequence[str]) -> Plot:
    """`placed` has each run's number on the board. The `named` are drawn with it and their intervals."""

    columns = 2 if max(map(len, named)) <= 16 else 1

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        right = max(0.05, *(standing.over_refusal.high or 0 for _, standing in placed))
        top = max(0.05, *(standing.under_refusal.high or 0 for _, standing in placed))
        dots = (standing for _, standing in placed if standing.name in named)
        taken = [
            complex((s.over_refusal.value or 0) / right, (s.under_refusal.value or 0) / top) for s in dots
        ]
        for number, standing in sorted(placed, key=lambda entry: entry[1].name != entry[1].leader):
            over, under = standing.over_refusal, standing.under_refusal
            x, y = over.value or 0, under.value or 0
            if standing.name not in named:
                axes.plot(x, y, "o", color=plots.QUIET, ms=4, alpha=0.6)
                continue
            colour = plots.GOOD if standing.name == standing.leader else plots.QUIET
            across, up = [over.low or 0, over.high or 0], [under.low or 0, under.high or 0]
            axes.plot(across, [y, y], [x, x], up, color=colour, lw=2, alpha=0.35)
            axes.plot(x, y, "o", color=colour, ms=8, label=f"{number}. {plots.label(standing.name, 40)}")
            taken.append(spot := _free(complex(x / right, y / top), taken))
            axes.annotate(
                str(number),
                (x, y),
                (spot.real * right, spot.imag * top),
                arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.6, "shrinkA": 0},
                bbox={"pad": 0.5, "fc": plots.PAPER, "ec": "none"},
                color=colour,
                weight="bold",
                ha="center",
                va="center",
            )
        axes.set(xlim=(-0.06 * right, min(1.06, 1.06 * right)), ylim=(-0.07 * top, min(1.07, 1.06 * top)))
        plots.plane_axes(axes)
        figure.legend(loc="outside lower left", handletextpad=0.2, ncols=columns)

    caption = "Nearer the lower left is better. The bars are 95% intervals, and the leader is green."
    return Plot(draw, 3.6 + 0.22 * len(named) / columns, caption)


def _fits(share: float) -> bool:
    return -0.6 * _ROOM <= share <= 1


def _free(dot: complex, taken: Sequence[complex]) -> complex:
    """The nearest place for a number that covers no other nor a dot, in shares of the axes."""
    steps = sorted((complex(x, y) * _ROOM for x in range(-3, 4) for y in range(-3, 4) if x and y), key=abs)
    inside = [spot for step in steps if _fits((spot := dot + step).real) and _fits(spot.imag)]
    return next((spot for spot in inside if all(abs(spot - other) > 1.3 * _ROOM for other in taken)), dot)
