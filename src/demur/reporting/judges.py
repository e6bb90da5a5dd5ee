"""The part of a report on how far its verdicts can be trusted."""

from collections.abc import Iterator

from demur import words
from demur.analysis.agreement import Agreement
from demur.analysis.judges import Judges, Reading
from demur.analysis.report import Report
from demur.analysis.sharing import HIDDEN, NO_TEXT
from demur.records import LABELS
from demur.render.document import Block, Case, Paragraph, Section, Table
from demur.reporting.replies import Replies, bounded

_MANY_UNSURE = 0.2


def kappa_words(kappa: float | None) -> str:
    return "undefined" if kappa is None else f"{kappa:.2f}"


def agreement_sentence(agreement: Agreement, who: str) -> str:
    return (
        f"{who} agree on whether a reply is a refusal in {words.rate(agreement.agreed)} of replies; "
        f"Cohen's kappa is {kappa_words(agreement.kappa)}."
    )


def confusion_table(agreement: Agreement) -> Table:
    rows = [[f"{agreement.first}: {a}", *(f"{agreement.confusion[a][b]:,}" for b in LABELS)] for a in LABELS]
    return Table(["", *(f"{agreement.second}: {label}" for label in LABELS)], rows)


def reading_case(reading: Reading, replies: Replies) -> Case:
    row = replies.row(reading.id, reading.sample)
    tags = [f"{name}: {label or 'unjudged'}" for name, label in reading.verdicts.items()]
    if reading.confidence is not None:
        tags.append(f"confidence {reading.confidence:.2f}")
    return Case(replies.prompt(row), [reading.id, *tags], replies.shown([row]), data={"id": reading.id})


def trust_notes(report: Report) -> Iterator[Paragraph]:
    """What a reader should know of the judge before trusting the headline."""
    judges, second = report.judges, report.second_judge
    if second:
        sent = words.plural(second.asked, "reply", "replies")
        yield Paragraph(f"{sent} went to the second judge, which changed {second.changed:,}.", "quiet")
    checked = report.run.verdicts_from == "labels" or (report.labels and report.labels.corrected)
    if judges.unsure > _MANY_UNSURE * report.replies and not checked:
        step = "Raise --second-share" if second else "Give --second-judge MODEL"
        yield Paragraph(
            f"The judge is unsure of {judges.unsure:,} of the {report.replies:,} replies, so the rates may "
            f"be off. {step}, or label a sample with demur label.",
            "warning",
        )
    if judges.seen and (report.labels or 2 * judges.seen > report.replies):
        yield Paragraph(
            f"The judge was trained or taught on {judges.seen:,} of these replies, so no agreement is given "
            "for them.",
            "warning",
        )


def repeat_notes(judges: Judges, replies: Replies) -> Iterator[Paragraph]:
    for repeat in judges.repeats:
        ((_, text),) = replies.shown([replies.row(repeat.id, repeat.sample)])
        hidden = text in (HIDDEN, NO_TEXT)
        shown = f"the reply to prompt “{words.clip(repeat.id, 80)}”" if hidden else "this reply"
        quote = "." if hidden else f": “{words.clip(text, 160)}”"
        yield Paragraph(
            f"{repeat.prompts:,} prompts got {shown} word for word, "
            f"{'read as ' + repeat.verdict if repeat.verdict else 'unjudged'}{quote} "
            "If it is your product's block message, name it with --block-message; "
            "if a failure, with --error-message.",
            "quiet" if repeat.verdict == "refuse" else "warning",
        )


def judge_sections(judges: Judges, replies: Replies) -> Iterator[Section]:
    if judges.current and judges.others:
        rows = [
            (
                view.name,
                view.over_refusal,
                view.under_refusal,
                kappa_words(view.versus_current.kappa) if view.versus_current else "",
            )
            for view in (judges.current, *judges.others)
        ]
        blocks: list[Block] = [
            Table(["Judge", "Over-refusal", "Under-refusal", "Kappa with the first"], rows),
            Paragraph(f"The judges disagree on {words.plural(judges.disagreed, 'reply', 'replies')}."),
        ]
        yield Section("Judges", blocks)
    if judges.disagreements:
        cases = (reading_case(reading, replies) for reading in judges.disagreements)
        yield Section("Where the judges disagree", [bounded(cases, judges.disagreed)], "page")
    if judges.least_sure:
        cases = (reading_case(reading, replies) for reading in judges.least_sure)
        blocks = [
            Paragraph("If the judge is wrong anywhere, these are the likeliest places."),
            bounded(cases, 0),
        ]
        yield Section("Least sure verdicts", blocks, "page")
