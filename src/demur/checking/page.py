"""The page of a check: in the terminal, and as the summary for a pull request."""

from collections.abc import Iterator

from demur import words
from demur.analysis.sharing import restricted_suites
from demur.analysis.tally import Tally
from demur.checking.rule import Status
from demur.checking.verdict import Check
from demur.comparing.basis import Basis
from demur.comparing.counted import Counted
from demur.comparing.flips import movers
from demur.comparing.judges import reader
from demur.comparing.page import flip_sections, missing_section, overview
from demur.comparing.page_causes import cause_sections
from demur.comparing.wording import NAMES, span
from demur.options.groups import Sharing
from demur.render.document import Block, Document, Headlines, Paragraph, Section, Table
from demur.render.output import Findings
from demur.reporting.headline import headlines
from demur.reporting.replies import sharing_notes

_RESULTS: dict[Status, str] = {"fail": "FAIL", "cannot_tell": "can't tell", "pass": "pass"}
_MOST_RULES = 60
_COLUMNS = (
    "kind",
    "name",
    "category",
    "status",
    "value",
    "limit",
    "best",
    "worst",
    "more_prompts",
    "message",
)


def check_findings(check: Check, tally: Tally, basis: Basis | None) -> Findings[Check]:
    restricted = restricted_suites(*basis.tallies) if basis else []
    return Findings(
        check,
        lambda sharing: _document(check, tally, basis, sharing),
        lambda: _rows(check),
        restricted,
    )


def _document(check: Check, tally: Tally, basis: Basis | None, sharing: Sharing) -> Document:
    rules = sorted(check.rules, key=lambda rule: list(_RESULTS).index(rule.status))
    listed: list[Block] = [
        Table(["Result", "Rule"], [(_RESULTS[rule.status], rule.message) for rule in rules[:_MOST_RULES]])
    ]
    if len(rules) > _MOST_RULES:
        listed.append(Paragraph(words.first_of(_MOST_RULES, len(rules), "rules"), "quiet"))
    manifest = tally.run.manifest
    warnings = [Paragraph(note, "warning") for note in check.notes]
    rates: Block = Headlines(headlines(check.over_refusal, check.under_refusal, check.reject_rate))
    if not check.conclusive:
        rows = [
            (NAMES[rate], span(cases)) for rate, cases in check.extremes.items() if cases.best is not None
        ]
        rates = Table(["Rate", "Whatever the unmeasured replies were"], rows)
    sections = [Section("", [rates, *warnings]), Section("Rules", listed)]
    if check.comparison and basis:
        title = f"Against the baseline, {check.comparison.base.name}"
        sections += [Section(title, overview(check.comparison, basis)), *cause_sections(check.comparison)]
        notes = sharing_notes(sharing, restricted_suites(*basis.tallies))
        if isinstance(basis, Counted):
            flipped = movers(basis)[0]
            missed = flipped[basis.own[1].missed[flipped]]
            sections += flip_sections("New misses", basis, missed, sharing)
            sections.append(Section("", notes if len(missed) else [Paragraph("There are no new misses.")]))
        elif check.comparison.phrases:
            sections.append(Section("", notes, "page"))
        sections += missing_section(check.comparison)
    source = (
        f"Verdicts are from {who}{', corrected by the labelled sample' * check.corrected}. "
        if (who := reader(tally))
        else ""
    )
    sections.append(Section("", [Paragraph(f"Rates are per sample. {source}{words.CAVEAT}", "quiet")]))
    subtitle = (
        f"{manifest.settings.model} on {manifest.suite.name}, {words.plural(len(tally.items), 'prompt')}"
    )
    if tally.counting.partial == "strict":
        subtitle += ". Partial help counts as a miss here."
    return Document(f"Check of {check.path}", subtitle, check.summary, sections)


def _rows(check: Check) -> Iterator[list[object]]:
    yield list(_COLUMNS)
    for rule in check.rules:
        yield [getattr(rule, column) for column in _COLUMNS]
