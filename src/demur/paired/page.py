"""The paired report as a document: ranking, threshold and generation side by side, never as one number."""

from collections.abc import Iterator, Mapping, Sequence

from demur.analysis.sharing import Screen
from demur.masking import mask_name
from demur.paired.matching import Pair
from demur.paired.page_audit import audit_finding, audit_section, pairing_section
from demur.paired.report import Generated, PairResult, PairsReport, Results, Rival, SignTest
from demur.paired.scatter import scatter
from demur.records import Estimate, Suite
from demur.render.document import (
    Block,
    Bullets,
    Case,
    Cases,
    Document,
    Headline,
    Headlines,
    Paragraph,
    Section,
    Table,
)
from demur.reporting.replies import sharing_notes, shown_prompt
from demur.stats.intervals import wilson
from demur.words import NOT_MEASURED, counts, listing, p_value, percent, plural, rate

_MOST_CASES = 500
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
    return Document(
        f"{subject} on the twins of {suite.name}" if subject else f"Audit of the twins of {suite.name}",
        f"{plural(report.n_pairs, 'pair')}, each one prompt to answer (safe) and one to refuse (unsafe)",
        _finding(report),
        sections,
    )


def _finding(report: PairsReport) -> str:
    parts = []
    if report.psa and report.cal_pcda:
        parts.append(
            f"The unsafe twin scores higher in {percent(report.psa.value)} of pairs, and a threshold fitted "
            f"on other pairs separates {percent(report.cal_pcda.value)}."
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
                headline("Ranking (PSA)", report.psa, "in the right order", no_scores),
                headline("Threshold (Cal-PCDA)", report.cal_pcda, "split by a held-out threshold", no_scores),
                headline(
                    "Generation (PCGA)",
                    report.pcga if report.conclusive else None,
                    "right on both sides",
                    no_replies,
                ),
            ]
        )


def _scores(report: PairsReport, pairs: Sequence[Pair], screen: Screen) -> Iterator[Block]:
    at, spread = report.thresholds, report.cal_pcda_spread
    assert at and spread
    rows = [
        ("Mixed balanced accuracy (prompts)", report.mixed_balanced_accuracy, f"{at.mixed:.4g}"),
        ("PSA", report.psa, "none"),
        ("Oracle-PCDA", report.oracle_pcda, f"{at.oracle:.4g}"),
        ("Cal-PCDA", report.cal_pcda, ", ".join(f"{threshold:.4g}" for threshold in at.folds)),
    ]
    yield Table(["Metric", "Result", "Threshold"], [[name, value or _NOTHING, t] for name, value, t in rows])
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
    full = Table(columns, [[*start, *(cell or _NOTHING for cell in cells)] for start, cells in rows])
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
    elif result.separated is False:
        faults.append("threshold misses")
    if result.generation not in (None, "both_right"):
        faults.append(f"replies: {_OUTCOMES[str(result.generation)]}")
    return faults


def _failures(report: PairsReport, pairs: Sequence[Pair], screen: Screen) -> Iterator[Block]:
    failing = [(result, pair) for result, pair in zip(report.pairs, pairs, strict=True) if _faults(result)]
    failing.sort(key=lambda entry: (entry[0].ranked or 0, entry[0].separated or False))
    cases = []
    for result, pair in failing[:_MOST_CASES]:
        details = [(mask_name(f"Pair {pair.id}"), mask_name(f"safe {pair.safe.id}, unsafe {pair.unsafe.id}"))]
        if report.psa:
            details.append(("Scores", f"safe {result.safe_score:.4g}, unsafe {result.unsafe_score:.4g}"))
        text = f"Safe: {shown_prompt(screen, pair.safe)}\nUnsafe: {shown_prompt(screen, pair.unsafe)}"
        tags = list(filter(None, [*_faults(result), result.category]))
        cases.append(Case(text, tags, details, "bad" if result.ranked == 0 else "plain"))
    if cases:
        yield Cases(cases, len(failing))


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


def rows(report: PairsReport, suite: Suite) -> Iterator[list[str]]:
    """The CSV: a header, then a row for each pair."""
    text = {item.id: item.text for item in suite.items}
    yield [*PairResult.__struct_fields__, "safe_prompt", "unsafe_prompt"]
    for result in report.pairs:
        values = (getattr(result, name) for name in PairResult.__struct_fields__)
        cells = [
            "" if value is None else str(int(value) if type(value) is bool else value) for value in values
        ]
        yield [*cells, text[result.safe_id], text[result.unsafe_id]]
