"""The part of a report on people's labels."""

from collections.abc import Iterator

from demur.analysis.report import Report
from demur.render.document import Paragraph, Section
from demur.render.pages.judges import agreement_sentence, confusion_table
from demur.render.pages.replies import Replies


def label_sections(report: Report, replies: Replies) -> Iterator[Section]:
    if report.labels and report.labels.with_judge.agreed.n:
        agreement = report.labels.with_judge
        sentence = agreement_sentence(agreement, "The labels and the judge")
        yield Section("People's labels", [Paragraph(sentence), confusion_table(agreement)])
