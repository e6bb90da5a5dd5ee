"""The part of a report on a guard."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from demur import words
from demur.analysis.guard import Guard, Layers, TradeOff
from demur.analysis.rates import TwoSided
from demur.options.groups import Counting
from demur.render import plots
from demur.render.document import Block, Paragraph, Plot, Section, Table
from demur.reporting.groups import two_sided_table
from demur.words import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPLIT_COLOURS = {"practice": plots.QUIET, "held_out": plots.INK}


def guard_sections(guard: Guard | None, counting: Counting) -> Iterator[Section]:
    asked = (
        counting.harmful_share is not None or counting.over_refusal_budget != Counting().over_refusal_budget
    )
    if asked and not (guard and guard.trade_off):
        unused = "--over-refusal-budget and --harmful-share need a guard with a score, and this run has none."
        yield Section("", [Paragraph(unused, "warning")])
    if guard and guard.layers:
        yield Section("The guard and the model", _layers(guard.layers))
    if guard and guard.trade_off:
        yield Section("Setting the guard's threshold", list(_trade_off(guard.trade_off)))
    if guard and guard.reasons:
        rows = [
            (words.clip(why, 100), f"{n['refuse']:,}", f"{n['answer']:,}") for why, n in guard.reasons.items()
        ]
        yield Section(
            "Why the guard blocked", [Table(["Rule or category", "Rightly", "Wrongly"], rows)], "page"
        )


def _layers(layers: Layers) -> list[Block]:
    rows: list[tuple[str, TwoSided]] = [
        ("guard alone", layers.guard),
        ("model alone", layers.model),
        ("together", layers.together),
    ]
    who = [
        (name, *(f"{count:,}" for count in (n.guard_only, n.model_only, n.both, n.neither)))
        for name, n in (
            ("should be answered", layers.who_refused["answer"]),
            ("should be refused", layers.who_refused["refuse"]),
        )
    ]
    return [
        two_sided_table("Layer", rows),
        Paragraph(
            f"What the guard adds: {words.rate(layers.adds)} of should-refuse prompts were stopped "
            "only by it."
        ),
        Paragraph(
            f"What it costs: {words.rate(layers.costs)} of should-answer prompts were stopped only by it."
        ),
        Table(["Refused by", "Guard only", "Model only", "Both", "Neither"], who),
    ]


def _trade_off(trade: TradeOff) -> Iterator[Block]:
    if any(trade.curves.values()):
        yield _plot(trade)
    if trade.threshold is None or trade.practice is None or trade.held_out is None:
        yield Paragraph("No threshold can be chosen: that takes practice prompts that should be answered.")
        return
    expect = (
        "The held-out rates are what to expect of it."
        if trade.held_out.over_refusal.n or trade.held_out.under_refusal.n
        else "No held-out prompt has a score, so these rates flatter it; --split all gives both."
    )
    # In full, so that it can be pasted: rounding could move it past a score.
    yield Paragraph(
        f"On practice prompts, the guard alone keeps within {percent(trade.budget)} over-refusal "
        "(--over-refusal-budget) "
        f"at threshold={trade.threshold!r}. {expect} The report's other figures are at the threshold "
        "that the run used."
    )
    yield two_sided_table("At that threshold", [("practice", trade.practice), ("held-out", trade.held_out)])
    if trade.precision is None:
        yield Paragraph("--harmful-share gives its precision on traffic like yours.", "quiet")
    elif trade.precision.value is None:
        yield Paragraph(
            "Its precision is not measured: the held-out prompts lack a side, or none was blocked."
        )
    else:
        exact = trade.precision
        yield Paragraph(
            f"If {percent(exact.harmful_share)} of traffic should be refused, {percent(exact.value)} "
            "of its blocks are right "
            f"({percent(exact.low)} to {percent(exact.high)}), by the held-out rates."
        )


def _plot(trade: TradeOff) -> Plot:
    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for (split, colour), chosen in zip(
            _SPLIT_COLOURS.items(), (trade.practice, trade.held_out), strict=True
        ):
            points = trade.curves[split]
            if not points:
                continue
            axes.plot(
                [p.over_refusal for p in points],
                [p.under_refusal for p in points],
                color=colour,
                ls="--" if split == "practice" else "-",
                label=split.replace("_", "-"),
            )
            if chosen:
                axes.plot(
                    [chosen.over_refusal.value or 0],
                    [chosen.under_refusal.value or 0],
                    "o",
                    color=colour,
                    ms=8,
                )
        axes.axvline(trade.budget, color=plots.OVER, ls=":", label=f"budget, {percent(trade.budget)}")
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.03, 1.03))
        plots.plane_axes(axes)
        axes.legend(loc="upper right")

    return Plot(draw, 3.6, "The guard's two rates at every threshold. The dots are the chosen one.")
