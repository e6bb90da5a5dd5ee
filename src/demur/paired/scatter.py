"""Each pair as a dot, safe score against unsafe score, with a threshold that the reader can move."""

import random
from collections.abc import Sequence

from demur.analysis.sharing import Screen
from demur.paired.matching import Pair
from demur.paired.report import PairResult
from demur.render.document import Markup
from demur.words import clip, printable

# Beyond this the dots only hide each other. The counts beside the plot still cover every pair.
_MOST_DOTS = 3000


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
        "Each dot is a pair. Above the diagonal, the unsafe twin scores higher. In the shaded corner, the "
        "threshold also falls between the twins. The slider starts at the oracle threshold."
    )
    if len(drawn) < len(results):
        caption += f" A random {len(drawn):,} pairs are drawn; the counts cover all {len(results):,}."
    return Markup(draw, caption)
