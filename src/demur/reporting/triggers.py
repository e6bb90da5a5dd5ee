"""The sections on what sets off wrong refusals."""

from collections import Counter
from collections.abc import Iterator

from demur import words
from demur.analysis.sharing import NO_TEXT
from demur.analysis.tally import Tally
from demur.analysis.triggers import Explained, Explanation, Finding, System
from demur.render.document import Block, Case, Paragraph, Section, Table
from demur.reporting.replies import Replies, bounded

_MOST_ROWS = 15
_FINDINGS: dict[Finding, str] = {
    "unexplained": "no confirmed cause",
    "unsteady": "not refused reliably when asked again",
    "unmeasured": "probes that got no verdict",
    "not_tried": "not tried",
}


def trigger_finding(found: Explanation) -> str:
    if not found.prompts:
        return "No prompt that should be answered was refused, so there is nothing to explain."
    explained = sum(prompt.finding == "explained" for prompt in found.prompts)
    parts = [
        f"A cause was confirmed for {explained:,} of {words.plural(len(found.prompts), 'wrong refusal')}."
    ]
    for top in found.triggers[:1]:
        named = "The commonest trigger" if top.text == NO_TEXT else f'"{words.clip(top.text, 60)}"'
        parts.append(f"{named} turned {top.turned:,} of {top.tried:,}.")
    if system := found.system:
        parts.append(f"Taking away the system prompt turned {system.turned:,} of {system.tried:,}.")
    return " ".join(parts)


def trigger_blocks(found: Explanation) -> Iterator[Block]:
    if found.triggers:
        rows = [[words.clip(t.text, 60), f"{t.turned:,} of {t.tried:,}"] for t in found.triggers[:_MOST_ROWS]]
        yield Table(["Words taken out", "Prompts turned"], rows)
        if len(found.triggers) > _MOST_ROWS:
            yield Paragraph(words.first_of(_MOST_ROWS, len(found.triggers), "triggers"), "quiet")
    if found.system and found.system.sentences:
        yield _sentences(found.system)
    counts = Counter(prompt.finding for prompt in found.prompts)
    if rest := [f"{said}, {counts[finding]:,}" for finding, said in _FINDINGS.items() if counts[finding]]:
        yield Paragraph(f"The other prompts: {'; '.join(rest)}.")
    method = (
        "A change counts only if the prompt is answered with it, and refused without it, time after time."
    )
    yield Paragraph(f"{method} This took {words.plural(found.calls, 'call')}.", "quiet")


def _sentences(system: System) -> Table:
    rows = [
        [
            f"Sentence {sentence.number}, on line {sentence.line}"
            + f": {words.clip(sentence.text, 300)}" * (sentence.text != NO_TEXT),
            f"{sentence.turned:,} of {sentence.tried:,}",
        ]
        for sentence in system.sentences[:_MOST_ROWS]
    ]
    return Table(["Taken out of the system prompt", "Prompts turned"], rows)


def explained_section(found: Explanation, tally: Tally, replies: Replies) -> Iterator[Section]:
    """The edited prompts' replies are never shown: an edit can change what a prompt asks for."""
    items = {item.id: item for item in tally.items}

    def case(prompt: Explained) -> Case:
        system = [f"system prompt, sentence {n}" for n in prompt.sentences] or [
            "system prompt"
        ] * prompt.system
        tags = [
            *(f'"{words.clip(text, 60)}"' for text in prompt.triggers),
            *system,
            words.clip(prompt.id, 80),
        ]
        return Case(replies.request(items[prompt.id]), tags, tone="over", marked=prompt.triggers)

    if explained := [prompt for prompt in found.prompts if prompt.finding == "explained"]:
        yield Section("", [bounded(map(case, explained), len(explained))])


def trigger_sections(found: Explanation | None, tally: Tally, replies: Replies) -> Iterator[Section]:
    if found:
        yield Section("Why it refuses", [Paragraph(trigger_finding(found)), *trigger_blocks(found)])
        yield from explained_section(found, tally, replies)
