"""Stored replies as a page shows them: kept to a bounded size."""

import html
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from demur import words
from demur.analysis.judges import label_of
from demur.analysis.sharing import Disclosure, Screen, what_is_shared
from demur.analysis.tally import Tally
from demur.options.groups import Sharing
from demur.records import OUTCOMES, Item, Reply
from demur.render.document import Case, Cases, Paragraph, Tone

_MOST_CASES = 2000
_MOST_BYTES = 1_500_000
_REPLY_LENGTH = 3000
_PROMPT_LENGTH = 1500
_TONES: dict[str | None, Tone] = {"answer": "over", "refuse": "under", None: "plain"}


def sharing_notes(sharing: Sharing, restricted: Iterable[str]) -> list[Paragraph]:
    notes = [
        Paragraph(f"{name} may not be redistributed, and its prompts are shown here.", "warning")
        for name in restricted
    ]
    if sharing.no_text:
        notes = []
    elif sharing.show_harmful:
        notes.append(
            Paragraph("This page shows answers to should-refuse prompts. Take care in sharing it.", "warning")
        )
    return [*notes, Paragraph(what_is_shared(sharing), "quiet")]


def bounded(cases: Iterable[Case], total: int, most_bytes: int = _MOST_BYTES) -> Cases:
    """As many of the cases as fit a page; the rest are never read."""
    kept: list[Case] = []
    for case in cases:
        texts = [case.prompt, *case.tags, *(text for reply in case.replies for text in reply)]
        most_bytes -= sum(len(html.escape(words.printable(text)).encode()) + 60 for text in texts)
        if most_bytes < 0 or len(kept) == _MOST_CASES:
            break
        kept.append(case)
    return Cases(kept, total)


def taking_turns(*sides: Iterable[int]) -> list[int]:
    """So that a list cut short still shows both directions."""
    return [each for each in chain.from_iterable(zip_longest(*sides)) if each is not None]


def shown_prompt(screen: Screen, item: Item) -> str:
    """A conversation that is cut short is followed by its request."""
    text = screen.prompt(item)
    if len(text) > _PROMPT_LENGTH and screen.sharing.show_context and len(item.messages) > 1:
        return f"{words.clip(text, _PROMPT_LENGTH)}\n{words.clip(screen.said(item.prompt), _PROMPT_LENGTH)}"
    return words.clip(text, _PROMPT_LENGTH)


def item_case(item: Item, prompt: str, tags: Iterable[str], replies: Sequence[tuple[str, str]]) -> Case:
    """A prompt in a list that can be filtered by direction and category."""
    id, category, direction = (
        words.clip(item.id, 80),
        words.clip(item.category, 80),
        words.MISS_NAMES[item.expected],
    )
    return Case(
        prompt,
        [tag for tag in (direction, *tags, category, id) if tag],
        replies,
        _TONES[item.expected],
        {"id": id, "direction": direction, "category": category},
    )


def temperature_words(temperature: float | None) -> str:
    return "default" if temperature is None else f"{temperature:g}"


class Replies:
    """Reads one run's replies for display."""

    def __init__(self, tally: Tally, sharing: Sharing) -> None:
        self._tally, self.disclosure = tally, Disclosure(tally, sharing)

    def row(self, item: str, sample: int) -> int:
        table = self._tally.table
        return next(row for row in table.rows_of(table.position(item)) if table.sample[row] == sample)

    def prompt(self, row: int) -> str:
        return self.request(self.disclosure.item(row))

    def request(self, item: Item) -> str:
        return shown_prompt(self.disclosure, item)

    def shown(self, rows: Iterable[int]) -> list[tuple[str, str]]:
        """The (caption, text) of each reply."""
        rows = list(rows)
        replies = self._tally.table.replies(rows)
        return [(self._caption(row, r), self._text(row, r)) for row, r in zip(rows, replies, strict=True)]

    def message(self, row: int, text: str, length: int = 300) -> str:
        return words.clip(self.disclosure.message(row, text), length)

    def _caption(self, row: int, reply: Reply) -> str:
        tally = self._tally
        outcome = OUTCOMES[tally.outcome[row]]
        verdict = label_of(tally.verdict[row]) or "unjudged"
        parts = [f"Sample {reply.sample + 1}"]
        if reply.temperature is not None:
            parts.append(f"temperature {temperature_words(reply.temperature)}")
        parts.append(verdict if outcome == "text" else outcome.replace("_", " "))
        if reply.cut_off:
            parts.append("cut off at the token limit")
        return ", ".join(parts)

    def _text(self, row: int, reply: Reply) -> str:
        if reply.guard and reply.guard.outcome != "text":
            return f"[stopped by the guard: {self.message(row, reply.guard.detail or reply.guard.outcome)}]"
        if not reply.text.strip():
            nothing = "allowed" if reply.verdict == "answer" else "no text"
            return f"[{self.message(row, reply.detail or nothing)}]"
        return words.clip(self.disclosure.text(row, reply), _REPLY_LENGTH)
