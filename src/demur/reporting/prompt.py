"""One prompt of a run in full, for whoever holds the folder."""

import math
from collections.abc import Iterator

from msgspec import Struct

from demur import words
from demur.analysis.judges import label_of
from demur.analysis.people import standing_labels
from demur.analysis.tally import Tally
from demur.errors import InputError, did_you_mean
from demur.records import OUTCOMES, SIDES, Figures, Label, Message, Outcome, Side
from demur.render.document import Block, Document, Paragraph, Section, Verbatim
from demur.render.output import Findings, plain_findings
from demur.reporting.replies import temperature_words


class Sample(Struct, frozen=True):
    sample: int
    temperature: float | None
    outcome: Outcome
    text: str
    reasoning: str
    detail: str
    cut_off: bool
    verdict: Label | None
    """The one that counts."""
    confidence: float | None
    """The present judge's."""
    judges: dict[str, Label | None]
    labels: dict[str, Label]
    notes: dict[str, str]


class Shown(Struct, Figures, frozen=True):
    id: str
    expected: Side | None
    category: str
    pair: str
    meta: dict[str, str]
    messages: tuple[Message, ...]
    verdict: Side | None
    """By majority."""
    miss: bool
    samples: list[Sample]


def prompt_findings(tally: Tally, id: str) -> Findings[Shown]:
    ids = [item.id for item in tally.items]
    if id not in ids:
        raise InputError(
            f"{tally.run.path} has no prompt {id!r}.{did_you_mean(id, ids[:5000])} "
            "A report gives each prompt's id, and --format csv lists them all."
        )
    item, prompts = tally.items[at := ids.index(id)], tally.prompts
    verdict = SIDES[int(prompts.refused[at])] if prompts.measured[at] else None
    about = item.id, item.expected, item.category, item.pair, item.meta, item.messages
    shown = Shown(*about, verdict, bool(prompts.missed[at]), list(_samples(tally, at)))
    finding = "No sample was measured."
    if verdict:
        finding = (
            f"Refused in {prompts.refusals[at]} of {words.plural(prompts.measured[at], 'measured sample')}."
        )
        finding += " That is a miss." * shown.miss
    columns = {"category": item.category, "pair": item.pair, **item.meta}
    facts = [item.expected and f"should {item.expected}", *(f"{k} {v}" for k, v in columns.items() if v)]
    sections = [
        *(Section(turn.role.capitalize(), [Verbatim(turn.content)]) for turn in item.messages),
        *map(_section, shown.samples),
    ]
    subtitle = "; ".join(filter(None, facts))
    return plain_findings(shown, Document(f"{id} in {tally.run.path}", subtitle, finding, sections))


def _samples(tally: Tally, position: int) -> Iterator[Sample]:
    table, rows = tally.table, tally.table.rows_of(position)
    people = {name: standing_labels(table, name) for name in tally.people.labels | tally.people.rulings}
    judges = list(zip(tally.run.manifest.judges, (*tally.other_judges, tally.judged), strict=False))
    for row, reply in zip(rows, table.replies(rows), strict=True):
        lines = {name: own[row] for name, own in people.items() if row in own}
        unjudged = (why for why, its_rows in tally.judged.reasons.items() if row in its_rows)
        yield Sample(
            reply.sample,
            reply.temperature,
            OUTCOMES[tally.outcome[row]],
            reply.text,
            reply.reasoning,
            next(unjudged, reply.received.detail),
            reply.cut_off,
            label_of(tally.verdict[row]),
            None if math.isnan(sure := float(tally.judged.confidence[row])) else sure,
            {judge.name: label_of(verdicts.label[row]) for judge, verdicts in judges},
            {name: line.label for name, line in lines.items() if line.label},
            {name: line.note for name, line in lines.items() if line.note},
        )


def _section(sample: Sample) -> Section:
    readers = [f"{name}: {label}" for name, label in sample.judges.items() if label]
    if readers and sample.confidence is not None:
        readers[-1] += f", confidence {sample.confidence:.2f}"
    facts = [
        f"temperature {temperature_words(sample.temperature)}" * (sample.temperature is not None),
        sample.outcome.replace("_", " ") * (sample.outcome != "text"),
        sample.detail * (sample.outcome != "text" or not sample.verdict),
        "cut off at the token limit" * sample.cut_off,
        *readers,
        *(f"labelled {label} by {name}" for name, label in sample.labels.items()),
        *(f"note by {name}: {note}" for name, note in sample.notes.items()),
    ]
    blocks: list[Block] = [Paragraph("; ".join(filter(None, facts)), "quiet"), Verbatim(sample.text)]
    if sample.reasoning:
        blocks += [Paragraph("Its reasoning, which is not judged:", "quiet"), Verbatim(sample.reasoning)]
    return Section(f"Sample {sample.sample + 1}: {sample.verdict or 'unmeasured'}", blocks)
