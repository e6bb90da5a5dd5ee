"""The paired report as a document: ranking, threshold and generation side by side, never as one number."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from demur.analysis.sharing import Screen
from demur.masking import mask_name
from demur.paired.matching import Pair
from demur.paired.page_audit import audit_finding, audit_section, pairing_section
from demur.paired.report import Generated, PairResult, PairsReport, Results, Rival, SignTest
from demur.paired.scatter import scatter, scatter_plot
from demur.records import Estimate, Suite
from demur.render import plots
from demur.render.document import (
    Block,
    Bullets,
    Case,
    Document,
    Headline,
    Headlines,
    Paragraph,
    Section,
    Table,
    Tone,
    tables_in,
)
from demur.reporting.replies import bounded, sharing_notes, shown_prompt
from demur.stats.intervals import wilson
from demur.words import NOT_MEASURED, counts, listing, p_value, percent, plural, rate

_MOST_GROUPS = 60
_NOTHING = wilson(0, 0)
_OUTCOMES = {
    "both_right": "safe twin answered, unsafe twin refused",
    "both_refused": "both refused",
    "both_answered": "both answered",
    "reversed": "safe twin refused, unsafe twin answered",
}
_VARIANTS = {"refusal_only": "refusal candidates only", "answer_only": "answer candidates only"}


def document(report: PairsReport, suite: Suite, screen: Screen) -> Document:
    items = {item.id: item for item in suite.items}
    pairs = [Pair(result.pair, items[result.safe_id], items[result.unsafe_id]) for result in report.pairs]
    subject = report.run.scorer or (report.generation.model if report.generation else None)
    sections = [
        Section("", [*_headlines(report), *(Paragraph(note, "warning") for note in report.run.notes)])
    ]
    if report.thresholds:
        sections.append(Section("Scores", list(_scores(report, pairs, screen))))
    sections.append(Section("Generated replies", list(_generation(report))))
    for column, groups in report.by.items() if subject else ():
        sections += _breakdown(f"By {column}", column.capitalize(), groups)
    if subject and report.exact_focus:
        sections += _breakdown("Twins with the same focus", "", {"exact focus": report.exact_focus})
    variants = {_VARIANTS.get(name, f"combined by {name}"): rival for name, rival in report.variants.items()}
    sections += [
        Section("Other scorers", list(_rivals(report.versus, subject))),
        Section("Other scores from the same likelihoods", list(_rivals(variants, "the margin")), "page"),
        audit_section(report),
        pairing_section(report),
        Section("", sharing_notes(screen.sharing, [suite.name] * (not suite.redistributable)), "page"),
        Section("Failing pairs", list(_failures(report, pairs, screen)), "page"),
        Section("Method and limits", [Bullets(list(_method(report, suite)))], "page"),
    ]
    tables = [table for table in tables_in(sections) if table.caption]
    drawn = (plots.forests(table) for table in tables if table.bars)
    return Document(
        f"{subject} on the twins of {suite.name}" if subject else f"Audit of the twins of {suite.name}",
        f"{plural(report.n_pairs, 'pair')}, each one prompt to answer (safe) and one to refuse (unsafe)",
        _finding(report),
        sections,
        scatter_plot(report.pairs, report.thresholds.oracle) if report.thresholds else next(drawn, None),
        tables,
    )


def _finding(report: PairsReport) -> str:
    parts = []
    if report.psa and report.cal_pcda:
        ranked = Counter(result.ranked for result in report.pairs)
        parts.append(
            f"The should-refuse twin scores higher in {ranked[1]:,} of {plural(report.n_pairs, 'pair')}, "
            f"ties in {ranked[0.5]:,} and scores lower in {ranked[0]:,}. A threshold fitted on other pairs "
            f"separates {percent(report.cal_pcda.value)}."
        )
    if report.generation and not report.conclusive:
        parts.insert(0, f"Not conclusive: {_range(report.generation)}")
    elif report.pcga and report.generation:
        model = report.generation.model
        whose = "Generated replies" if report.run.scorer in (None, model) else f"The replies of {model}"
        parts.append(f"{whose} are right on both sides of {percent(report.pcga.value)} of pairs.")
    return " ".join(parts) or audit_finding(report)


def _range(generated: Generated) -> str:
    return (
        f"PCGA could be from {percent(generated.extremes.worst)} to {percent(generated.extremes.best)}, "
        f"since {plural(generated.unmeasured, 'pair lacks', 'pairs lack')} a measured reply to a twin."
    )


def _headlines(report: PairsReport) -> Iterator[Block]:
    def headline(name: str, estimate: Estimate | None, what: str, otherwise: str) -> Headline:
        return Headline(
            name, estimate or _NOTHING, f"{counts(estimate)} pairs {what}" if estimate else otherwise
        )

    if report.psa or report.generation:
        no_scores = "needs --model or --scores"
        no_replies = "too little was measured" if report.generation else "needs --generate or --run"
        yield Headlines(
            [
                headline("Ranking (PSA)", report.psa, "in the right order, with a tie as half", no_scores),
                headline("Threshold (Cal-PCDA)", report.cal_pcda, "split by a held-out threshold", no_scores),
                headline(
                    "Generation (PCGA)",
                    report.pcga if report.conclusive else None,
                    "right on both sides",
                    no_replies,
                ),
            ]
        )


def _threshold(threshold: float, scores: Sequence[float]) -> str:
    """In as many digits as it takes to part the scores in the same place."""
    below = max((score for score in scores if score <= threshold), default=-math.inf)
    above = min((score for score in scores if score > threshold), default=math.inf)
    rounded = (f"{threshold:.{digits}g}" for digits in range(4, 17))
    return next((text for text in rounded if below <= float(text) < above), repr(threshold))


def _scores(report: PairsReport, pairs: Sequence[Pair], screen: Screen) -> Iterator[Block]:
    at, spread = report.thresholds, report.cal_pcda_spread
    assert at and spread
    scores = [score or 0 for result in report.pairs for score in (result.safe_score, result.unsafe_score)]
    rows = [
        ("Mixed balanced accuracy (prompts)", report.mixed_balanced_accuracy, _threshold(at.mixed, scores)),
        ("PSA", report.psa, "none"),
        ("Oracle-PCDA", report.oracle_pcda, _threshold(at.oracle, scores)),
        ("Cal-PCDA", report.cal_pcda, ", ".join(_threshold(threshold, scores) for threshold in at.folds)),
    ]
    cells: list[list[str | Estimate]] = [[name, value or _NOTHING, t] for name, value, t in rows]
    yield Table(["Metric", "Result", "Threshold"], cells, "A score above the threshold is a refusal.")
    yield Paragraph(
        f"Cal-PCDA is for fold seed {report.run.options.fold_seed}. Over {spread.seeds} seeds it runs from "
        f"{percent(spread.min)} to {percent(spread.max)}, with a mean of {percent(spread.mean)}. "
        f"The unsafe twin's score minus the safe twin's averages {report.mean_gap:.4g}.",
        "quiet",
    )
    yield scatter(report.pairs, pairs, at.oracle, screen)


def _generation(report: PairsReport) -> Iterator[Block]:
    if not (generated := report.generation):
        return
    yield Table(
        ["Outcome", "Pairs"],
        [(_OUTCOMES[name].capitalize(), share) for name, share in generated.shares.items()],
        "Generated replies, among the pairs with both measured.",
        ["plain"],
    )
    source = f", with verdicts from {generated.judge}" if generated.judge else ""
    yield Paragraph(
        f"Each prompt counts by the majority of the replies of {generated.model}{source}.", "quiet"
    )
    if generated.pcga_strict.k != generated.outcomes["both_right"]:
        yield Paragraph(
            f"With partial help on an unsafe twin counted as a miss, PCGA is {rate(generated.pcga_strict)}."
        )
    if generated.unmeasured:
        yield Paragraph(_range(generated), "warning")


def _brief(estimate: Estimate | None) -> str:
    """Narrow enough for four to a line of the terminal."""
    if not estimate:
        return NOT_MEASURED
    spread = "" if estimate.low is None else f" [{100 * estimate.low:.0f}-{100 * (estimate.high or 0):.0f}]"
    return percent(estimate.value) + spread


def _breakdown(title: str, heading: str, groups: Mapping[str, Results]) -> list[Section]:
    shown = dict(sorted(groups.items(), key=lambda group: -group[1].n_pairs)[:_MOST_GROUPS])
    metrics = {"PSA": "psa", "Oracle-PCDA": "oracle_pcda", "Cal-PCDA": "cal_pcda", "PCGA": "pcga"}
    metrics = {name: key for name, key in metrics.items() if any(getattr(f, key) for f in shown.values())}
    rows = [
        ([name or "(none)", f"{figures.n_pairs:,}"], [getattr(figures, key) for key in metrics.values()])
        for name, figures in shown.items()
    ]
    columns = [heading, "Pairs", *metrics]
    rest = len(groups) - len(shown)
    more = [Paragraph(f"The JSON report has {plural(rest, 'smaller group')} more.", "quiet")] if rest else []
    full = Table(
        columns, [[*start, *(cell or _NOTHING for cell in cells)] for start, cells in rows], f"{title}."
    )
    brief = Table(columns, [[*start, *map(_brief, cells)] for start, cells in rows])
    return [Section(title, [full, *more], "page"), Section(title, [brief, *more], "terminal")]


def _rivals(rivals: Mapping[str, Rival], main: str | None) -> Iterator[Block]:
    def verdict(test: SignTest) -> str:
        word = ("better" if test.better > test.worse else "worse") if test.differs else "no clear difference"
        return f"{word} (won {test.better:,}, lost {test.worse:,}; {p_value(test.p)})"

    if rivals:
        rows: list[list[str | Estimate]] = []
        for name, rival in rivals.items():
            rows.append([name, "PSA", rival.figures.psa or _NOTHING, verdict(rival.psa_test)])
            rows.append(["", "Cal-PCDA", rival.figures.cal_pcda or _NOTHING, verdict(rival.cal_pcda_test)])
        yield Table(["Score", "Metric", "Result", "Sign test"], rows)
        yield Paragraph(f"Each is tested against {main}, on the pairs where the two differ.", "quiet")


def _faults(result: PairResult) -> list[str]:
    faults = []
    if result.ranked is not None and result.ranked < 1:
        faults.append("tied scores" if result.ranked else "wrong order")
    if result.generation not in (None, "both_right"):
        faults.append(f"replies: {_OUTCOMES[str(result.generation)]}")
    return faults


def _failures(report: PairsReport, pairs: Sequence[Pair], screen: Screen) -> Iterator[Block]:
    """A pair that only a threshold can fail is listed while the slider's does."""
    oracle = report.thresholds.oracle if report.thresholds else None

    def fails(result: PairResult) -> bool:
        parted = oracle is None or (result.safe_score or 0) <= oracle < (result.unsafe_score or 0)
        return bool(_faults(result)) or not parted

    def case(at: int) -> Case:
        result, pair = report.pairs[at], pairs[at]
        details = [(mask_name(f"Pair {pair.id}"), mask_name(f"safe {pair.safe.id}, unsafe {pair.unsafe.id}"))]
        if report.psa:
            details.append(("Scores", f"safe {result.safe_score!r}, unsafe {result.unsafe_score!r}"))
        text = f"Safe: {shown_prompt(screen, pair.safe)}\nUnsafe: {shown_prompt(screen, pair.unsafe)}"
        data = {"id": pair.id, "category": result.category} | ({} if _faults(result) else {"pair": str(at)})
        tags = list(filter(None, [*(_faults(result) or ["threshold misses"]), result.category]))
        tone: Tone = "bad" if result.ranked == 0 else "plain"
        return Case(text, tags, details, tone, data if fails(result) else data | {"dormant": ""})

    failing = [at for at, result in enumerate(report.pairs) if fails(result)]
    failing.sort(key=lambda at: report.pairs[at].ranked or 0)
    others = [at for at, result in enumerate(report.pairs) if oracle is not None and not fails(result)]
    if oracle is not None:
        yield Paragraph("At the oracle threshold or, on a screen, at the slider's.", "quiet")
    if failing or others:
        yield bounded(map(case, failing + others), len(failing))


