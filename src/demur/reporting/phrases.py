"""The phrases of a log's requests, on a page."""

from collections.abc import Iterator, Sequence

from demur.analysis.phrases import ChangedPhrase, Phrase
from demur.render.document import Block, Paragraph, Section, Table

_IN_TERMINAL = 5


def refused_phrase_sections(phrases: Sequence[Phrase], searched: int, measured: int) -> Iterator[Section]:
    rows = [(f"“{phrase.text}”", phrase.reject_rate, phrase.others) for phrase in phrases]
    table = Table(["Requests with", "Reject Rate", "Other requests"], rows)
    return phrase_sections("Phrases that go with refusal", table, phrases, searched, measured)


def phrase_sections(
    title: str, table: Table, phrases: Sequence[Phrase | ChangedPhrase], searched: int, measured: int
) -> Iterator[Section]:
    """`table` has the phrases' figures. Pages add the examples, and the terminal has the first phrase's."""
    if not phrases:
        return
    part = f" They are counted in a random {searched:,} of the {measured:,} requests." * (searched < measured)
    caveat = Paragraph(f"These are associations: the words need not be the cause.{part}", "quiet")
    examples = [(f"“{phrase.text}”", text) for phrase in phrases for text in phrase.examples]
    yield Section(title, [table, caveat, Table(["Phrase", "A refused request"], examples)], "page")
    brief: list[Block] = [Table(table.columns, table.rows[:_IN_TERMINAL])]
    brief += [Paragraph(f"Refused, for one: {text}") for text in phrases[0].examples[:1]]
    yield Section(title, [*brief, caveat], "terminal")
