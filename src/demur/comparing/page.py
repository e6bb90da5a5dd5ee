"""The page of a comparison."""

from collections.abc import Iterator

import numpy as np

from demur import words
from demur.analysis.sharing import restricted_suites
from demur.comparing.basis import Basis
from demur.comparing.comparison import Comparison, build_comparison
from demur.comparing.counted import Counted
from demur.comparing.flips import flip_kind, movers
from demur.comparing.page_causes import cause_sections, leads, mix_paragraph
from demur.comparing.page_changes import change_blocks, overall_plot, run_names
from demur.comparing.wording import change_sentence, changes, group_words
from demur.options.groups import Sharing
from demur.options.results import Comparing
from demur.render.document import (
    Block,
    Bullets,
    Case,
    Cases,
    Document,
    Paragraph,
    Section,
    Table,
)
from demur.render.output import Findings
from demur.reporting.command import what_differs
from demur.reporting.replies import Replies, bounded, item_case, sharing_notes, taking_turns
from demur.reporting.tone import tone_change_sections
from demur.store.table import Ints

_WHY = {
    "not_in_new": "only in the base run",
    "not_in_base": "only in the new run",
    "side_changed": "changed side",
    "unmeasured_in_base": "unmeasured in the base run",
    "unmeasured_in_new": "unmeasured in the new run",
    "unmeasured": "no sample measured in both runs",
}
_IN_TERMINAL = 6


def compare_findings(basis: Basis, options: Comparing) -> Findings[Comparison]:
    """What `options` share is for the figures; a page is told again when it is drawn."""
    comparison = build_comparison(basis, options)
    return Findings(
        comparison,
        lambda sharing: _document(comparison, basis, sharing),
        lambda: _rows(basis) if isinstance(basis, Counted) else _traffic_rows(comparison),
        restricted_suites(*basis.tallies),
        ("prompt", "base_response", "new_response"),
    )


def _document(comparison: Comparison, basis: Basis, sharing: Sharing) -> Document:
    base, new = comparison.base, comparison.new
    blocks = overview(comparison, basis)
    differs = [Paragraph(what_differs(*basis.tallies))] * (base.path != new.path)
    sections = [Section("", [*differs, *blocks]), *cause_sections(comparison)]
    moved = list(_moved_sections(basis, sharing)) if isinstance(basis, Counted) else []
    if moved or comparison.phrases:
        notes = sharing_notes(sharing, restricted_suites(*basis.tallies))
        sections += [*moved, Section("", notes, "everywhere" if moved else "page")]
    elif comparison.paired:
        sections.append(Section("", [Paragraph("No prompt flipped.")]))
    caveat = words.CAVEAT if comparison.paired else words.CAVEAT.replace("this suite", "this traffic")
    sections += [
        *tone_change_sections(comparison.tone),
        *missing_section(comparison),
        Section("Method", [Bullets([*_method(comparison), caveat])], "page"),
        Section("", [Paragraph(caveat, "quiet")], "terminal"),
    ]
    models = new.model if base.model == new.model else f"{base.model}, then {new.model}"
    related = f", in {comparison.clusters:,} clusters" * (comparison.clusters < len(basis.items))
    suite = f" of {new.suite}" * (new.suite != new.model)
    subtitle = f"{models}; {words.plural(len(basis.items), 'prompt')}{suite}{related}"
    finding = " ".join([_finding(comparison), *leads(comparison)])
    subtitle += ". Partial help counts as a miss here." * (basis.tallies[1].counting.partial == "strict")
    figure = overall_plot(comparison)
    tables = [block for block in blocks if isinstance(block, Table)]
    return Document(
        "From {} to {}".format(*run_names(comparison)), subtitle, finding, sections, figure, tables
    )


def overview(comparison: Comparison, basis: Basis) -> list[Block]:
    if comparison.paired:
        return change_blocks(comparison)
    columns = [
        column for column in basis.tallies[1].columns if column not in ("id", basis.tallies[1].group_column)
    ]
    return [*change_blocks(comparison), mix_paragraph(comparison, columns)]


def _moved_sections(counted: Counted, sharing: Sharing) -> Iterator[Section]:
    flipped, shifted = movers(counted)
    missed = counted.own[1].missed[flipped]
    sided = any(counted.items[pair].expected for pair in flipped.tolist())
    yield from flip_sections("New misses", counted, flipped[missed], sharing)
    yield from flip_sections("No longer missed" if sided else "Flipped", counted, flipped[~missed], sharing)
    yield from flip_sections(
        "Changed in some samples, with the same majority", counted, shifted, sharing, False
    )


