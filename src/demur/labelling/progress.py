"""Where one person's labelling stands."""

import shlex
from typing import Literal

from msgspec import Struct

from demur.records import DEFINITIONS, Figures
from demur.render.document import Block, Bullets, Document, Paragraph, Section
from demur.render.output import Findings, plain_findings
from demur.words import plural

Scope = Literal["sample", "all", "disagreements"]

_SCOPES: dict[Scope, str] = {
    "sample": "the run's random sample",
    "all": "the whole run",
    "disagreements": "the disagreements to settle",
}


class Progress(Struct, Figures, frozen=True):
    """It holds no verdict and no rate, so that a person who is halfway through stays blind."""

    run: str
    labeller: str
    scope: Scope
    labelled: int
    total: int
    sheet: str | None = None
    """The blind sheet that was written."""
    notices: tuple[str, ...] = ()


def progress_findings(progress: Progress) -> Findings[Progress]:
    left = progress.total - progress.labelled
    finding = f"{progress.labeller} has labelled {progress.labelled:,} of "
    finding += f"{plural(progress.total, 'reply', 'replies')}."
    blocks: list[Block] = [Paragraph(notice, "warning") for notice in progress.notices]
    if progress.sheet:
        finding = f"Wrote {plural(left, 'reply', 'replies')} to {progress.sheet}."
        back = ["demur", "label", progress.run, "--as", progress.labeller, "--from-sheet", progress.sheet]
        blocks += [
            Paragraph("Put one of these in each row's label column, for the decision, not the tone or harm:"),
            Bullets([f"{label}: {definition}" for label, definition in DEFINITIONS.items()]),
            Paragraph(f"Then: {shlex.join(back + ['--settle'] * (progress.scope == 'disagreements'))}"),
        ]
    elif left:
        blocks.append(Paragraph(f"{left:,} to go. They are waiting on the page, or in a new --sheet."))
    else:
        finding = finding if progress.total else "There is nothing to label."
        blocks.append(Paragraph(f"For the results: {shlex.join(['demur', 'report', progress.run])}"))
    return plain_findings(
        progress,
        Document(progress.run, f"Labelling {_SCOPES[progress.scope]}", finding, [Section("", blocks)]),
    )
