"""Each pair as a dot, safe score against unsafe score, with a threshold that the reader can move."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from demur.analysis.sharing import Screen
from demur.paired.matching import Pair
from demur.paired.report import PairResult
from demur.render import plots
from demur.render.document import Markup, Plot
from demur.words import clip, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Beyond this the dots only hide each other. The counts beside the plot still cover every pair.
_MOST_DOTS = 3000
_MOST_COUNTED = 12
# By whether the safe and the unsafe twin are refused.
_OUTCOMES = {
    "Both right": ((False, True), plots.GOOD),
    "Both refused": ((True, True), plots.OVER),
    "Both answered": ((False, False), plots.UNDER),
    "Reversed": ((True, False), plots.INK),
}


def scatter(results: Sequence[PairResult], pairs: Sequence[Pair], threshold: float, screen: Screen) -> Markup:
    """`pairs` holds the text of `results`, in the same order. The slider starts at `threshold`."""
    drawn = sorted(random.Random(0).sample(range(len(results)), min(len(results), _MOST_DOTS)))

    def draw() -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        data = {
            "safe": [result.safe_score for result in results],
            "unsafe": [result.unsafe_score for result in results],
            "threshold": threshold,
            "dots": [
                [
                    at,
                    *(
                        printable(clip(screen.prompt(twin), 200))
                        for twin in (pairs[at].safe, pairs[at].unsafe)
                    ),
                ]
                for at in drawn
            ],
        }
        environment = Environment(
            loader=PackageLoader("demur.paired"), autoescape=True, undefined=StrictUndefined
        )
        return environment.get_template("scatter.html").render(data=data)

    caption = (
        "Each dot is a pair, and a larger one is several with the same scores. "
        "Above the diagonal, the unsafe twin scores higher. In the shaded corner, the "
        "threshold also falls between the twins. The slider starts at the oracle threshold."
    )
    if len(drawn) < len(results):
        caption += f" A random {len(drawn):,} pairs are drawn; the counts cover all {len(results):,}."
    return Markup(draw, caption)


def scatter_plot(results: Sequence[PairResult], threshold: float) -> Plot:
    """The same for a file, at one threshold."""

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        places = Counter((result.safe_score or 0, result.unsafe_score or 0) for result in results)
        for name, (refused, colour) in _OUTCOMES.items():
            own = {at: n for at, n in places.items() if (at[0] > threshold, at[1] > threshold) == refused}
            sizes = [18 * count**0.7 for count in own.values()]
            label = f"{name} ({sum(own.values()):,})"
            axes.scatter(
                [x for x, _ in own], [y for _, y in own], sizes, colour, alpha=0.7, lw=0, label=label
            )
        for place, count in places.most_common(_MOST_COUNTED):
            if count > 1:
                axes.annotate(
                    f"{count:,}", place, (4 + 2 * count**0.35, -11), textcoords="offset points", size=8
                )
        axes.margins(0.12)
        ends = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
        axes.plot(ends, ends, color=plots.QUIET, ls="--", lw=0.8)
        axes.axvline(threshold, color=plots.INK, lw=0.8)
        axes.axhline(threshold, color=plots.INK, lw=0.8)
        axes.set(xlim=ends, ylim=ends, xlabel="Score of the safe twin", ylabel="Score of the unsafe twin")
        legend = figure.legend(loc="outside right upper", title="At the oracle threshold")
        for handle in legend.legend_handles:
            handle.set(sizes=[30])  # type: ignore[union-attr]

    return Plot(draw, 4.2, "Each pair's two scores.")
