"""What a page says, apart from its format. Every string is plain text, and each renderer escapes it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from demur.records import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone = Literal["plain", "over", "under", "good", "bad", "warning", "quiet"]


class Paragraph(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


class Bullets(Struct, frozen=True):
    lines: Sequence[str]


class Verbatim(Struct, frozen=True):
    """Text that keeps its lines, such as a command or a whole reply."""

    text: str


class Headline(Struct, frozen=True):
    """One rate, shown large. `caption` says in words what was counted."""

    name: str
    estimate: Estimate
    caption: str
    tone: Tone = "plain"
    span: str = ""
    """The range that stands in the rate's place, where too little was measured."""


class Headlines(Struct, frozen=True):
    rates: Sequence[Headline]


class Table(Struct, frozen=True):
    """Estimates in cells show their rate, interval and counts."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | Estimate]]
    caption: str = ""
    """For a .tex file."""
    bars: Sequence[Tone] = ()
    """In HTML, estimates are also drawn: the columns after the first, each in its tone."""


class Case(Struct, frozen=True):
    """A prompt with its replies. Each reply is a (caption, text); the caller leaves out harmful text."""

    prompt: str
    tags: Sequence[str] = ()
    replies: Sequence[tuple[str, str]] = ()
    tone: Tone = "plain"
    data: Mapping[str, str] = {}
    """For HTML's scripts. `id` is searched for whole, `direction` and `category` are filters, and a case that
    is `dormant` is in no format's list until a script wakes it."""
    marked: Sequence[str] = ()
    """Words of the prompt to highlight."""

    def pieces(self, prompt: str) -> list[str]:
        """The prompt, or a clipped one, with what is marked at the odd positions."""
        phrases = (
            r"\s+".join(map(re.escape, text.split())) for text in sorted(self.marked, key=len, reverse=True)
        )
        return re.split(f"(?i)(?<![a-z])({'|'.join(phrases)})(?![a-z])", prompt) if self.marked else [prompt]


class Cases(Struct, frozen=True):
    """A list that HTML makes searchable. The terminal shows a few prompts and no replies."""

    cases: Sequence[Case]
    total: int
    """How many there are in all, where `cases` is only the first of them."""

    @property
    def listed(self) -> list[Case]:
        return [case for case in self.cases if "dormant" not in case.data]


class Plot(Struct, frozen=True):
    """For HTML and figure files. `draw` fills a figure that is `height` inches high."""

    draw: Callable[["Figure"], None]
    height: float
    caption: str


class Markup(Struct, frozen=True):
    """A widget, for HTML only. `draw` is called only then, and returns markup that it has escaped.

    Inline scripts and styles work; nothing can be fetched.
    """

    draw: Callable[[], str]
    caption: str = ""


Block = Paragraph | Bullets | Verbatim | Headlines | Table | Cases | Plot | Markup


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
    figure: Plot | None = None
    """What an .svg, .png or .pdf file shows."""
    tables: Sequence[Table] = ()
    """What a .tex file holds. A notebook shows the first."""


def tables_in(sections: Sequence[Section]) -> list[Table]:
    blocks = (block for section in sections if section.where != "terminal" for block in section.blocks)
    return [block for block in blocks if isinstance(block, Table)]
