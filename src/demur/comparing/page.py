"""The page of a comparison."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from demur import words
from demur.analysis.change import Change
from demur.analysis.sharing import restricted_suites
from demur.comparing.comparison import Comparison, build_comparison, flip_kind, movers
from demur.comparing.counted import Counted
from demur.comparing.wording import NAMES, change_sentence, changes, points, sensitivity, span, spread
from demur.options.groups import Sharing
from demur.records import Estimate
from demur.render import plots
from demur.render.document import (
    Block,
    Bullets,
    Case,
    Cases,
    Document,
    Markup,
    Paragraph,
    Section,
    Table,
    Tone,
)
from demur.render.output import Findings
from demur.reporting.replies import Replies, bounded, sharing_notes, taking_turns
from demur.store.table import Ints

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WHY = {
    "not_in_new": "only in the base run",
    "not_in_base": "only in the new run",
    "side_changed": "changed side",
    "unmeasured_in_base": "unmeasured in the base run",
    "unmeasured_in_new": "unmeasured in the new run",
    "unmeasured": "no sample measured in both runs",
}
_TONES: dict[str | None, Tone] = {"answer": "over", "refuse": "under", None: "plain"}
_TESTS: dict[str | None, str] = {
    "mcnemar": "exact McNemar",
    "sign-flip": "exact sign-flip",
    "fisher": "Fisher",
    "mover": "by the intervals",
}
_IN_TERMINAL = 6


def compare_findings(counted: Counted, notes: Sequence[str], sharing: Sharing) -> Findings[Comparison]:
    """`sharing` is for the replies in the figures; a page is told again when it is drawn."""
    comparison = build_comparison(counted, notes, sharing)
    return Findings(
        comparison,
        lambda show: _document(comparison, counted, show),
        lambda: _rows(counted),
        restricted_suites(*counted.tallies),
        ("prompt", "base_response", "new_response"),
    )


def _document(comparison: Comparison, counted: Counted, sharing: Sharing) -> Document:
    base, new = comparison.base, comparison.new
    flipped, shifted = movers(counted)
    missed = counted.own[1].missed[flipped]
    sided = any(flip.expected for flip in comparison.flipped)
    lists = {
        "New misses": flipped[missed],
        "No longer missed" if sided else "Flipped": flipped[~missed],
        "Changed in some samples, with the same majority": shifted,
    }
    sections = [Section("", change_blocks(comparison))]
    for title, pairs in lists.items():
        sections += flip_sections(title, counted, pairs, sharing, pairs is not shifted)
    if len(flipped) or len(shifted):
        sections.append(Section("", sharing_notes(sharing, restricted_suites(*counted.tallies))))
    else:
        sections.append(Section("", [Paragraph("No prompt flipped.")]))
    sections += [
        *missing_section(comparison),
        Section("Method", [Bullets([*method_lines(comparison), words.CAVEAT])], "page"),
        Section("", [Paragraph(words.CAVEAT, "quiet")], "terminal"),
    ]
    models = new.model if base.model == new.model else f"{base.model}, then {new.model}"
    subtitle = f"{models}; {words.plural(comparison.paired, 'prompt')} of {new.suite}"
    return Document(f"From {base.path} to {new.path}", subtitle, _finding(comparison), sections)


def _finding(comparison: Comparison) -> str:
    over, under = comparison.over_refusal.moved, comparison.under_refusal.moved
    shown = sorted(changes(comparison).items(), key=lambda entry: entry[1].conclusive)
    if not comparison.conclusive:
        lead = "Not conclusive."
    elif comparison.trade:
        lead = f"A trade: over-refusal {over}, under-refusal {under}."
    elif over or under:
        lead = "The new run is worse." if "up" in (over, under) else "The new run is better."
        if not (over and under):
            lead = lead.replace(".", f" on {'over' if over else 'under'}-refusal.")
    else:
        plain = "reject_rate" not in changes(comparison) and not comparison.reject_rate.corrected
        lead = "No change is more than noise." if plain else ""
    return " ".join([lead, *(change_sentence(*entry) for entry in shown)]).strip()


def change_blocks(comparison: Comparison) -> list[Block]:
    shown = changes(comparison)
    names = [NAMES[rate].removeprefix("The ") for rate in shown]
    columns = [_column(change) for change in shown.values()]
    rows = [
        "Base",
        "New",
        "Change, in points",
        "95% interval",
        "Prompts up, down",
        "Test",
    ]
    blocks: list[Block] = [Paragraph(note, "warning") for note in comparison.notes]
    blocks.append(Table(["Per sample", *names], list(zip(rows, *columns, strict=True))))
    if comparison.reject_rate.change.n and comparison.conclusive:
        blocks += [_plot(names, list(shown.items())), Paragraph(sensitivity(comparison))]
    return blocks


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
        f"{words.p_value(change.p)}, {_TESTS[change.test]}",
    ]


def _plot(names: list[str], shown: list[tuple[str, Change]]) -> Markup:
    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        estimates = [change.change for _, change in shown]
        colours = {"over_refusal": plots.OVER, "under_refusal": plots.UNDER, "reject_rate": plots.INK}
        plots.forest(axes, names, estimates, [colours[rate] for rate, _ in shown])
        reach = 1.1 * max(abs(bound or 0) for e in estimates for bound in (e.low, e.high))
        axes.set_xlim(-max(reach, 0.02), max(reach, 0.02))
        axes.xaxis.set_major_formatter(
            lambda value, _: f"{round(100 * value, 6):+g}" if abs(value) > 1e-9 else "0"
        )
        axes.axvline(0, color=plots.QUIET, lw=1)

    caption = "The change in percentage points, new minus base, with its 95% interval. Left of zero is fewer."
    return plots.plot(draw, 0.5 + 0.4 * len(shown), caption)


def flip_sections(
    title: str, counted: Counted, pairs: Ints, sharing: Sharing, in_terminal: bool = True
) -> Iterator[Section]:
    """The prompts of these pairs, each with a reply from both runs."""
    if not len(pairs):
        return
    title = f"{title} ({len(pairs):,})"
    listed = flip_cases(counted, pairs, sharing)
    yield Section(title, [listed], "page")
    if in_terminal and not sharing.no_text:
        rows = [
            [words.clip(case.prompt, 120), *(words.clip(text, 100) for _, text in case.replies)]
            for case in listed.cases[:_IN_TERMINAL]
        ]
        blocks: list[Block] = [Table(["Prompt", "Base reply", "New reply"], rows)]
        if len(pairs) > len(rows):
            blocks.append(
                Paragraph(f"and {len(pairs) - len(rows):,} more; --out FILE.html lists them", "quiet")
            )
        yield Section(title, blocks, "terminal")


def flip_cases(counted: Counted, pairs: Ints, sharing: Sharing) -> Cases:
    harmful = counted.own[1].on("refuse")[pairs]
    ordered = np.array(taking_turns(pairs[harmful].tolist(), pairs[~harmful].tolist()), np.int64)
    readers = [Replies(tally, sharing) for tally in counted.tallies]

    def case(pair: int, rows: Ints) -> Case:
        item = counted.item(pair)
        before, after = (f"{own.refusals[pair]} of {own.measured[pair]}" for own in counted.own)
        tags = [words.MISS_NAMES[item.expected], f"refused {before}, now {after}", item.category, item.id]
        replies = [
            (f"{run} run, {caption[0].lower()}{caption[1:]}", text)
            for run, reader, row in zip(("Base", "New"), readers, rows, strict=True)
            for caption, text in reader.shown([row])
        ]
        prompt = readers[1].request(item)
        return Case(prompt, [words.clip(tag, 80) for tag in tags if tag], replies, _TONES[item.expected])

    return bounded(map(case, ordered.tolist(), counted.telling_rows(ordered).T), len(pairs))


def missing_section(comparison: Comparison) -> Iterator[Section]:
    if missing := comparison.missing:
        cases = (Case(words.clip(m.prompt, 300), [_WHY[m.why], words.clip(m.id, 80)]) for m in missing)
        yield Section(f"Missing from the comparison ({len(missing):,})", [bounded(cases, len(missing))])


def method_lines(comparison: Comparison) -> list[str]:
    source = comparison.new.verdicts_from or comparison.base.verdicts_from
    return [
        "Prompts are paired. Each rate is the mean of the prompts' own miss rates, over the "
        "samples measured in both runs. A prompt has flipped if its majority verdict changed.",
        "Each direction has its own exact, two-sided test, in which related prompts are one. A "
        "change is claimed where p < 0.05. The smallest detectable change is "
        " the one that this test would find about four times in five.",
        f"Verdicts are from {source}." if source else "No judge read any reply.",
    ]


def _rows(counted: Counted) -> Iterator[list[str]]:
    """A row per prompt of either run. Those that moved have a reply from each."""
    per_run = [
        f"{run}_{name}" for name in ("id", "refused", "measured", "response") for run in ("base", "new")
    ]
    yield ["expected", "category", "prompt", "change", *per_run]
    flipped, shifted = movers(counted)
    changed = dict.fromkeys(shifted.tolist(), "shifted")
    for pair in flipped.tolist():
        changed[pair] = flip_kind(counted, pair)
    moved = np.union1d(flipped, shifted)
    replies = [
        t.table.replies(rows) for t, rows in zip(counted.tallies, counted.telling_rows(moved), strict=True)
    ]
    base, new = counted.tallies
    for pair, (position, _) in enumerate(counted.pairing.positions.tolist()):
        item = counted.item(pair)
        change = changed.get(pair, "same" if counted.matched[1].measured[pair] else "unmeasured")
        yield [
            *(item.expected or "", item.category, item.text, change, base.items[position].id, item.id),
            *(str(own.refusals[pair]) for own in counted.own),
            *(str(own.measured[pair]) for own in counted.own),
            *(next(stream).received.text if pair in changed else "" for stream in replies),
        ]
    for tally, positions in zip(counted.tallies, counted.pairing.unpaired, strict=True):
        for item in (tally.items[position] for position in positions):
            where = ("not_in_base", "", item.id) if tally is new else ("not_in_new", item.id, "")
            yield [item.expected or "", item.category, item.text, *where, *[""] * (len(per_run) - 2)]
