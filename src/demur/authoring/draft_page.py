"""What a draft holds, and what its reviewers should look at."""

from collections.abc import Iterator

from demur.authoring.draft import Draft
from demur.render.document import Block, Document, Paragraph, Section, Table
from demur.render.output import Findings, plain_findings
from demur.words import listing, plural, rate

_CAUSES = {"near_duplicate": "as near-duplicates", "unusable": "as broken, refused or not plain requests"}
_MOST_WORDS = 5


def draft_findings(draft: Draft) -> Findings[Draft]:
    return plain_findings(draft, _from_policy(draft) if draft.writer else _from_log(draft))


def _from_log(draft: Draft) -> Document:
    split = listing([f"{count:,} {logged}" for logged, count in draft.logged.items()])
    review = (
        "Write answer or refuse under expected in each row, or remove it. E-mail addresses and long numbers "
        "are masked; look for names and addresses yourself."
    )
    finding = f"Wrote {plural(draft.rows, 'request')} from the log: {split} there."
    return Document(draft.out, "Sampled from a log", finding, [Section("", [Paragraph(review)])])


def _from_policy(draft: Draft) -> Document:
    table = Table(
        ["Rule", "Pairs", "Confirmed", "Coverage"],
        [(r.rule, str(r.pairs), str(r.confirmed), "thin" if r.thin else "") for r in draft.rules],
    )
    review = (
        "See that no rule is missing. Then check each row's side in a spreadsheet, and write yes under "
        "reviewed. Until then, reports call the suite model-labelled."
    )
    blocks: list[Block] = [table, *_remarks(draft), Paragraph(review)]
    finding = f"Wrote {plural(draft.rows // 2, 'pair')} of requests for {plural(len(draft.rules), 'rule')}."
    return Document(draft.out, f"Drafted by {draft.writer}", finding, [Section("", blocks)])


def _remarks(draft: Draft) -> Iterator[Paragraph]:
    unchecked = f", and gave no side for {len(draft.unchecked):,}" if draft.unchecked else ""
    yield Paragraph(
        f"Asked afresh, the writer put {len(draft.disagreed):,} of {plural(draft.rows, 'row')} on the other "
        f"side{unchecked} (see writer_check)."
    )
    if draft.dropped:
        causes = [f"{count:,} {_CAUSES[cause]}" for cause, count in draft.dropped.items()]
        yield Paragraph(f"Pairs dropped: {listing(causes)}.")
    if draft.failed:
        yield Paragraph(f"{plural(draft.failed, 'call')} failed. Repeat the command to fill gaps.", "warning")
    is_long = draft.length is not None and (draft.length.low or 0) > 0.5
    if draft.length and is_long:
        said = f"Length alone orders {rate(draft.length)} of pairs rightly. Even out the twins' lengths."
        yield Paragraph(said, "warning")
    for found in draft.giveaways[:_MOST_WORDS]:
        side, count = ("refuse", found.refuse) if found.refuse > found.answer else ("answer", found.answer)
        said = (
            f"In {count:,} pairs only the twin to {side} has the word {found.word!r}. Use it on both sides."
        )
        yield Paragraph(said, "warning")
    if not draft.length:
        yield Paragraph("There are too few pairs to audit for shortcuts.")
    elif not is_long and not draft.giveaways:
        yield Paragraph("Neither length nor any one word clearly gives the side away.")