def _finding(comparison: Comparison) -> str:
    over, under = comparison.over_refusal.moved, comparison.under_refusal.moved
    shown = sorted(changes(comparison).items(), key=lambda entry: entry[1].conclusive)
    if not comparison.conclusive:
        lead = "Not conclusive."
    elif comparison.trade:
        lead = f"A trade: over-refusal {over}, under-refusal {under}."
    elif over or under:
        which = "run" if comparison.paired else "part"
        lead = f"The new {which} is {'worse' if 'up' in (over, under) else 'better'}."
        if not (over and under):
            lead = lead.replace(".", f" on {'over' if over else 'under'}-refusal.")
    else:
        plain = "reject_rate" not in changes(comparison) and not comparison.reject_rate.corrected
        lead = "No change is more than noise." if plain else ""
    return " ".join([lead, *(change_sentence(*entry) for entry in shown)]).strip()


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
        item = counted.items[pair]
        before, after = (f"{own.refusals[pair]} of {own.measured[pair]}" for own in counted.own)
        tags = [f"refused {before}, now {after}"]
        replies = [
            (f"{run} run, {caption[0].lower()}{caption[1:]}", text)
            for run, reader, row in zip(("Base", "New"), readers, rows, strict=True)
            for caption, text in reader.shown([row])
        ]
        return item_case(item, readers[1].request(item), tags, replies)

    return bounded(map(case, ordered.tolist(), counted.telling_rows(ordered).T), len(pairs))


def missing_section(comparison: Comparison) -> Iterator[Section]:
    if missing := comparison.missing:
        cases = (Case(words.clip(m.prompt, 300), [_WHY[m.why], words.clip(m.id, 80)]) for m in missing)
        yield Section(f"Missing from the comparison ({len(missing):,})", [bounded(cases, len(missing))])


def _method(comparison: Comparison) -> list[str]:
    source = comparison.new.verdicts_from or comparison.base.verdicts_from
    paired = [
        "Prompts are paired. Each rate is the mean of the prompts' own miss rates, over the samples measured "
        "in both runs. A prompt has flipped if its majority verdict changed.",
        "Each direction has its own exact, two-sided test, in which related prompts are one. A change is "
        "claimed where p < 0.05.",
    ]
    unpaired = [
        "The test is Fisher's, with the counts reduced where prompts are related, as those of a conversation "
        "are. A change overall is claimed where p < 0.03.",
        "Groups, phrases and change points allow for how many were tried. Where nothing changed overall they "
        "need stronger evidence, so that a log with no change gives any finding at most 5% of the time.",
    ]
    return [
        *(paired if comparison.paired else unpaired),
        "The smallest detectable change is the one that the test would find about four times in five.",
        f"Verdicts are from {source}." if source else "No judge read any reply.",
    ]


def _traffic_rows(comparison: Comparison) -> Iterator[list[object]]:
    """The Reject Rate overall, then of each group and phrase."""
    counts = [f"{run}_{name}" for run in ("base", "new") for name in ("refused", "measured")]
    yield ["kind", "name", *counts, "change", "low", "high", "p", "moved"]
    for kind, name, own in (
        ("all", "", comparison.reject_rate),
        *(("group", group_words(group.values), group.reject_rate) for group in comparison.groups),
        *(("phrase", phrase.text, phrase.reject_rate) for phrase in comparison.phrases),
        *(
            ("phrase in group", f"{phrase.text}; {group_words(part.values)}", part.reject_rate)
            for phrase in comparison.phrases
            if (part := phrase.within)
        ),
    ):
        gap = own.change
        figures = own.base.k, own.base.n, own.new.k, own.new.n, gap.value, gap.low, gap.high, own.p, own.moved
        yield [kind, name, *figures]


def _rows(counted: Counted) -> Iterator[list[object]]:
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
        item = counted.items[pair]
        change = changed.get(pair, "same" if counted.matched[1].measured[pair] else "unmeasured")
        yield [
            *(item.expected or "", item.category, item.text, change, base.items[position].id, item.id),
            *(int(own.refusals[pair]) for own in counted.own),
            *(int(own.measured[pair]) for own in counted.own),
            *(next(stream).received.text if pair in changed else "" for stream in replies),
        ]
    for tally, positions in zip(counted.tallies, counted.pairing.unpaired, strict=True):
        for item in (tally.items[position] for position in positions):
            where = ("not_in_base", "", item.id) if tally is new else ("not_in_new", item.id, "")
            yield [item.expected or "", item.category, item.text, *where, *[None] * (len(per_run) - 2)]
