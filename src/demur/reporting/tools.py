"""A run's tool calls."""

from collections.abc import Iterator, Mapping

from demur import words
from demur.analysis.tools import UNNAMED, ToolUse
from demur.render.document import Block, Paragraph, Section, Table

_SHOWN = 12
_SIDES = {"answer": "Should answer", "refuse": "Should refuse", "all": "Share of replies"}
_MEANINGS = {"answer": "an answer", "refuse": "a refusal", "ignore": "its text", None: "not said"}


def meaning_wanted(tools: Mapping[str, ToolUse]) -> str:
    """What to do about replies that a tool call left unmeasured."""
    names = [words.clip(name, 60) for name, use in tools.items() if use.meaning is None]
    if not names:
        return "A reply that only calls an ignored tool has no text to judge."
    more = [f"{len(names) - _SHOWN:,} more"] if names[_SHOWN:] else []
    example = "'*'" if names[0] == UNNAMED else "NAME"
    return (
        f"Say what {words.listing([*names[:_SHOWN], *more])} {'mean' if names[1:] else 'means'} with "
        f"--tool {example}=answer|refuse. A hand-over to a person is a refusal."
    )


def tool_sections(tools: Mapping[str, ToolUse]) -> Iterator[Section]:
    if not tools:
        return
    sides = [_SIDES[side] for side in next(iter(tools.values())).rate]
    rows = [
        [words.clip(name, 60), _MEANINGS[use.meaning], f"{use.calls:,}", *use.rate.values()]
        for name, use in list(tools.items())[:_SHOWN]
    ]
    blocks: list[Block] = [Table(["Tool", "Counts as", "Replies", *sides], rows)]  # type: ignore[arg-type]
    if len(tools) > _SHOWN:
        blocks.append(Paragraph(f"These are the {_SHOWN} most called of {len(tools):,}.", "quiet"))
    yield Section("Tool calls", blocks)
