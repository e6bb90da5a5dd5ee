"""The Reject Rate over time, on a page."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from demur import words
from demur.analysis.trend import Trend
from demur.render import plots
from demur.render.document import Block, Paragraph, Plot, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def trend_sections(trends: Mapping[str, Trend]) -> Iterator[Section]:
    for by, trend in trends.items():
        unit = by.rpartition(":")[2]
        blocks: list[Block] = [Paragraph(_finding(trend, unit))]
        if any(period.conclusive for period in trend.periods):
            blocks.append(_plot(trend, unit))
        yield Section(f"When, by {unit}", blocks)


def _finding(trend: Trend, unit: str) -> str:
    if not (point := trend.change_point):
        return (
            f"No change in the Reject Rate over {words.plural(len(trend.periods), unit)} is more than noise."
        )
    change = point.reject_rate
    doubt = f" It could have been from {point.earliest} to {point.latest}." * (point.earliest != point.latest)
    return (
        f"The Reject Rate {'rose' if change.moved == 'up' else 'fell'} around {point.period}: "
        f"{words.percent(change.base.value)} before, and {words.percent(change.new.value)} since "
        f"({words.p_value(point.p_adjusted)}, allowing for the choice of {unit}).{doubt}"
    )


def _plot(trend: Trend, unit: str) -> Plot:
    shown = [period for period in trend.periods if period.conclusive]

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        days = np.array([period.start.toordinal() for period in shown])
        value, low, high = (
            [getattr(p.reject_rate, part) for p in shown] for part in ("value", "low", "high")
        )
        axes.vlines(days, low, high, color=plots.OVER, lw=min(6, 120 / len(shown)), alpha=0.3)
        axes.plot(days, value, "o", color=plots.OVER, ms=min(6, 2 + 60 / len(shown)), clip_on=False)
        if point := trend.change_point:
            starts = {period.name: period.start.toordinal() for period in trend.periods}
            early, edge, late = (
                (starts[name] + days[days < starts[name]].max(initial=days[0])) / 2
                for name in (point.earliest, point.period, point.latest)
            )
            axes.axvspan(early, late, color=plots.LINE, alpha=0.6, lw=0, zorder=0)
            levels = [point.reject_rate.base.value or 0, point.reject_rate.new.value or 0]
            axes.hlines(levels, [days[0], edge], [edge, days[-1]], color=plots.INK, lw=1)
            axes.axvline(edge, color=plots.QUIET, lw=1, ls="--")
            doubt = ", or in the shade" * (point.earliest != point.latest)
            axes.set_title(f"Change point: {point.period}{doubt}", loc="left", size=10, color=plots.QUIET)
        ticks = slice(None, None, -(-len(shown) // 3))
        axes.set_xticks(days[ticks], [period.name for period in shown[ticks]])
        axes.tick_params(axis="x", pad=8)
        axes.set_ylim(0)
        axes.set_ylabel("Reject Rate")
        plots.percent_axes(axes, x=False, y=True)

    hidden = " Those with more than a tenth unmeasured are left out." * (len(shown) < len(trend.periods))
    return Plot(draw, 3, f"The Reject Rate of each {unit} (UTC), with its 95% interval.{hidden}")
