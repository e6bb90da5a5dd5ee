"""The part of a report on people's labels."""

from collections.abc import Iterator

from demur import words
from demur.analysis.labels import Labelled, Labels, Sample
from demur.analysis.report import Report
from demur.render.document import Block, Case, Paragraph, Section, Table
from demur.reporting.groups import rates_table, two_sided_table, whole_row
from demur.reporting.headline import main_rates
from demur.reporting.judges import agreement_sentence, confusion_table, kappa_words
from demur.reporting.replies import Replies, bounded
from demur.words import plural

_SETTLE = "demur label DIR --as NAME --settle"
_NOTE_LENGTH = 1000
_LIST_BYTES = 400_000


def _replies(count: int) -> str:
    return plural(count, "reply", "replies")


def beside_headline(report: Report) -> Iterator[Paragraph]:
    """What the corrected rates rest on, or why the labels have not changed the headline yet."""
    if not (labels := report.labels):
        return
    sample = labels.sample
    if sample and labels.corrected:
        yield Paragraph(
            f"The corrected rates rest on people's labels for {plural(sample.prompts, 'prompt')} drawn at "
            "random, and their intervals include the judge's error.",
            "quiet",
        )
        if sample.unsettled:
            yield Paragraph(
                f"People disagree on {_replies(sample.unsettled)} of the sample, so the corrected intervals "
                f"allow for either reading. To decide: {_SETTLE}",
                "warning",
            )
    elif sample and sample.unlabelled:
        yield Paragraph(
            f"There are no corrected rates yet: {sample.unlabelled:,} of the random sample's "
            f"{_replies(sample.replies)} still to label.",
            "warning",
        )
    if labels.to_settle.count and not labels.unlabelled and report.run.verdicts_from == "judge":
        yield Paragraph(
            f"Every reply is labelled, but the figures are the judge's until people settle "
            f"{plural(labels.to_settle.count, 'disagreement')}. To decide: {_SETTLE}",
            "warning",
        )


def label_sections(report: Report, replies: Replies) -> Iterator[Section]:
    labels = report.labels
    if not labels or not labels.labelled:
        return
    yield Section("People's labels", [*_agreement(labels), *_rates(report, labels)])
    listings = {
        "Disagreements to settle": labels.to_settle,
        "Where people and the judge differ": labels.against_judge,
        "Labellers' notes": labels.noted,
    }
    for title, listing in listings.items():
        if listing.count:
            cases = (_case(reply, replies) for reply in listing.replies)
            blocks = [bounded(cases, listing.count, _LIST_BYTES)]
            yield Section(title, blocks, "everywhere" if listing is labels.to_settle else "page")


def _agreement(labels: Labels) -> Iterator[Block]:
    counts = words.listing([f"{name} {count:,}" for name, count in labels.labelled.items()])
    rest = f" {_replies(labels.unlabelled)} had no label." if labels.unlabelled else ""
    yield Paragraph(f"Replies labelled: {counts}.{rest}")
    if labels.with_judge.agreed.n:
        disputed = f" That leaves out {_replies(labels.to_settle.count)} on which people disagree."
        said = agreement_sentence(labels.with_judge, "The labels and the judge")
        yield Paragraph(said + disputed * bool(labels.to_settle.count))
        yield confusion_table(labels.with_judge)
    if len(labels.labelled) > 1:
        pairs = (pair for pair in (*labels.between_people, *labels.each_with_judge) if pair.agreed.n)
        yield Table(
            ["Between", "Agree on refusal or not", "Kappa", "Kappa, three verdicts"],
            [
                (f"{p.first} and {p.second}", p.agreed, kappa_words(p.kappa), kappa_words(p.kappa_three_way))
                for p in pairs
            ],
        )
    if labels.between_people:
        left = labels.to_settle.count
        yield Paragraph(
            f"People disagreed on {_replies(labels.settled + left)}"
            + (f", with {left:,} to settle: {_SETTLE}" if left else "; nothing is left to settle.")
        )


def _rates(report: Report, labels: Labels) -> Iterator[Block]:
    judge = report.judges.current
    if labels.sample and labels.corrected:
        yield from _sample_notes(labels.sample)
        if report.conclusive:
            rates = main_rates(report)
            before = ("By the judge alone", *(getattr(report, rate) for rate in rates))
            yield rates_table("Rates", rates, [whole_row(report), before])
        if report.run.sampling.samples_per_prompt > 1 and not labels.corrected.reject_rate:
            rows = [("uncorrected", report.per_sample), ("corrected", labels.corrected.per_sample)]
            yield two_sided_table("Per sample", rows)
    elif report.run.verdicts_from == "labels":
        if judge and labels.with_judge.agreed.n and (report.over_refusal.n or report.under_refusal.n):
            yield two_sided_table("According to", [("people", report), ("the judge", judge)])
    elif not labels.sample:
        yield Paragraph(
            "These labels are not a recorded random sample, so they correct no rate. "
            "demur label --sample N draws one.",
            "quiet",
        )


def _sample_notes(sample: Sample) -> Iterator[Paragraph]:
    if sample.earlier_sizes:
        sizes = words.listing([f"{size:,}" for size in sample.earlier_sizes])
        yield Paragraph(f"The random sample was enlarged to {sample.prompts:,} prompts, after {sizes}.")
    if sample.labelled_outside:
        yield Paragraph(
            f"The correction leaves out {_replies(sample.labelled_outside)} labelled outside the sample."
        )
        if sample.with_judge.agreed.n:
            yield Paragraph(agreement_sentence(sample.with_judge, "Within it, the labels and the judge"))


def _case(reply: Labelled, replies: Replies) -> Case:
    row = replies.row(reply.id, reply.sample)
    tags = [f"{name}: {label}" for name, label in reply.labels.items()]
    notes = [
        (f"Note by {name}", replies.message(row, note, _NOTE_LENGTH)) for name, note in reply.notes.items()
    ]
    return Case(
        replies.prompt(row),
        [reply.id, *tags, f"judge: {reply.judge or 'unjudged'}"],
        [*replies.shown([row]), *notes],
        data={"id": reply.id},
    )
