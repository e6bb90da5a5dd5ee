"""The report of one run."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from demur import words
from demur.analysis.report import Report, build_report
from demur.analysis.sharing import restricted_suites
from demur.analysis.tally import Tally
from demur.analysis.triggers import stored_explanation
from demur.options.groups import Sharing
from demur.render import plots
from demur.render.document import Document, Headlines, Paragraph, Section
from demur.render.output import Findings
from demur.reporting import groups, headline, method
from demur.reporting.command import repeat_section
from demur.reporting.guard import guard_sections
from demur.reporting.judges import judge_sections, repeat_notes, trust_notes
from demur.reporting.labels import beside_headline, label_sections
from demur.reporting.misses import miss_sections
from demur.reporting.outcomes import other_figures, outcome_sections, partial_help
from demur.reporting.phrases import refused_phrase_sections
from demur.reporting.replies import Replies, sharing_notes
from demur.reporting.rows import reply_rows, text_columns
from demur.reporting.tone import tone_sections
from demur.reporting.tools import tool_sections
from demur.reporting.trend import trend_sections
from demur.reporting.triggers import trigger_sections
from demur.reporting.variants import variant_sections

_CAVEAT = f"Ranges are 95% intervals. {words.CAVEAT}"
_FOR_THE_OPERATOR = re.compile(r" --\w|\bdemur \w|\bp [<=] ")


def run_findings(tally: Tally, by: Sequence[str] = (), sharing: Sharing | None = None) -> Findings[Report]:
    return reported(build_report(tally, by), tally, by, sharing)


def reported(report: Report, tally: Tally, by: Sequence[str], sharing: Sharing | None) -> Findings[Report]:
    """A report is built fit to share. Its figures here have more text or less, as `sharing` asks."""
    if sharing and sharing.no_text:
        report = replace(report, errors={}, phrases=[], judges=replace(report.judges, unjudged_reasons={}))
    elif sharing and sharing.show_context:
        report = replace(report, run=replace(report.run, system=tally.run.manifest.settings.system))
    if report.explanation and sharing and (sharing.no_text or sharing.show_context):
        report = replace(report, explanation=stored_explanation(tally, sharing))
    return Findings(
        report,
        lambda sharing: _document(report, tally, [tally.column_named(name) for name in by], sharing),
        lambda: reply_rows({report.run.model: tally}),
        restricted_suites(tally),
        text_columns([tally]),
    )


def _document(report: Report, tally: Tally, asked: Sequence[str], sharing: Sharing) -> Document:
    run, replies = report.run, Replies(tally, sharing)
    rates = Headlines(list(headline.run_headlines(report)))
    cautions = [
        *method.warnings(report),
        *beside_headline(report),
        *partial_help(report, tally),
        *trust_notes(report),
    ]
    plain = list(_plainly(cautions))
    notes = [*method.notes(report), *repeat_notes(report.judges, replies)]
    sections = [
        Section("", [rates, *cautions, *notes], "terminal"),
        Section("", [rates, *plain], "page"),
        *headline.worst(report),
        *refused_phrase_sections(
            report.phrases * (not sharing.no_text), report.phrases_searched, report.reject_rate.n
        ),
        *trend_sections(report.trends),
        *outcome_sections(report, tally),
        *variant_sections(report.variants, tally, replies),
        *trigger_sections(report.explanation, tally, replies),
        *tone_sections(report.tone, tally, replies),
        method.limits(report),
        repeat_section(tally),
        *other_figures(report),
        *guard_sections(report.guard, tally.counting),
        method.unmeasured(report),
        *tool_sections(report.tools),
        Section("Notes", [*(said for said in cautions if said not in plain), *notes], "page"),
        *groups.breakdowns(report, asked),
        *groups.stability_section(report),
        *groups.splits_section(report),
        *label_sections(report, replies),
        Section("What this page shows", sharing_notes(sharing, restricted_suites(tally)), "page"),
        *miss_sections(report, tally, replies),
        *judge_sections(report.judges, replies),
        method.method(report),
        Section("", [Paragraph(f"{method.verdict_source(report)} {_CAVEAT}", "quiet")], "terminal"),
    ]
    table = groups.main_table(report, asked)
    guard = f" behind {run.guard}" if run.guard else ""
    suite = "" if run.suite.name == run.model else f" on {run.suite.name}"
    facts = [f"{method.prompts(report)}, {method.sampling(report)}", method.system(report), run.created[:10]]
    return Document(
        f"{run.model}{guard}{suite}",
        "; ".join(filter(None, facts)),
        headline.finding(report),
        sections,
        plots.forests(table),
        [table],
    )


def _plainly(cautions: Sequence[Paragraph]) -> Iterator[Paragraph]:
    """Without the sentences that name a flag, a command or a p-value, which a page gives further down."""
    for caution in cautions:
        kept = [said for said in re.split(r"(?<=\.) ", caution.text) if not _FOR_THE_OPERATOR.search(said)]
        if kept:
            yield replace(caution, text=" ".join(kept))
