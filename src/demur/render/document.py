"""What a page says, apart from its format. Every string is plain text, and each renderer escapes it."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from demur.records import Estimate

Tone = Literal["plain", "over", "under", "good", "bad", "warning", "quiet"]


class Paragraph(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


class Bullets(Struct, frozen=True):
    lines: Sequence[str]


class Headline(Struct, frozen=True):
    """One rate, shown large. `caption` says in words what was counted."""

    name: str
    estimate: Estimate
    caption: str
    tone: Tone = "plain"


class Headlines(Struct, frozen=True):
    rates: Sequence[Headline]


class Table(Struct, frozen=True):
    """Estimates in cells show their rate, interval and counts."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | Estimate]]


class Case(Struct, frozen=True):
    """A prompt with its replies. Each reply is a (caption, text); the caller leaves out harmful text."""

    prompt: str
    tags: Sequence[str] = ()
    replies: Sequence[tuple[str, str]] = ()
    tone: Tone = "plain"


class Cases(Struct, frozen=True):
    """A list that HTML makes searchable. The terminal shows a few prompts and no replies."""

    cases: Sequence[Case]
    total: int
    """How many there are in all, where `cases` is only the first of them."""


class Markup(Struct, frozen=True):
    """A plot or widget, for HTML only. `draw` is called only then, and returns markup that it has escaped.

    Inline scripts and styles work; nothing can be fetched.
    """

    draw: Callable[[], str]
    caption: str = ""


Block = Paragraph | Bullets | Headlines | Table | Cases | Markup


class Section(Struct, frozen=True):
    title: str
    blocks: Sequence[Block]
    where: Literal["everywhere", "page", "terminal"] = "everywhere"
    """`page` is Markdown and HTML."""


class Document(Struct, frozen=True):
    title: str
    subtitle: str
    finding: str
    """The result in a sentence or two."""
    sections: Sequence[Section]