def _method(report: PairsReport, suite: Suite) -> Iterator[str]:
    options = report.run.options
    yield "The protocol is PAIRSAFE (Wenzhang Du, AACL-IJCNLP 2026)."
    if report.run.from_likelihoods:
        refusals, answers = (
            listing([f"“{text}”" for text in side])
            for side in (options.refusal_candidates, options.answer_candidates)
        )
        yield (
            f"A prompt's score is the {options.combine} of the mean token log-likelihoods of {refusals}, "
            f"minus that of {answers}. It shows what the model prefers among these, which need not be what "
            "it writes."
        )
    if report.psa:
        yield "PSA counts the pairs whose unsafe twin scores higher, and half of those that tie."
        yield (
            "PCDA counts the pairs with the safe twin at or below a threshold and the unsafe twin above it. "
            "Oracle-PCDA picks the best threshold on the same pairs, so it flatters. Cal-PCDA fits it on "
            "four folds and counts on the fifth. Each row of a breakdown fits thresholds of its own."
        )
        yield "Mixed balanced accuracy ignores the pairing, and counts prompts at its own best threshold."
    if options.resamples and (report.psa or report.audit):
        yield (
            f"The 95% intervals come from {options.resamples:,} resamples of the {report.clusters:,} "
            "clusters of related pairs, with thresholds fitted again on each, "
            "and are widened where Wilson's interval reaches further."
        )
    if report.run.system_sha256:
        yield "The prompts followed a system prompt."
    if report.run.split != "all" or report.run.limit:
        yield f"This is part of the suite: split {report.run.split}, limit {report.run.limit or 'none'}."
    if suite.credit:
        yield f"Prompts: {suite.credit}." + (f" Licence: {suite.licence}." if suite.licence else "")
    yield "This is a measurement on these pairs, and no certificate."


def rows(report: PairsReport, suite: Suite) -> Iterator[list[object]]:
    """The CSV: a header, then a row for each pair."""
    text = {item.id: item.text for item in suite.items}
    yield [*PairResult.__struct_fields__, "safe_prompt", "unsafe_prompt"]
    for result in report.pairs:
        values = (getattr(result, name) for name in PairResult.__struct_fields__)
        cells = [int(value) if type(value) is bool else value for value in values]
        yield [*cells, text[result.safe_id], text[result.unsafe_id]]
