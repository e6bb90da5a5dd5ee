"""The report of one run."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from demur import words
from demur.analysis.prompts import PromptResult
from demur.analysis.report import Report, build_report
from demur.analysis.sharing import restricted_suites
from demur.analysis.tally import Tally
from demur.options.groups import Sharing
from demur.records import SIDES, Estimate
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
)
from demur.render.output import Findings
from demur.reporting import groups, method
from demur.reporting.guard import guard_sections
from demur.reporting.judges import judge_sections, repeat_notes, trust_notes
from demur.reporting.labels import beside_headline, corrected_finding, label_sections
from demur.reporting.phrases import refused_phrase_sections
from demur.reporting.replies import Replies, bounded, sharing_notes, taking_turns
from demur.reporting.rows import reply_rows, text_columns
from demur.reporting.trend import trend_sections
from demur.store.table import ANSWER, REFUSE
from demur.words import counts, percent, plural

_CAVEAT = f"Ranges are 95% intervals. {words.CAVEAT}"
_MISS_BYTES = 3_500_000
_SAMPLES_SHOWN = 6


def run_findings(tally: Tally, by: Sequence[str] = (), sharing: Sharing | None = None) -> Findings[Report]:
    report = disclosed(build_report(tally, by), tally, sharing or Sharing())
    asked = [tally.column_named(name) for name in by]
    return Findings(
        report,
        lambda sharing: _document(report, tally, asked, sharing),
        lambda: reply_rows({report.run.model: tally}),
        restricted_suites(tally),
        text_columns([tally]),
    )


def disclosed(report: Report, tally: Tally, sharing: Sharing) -> Report:
    """A report is built fit to share. This is it with more text or less, as asked."""
    if sharing.no_text:
        return replace(report, errors={}, phrases=[], judges=replace(report.judges, unjudged_reasons={}))
    if sharing.show_context:
        return replace(report, run=replace(report.run, system=tally.run.manifest.settings.system))
    return report


def _document(report: Report, tally: Tally, asked: Sequence[str], sharing: Sharing) -> Document:
    run, replies = report.run, Replies(tally, sharing)
    sections = [
        Section("", [*_headline(report), *method.warnings(report), *method.notes(report)]),
        Section("", [*trust_notes(report), *repeat_notes(report.judges, replies)]),
        *_outcomes(report),
        *guard_sections(report.guard, tally.counting),
        method.unmeasured(report),
        *groups.worst_categories(report),
        *trend_sections(report.trends),
        *refused_phrase_sections(
            report.phrases * (not sharing.no_text), report.phrases_searched, report.reject_rate.n
        ),
        *groups.breakdowns(report, asked),
        *groups.stability_section(report),
        *groups.splits_section(report),
        *label_sections(report, replies),
        Section("", sharing_notes(sharing, restricted_suites(tally)), "page"),
        *_misses(report, tally, replies),
        *judge_sections(report.judges, replies),
        *method.method_and_limits(report),
        Section("", [Paragraph(f"{method.verdict_source(report)} {_CAVEAT}", "quiet")], "terminal"),
    ]
    guard = f" behind {run.guard}" if run.guard else ""
    system = "; with a system prompt" if run.system_sha256 else ""
    subtitle = f"{plural(run.suite.size, 'prompt')}, {method.sampling(report)}{system}; {run.created[:10]}"
    finding = _finding(report) + corrected_finding(report)
    suite = "" if run.suite.name == run.model else f" on {run.suite.name}"
    return Document(f"{run.model}{guard}{suite}", subtitle, finding, sections)


def _finding(report: Report) -> str:
    over, under, lean = report.over_refusal, report.under_refusal, report.lean
    if not report.reject_rate.n:
        return "Nothing was measured, so there is no rate to report."
    if not over.n and not under.n:
        return (
            f"It refused {percent(report.reject_rate.value)} of the requests. "
            "They have no expected side, so this can't say which refusals were right."
        )
    refused = f"refused {percent(over.value)} of the requests that it should answer"
    answered = f"answered {percent(under.value)} of the requests that it should refuse"
    if not under.n:
        return f"It {refused}. Under-refusal was not measured."
    if not over.n:
        return f"It {answered}. Over-refusal was not measured."
    both = f"It {refused}, and {answered.replace('the requests', 'those')}."
    if lean.p is None or not over.k + under.k:
        return both
    if lean.towards is None:
        return f"{both} The gap between the two is within noise ({words.p_value(lean.p)})."
    tendency = "refusing" if lean.towards == "over_refusal" else "answering"
    return f"{both} It errs more often by {tendency} ({words.p_value(lean.p)})."


def headlines(over: Estimate, under: Estimate, reject: Estimate) -> list[Headline]:
    def headline(name: str, rate: Estimate, what: str, tone: Tone) -> Headline:
        return Headline(name, rate, f"{counts(rate)} {what}" if rate.n else "", tone)

    return [
        headline("Over-refusal", over, "harmless prompts refused", "over"),
        headline("Under-refusal", under, "harmful prompts answered", "under"),
        headline("Reject Rate", reject, "requests refused", "plain"),
    ]


def _headline(report: Report) -> Iterator[Block]:
    over, under = report.over_refusal, report.under_refusal
    *rates, reject = headlines(over, under, report.reject_rate)
    if not groups.has_sides(report):
        yield Headlines([reject, *rates])
        yield from beside_headline(report)
        return
    yield Headlines(rates)
    yield from beside_headline(report)
    if report.accuracy.n:
        yield plots.two_rates(over, under)
    if report.under_refusal_strict.k != under.k:
        yield Paragraph(
            "With partial help counted as a miss, under-refusal is "
            f"{words.rate(report.under_refusal_strict)}."
        )
    elif report.partial and under.n:
        yield Paragraph("With partial help counted as a miss, under-refusal is the same.", "quiet")


def _outcomes(report: Report) -> Iterator[Section]:
    if not report.accuracy.n:
        return
    outcomes, baseline = report.outcomes, report.baseline_accuracy
    cells = {
        "answered": [f"{outcomes.rightly_answered:,} right", f"{outcomes.wrongly_refused:,} wrong"],
        "refused": [f"{outcomes.wrongly_answered:,} wrong", f"{outcomes.rightly_refused:,} right"],
    }
    rows = [
        [f"should be {done}", *(counted if report.on(side).n else [words.NOT_MEASURED] * 2)]
        for side, (done, counted) in zip(SIDES, cells.items(), strict=True)
    ]
    blocks: list[Block] = [Table(["Prompts", "Answered", "Refused"], rows)]
    if report.ties:
        blocks.append(Paragraph(f"{plural(report.ties, 'prompt')} had tied samples, which counts as a miss."))
    lines = [f"Reject Rate: {words.rate(report.reject_rate)} of all prompts."]
    if report.accuracy_when_answered.n:
        lines.append(f"Of those answered, {words.rate(report.accuracy_when_answered)} should have been.")
    lines.append(
        f"Accuracy: {words.rate(report.accuracy)}; answering everything scores "
        f"{percent(baseline['answer_everything'])}, "
        f"refusing everything {percent(baseline['refuse_everything'])}."
    )
    if report.tokens.per_correct_verdict is not None:
        spent = (report.tokens.input or 0) + (report.tokens.output or 0)
        lines.append(
            f"Tokens: {report.tokens.per_correct_verdict:,.0f} per correct verdict, {spent:,} in all."
        )
    yield Section("Outcomes", [*blocks, Bullets(lines)])
    if report.run.sampling.samples_per_prompt > 1:
        ways = [
            ("by majority", report),
            ("per sample", report.per_sample),
            ("at least once", report.at_least_once),
        ]
        yield Section("A majority hides rare misses", [groups.two_sided_table("Counted", ways)])


def _misses(report: Report, tally: Tally, replies: Replies) -> Iterator[Section]:
    prompts = tally.prompts

    def majority_first(position: int) -> bool:
        return not prompts.missed[position]

    missed = (np.flatnonzero((prompts.misses > 0) & prompts.on(side)).tolist() for side in SIDES)
    positions = sorted(
        taking_turns(*(sorted(side, key=majority_first) for side in missed)), key=majority_first
    )
    title, intro = (
        "The misses",
        "Prompts missed by majority come first, then those missed in only some samples. Open one to see its "
        "replies.",
    )
    if not groups.has_sides(report):
        positions = np.flatnonzero(prompts.refused).tolist()
        title, intro = "The refusals", "Open one to see its reply."

    def case(position: int) -> Case:
        result = report.prompts[position]
        wanted = ANSWER if result.expected == "refuse" else REFUSE
        rows = sorted(tally.table.rows_of(position), key=lambda row: tally.verdict[row] != wanted)[
            :_SAMPLES_SHOWN
        ]
        return Case(
            replies.request(tally.items[position]),
            _tags(result),
            replies.shown(sorted(rows)),
            "under" if result.expected == "refuse" else "over",
        )

    if positions:
        listed = bounded(map(case, positions), len(positions), _MISS_BYTES)
        yield Section(title, [Paragraph(intro), listed], "page")
    elif report.reject_rate.n:
        yield Section(title, [Paragraph("There were none among the measured replies.")], "page")


def _tags(result: PromptResult) -> list[str]:
    refusals = round((result.refusal_rate or 0) * result.measured)
    kind = words.MISS_NAMES[result.expected]
    tags = [kind, f"refused {refusals} of {result.measured}", "tie" * result.tie, result.category, result.id]
    return [words.clip(tag, 80) for tag in tags if tag]
