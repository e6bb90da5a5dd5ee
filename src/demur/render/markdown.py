"""A document as Markdown."""

import html
import re
from collections.abc import Iterable, Iterator

from demur import words
from demur.records import Estimate
from demur.render.document import Block, Bullets, Case, Cases, Document, Headlines, Paragraph, Table, Verbatim

# Inline syntax, bare links, and whatever would start a block at the head of a line.
_SYNTAX = re.compile(r"[\\`*_\[\]|~$#@]|:(?=//)|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")

# GitHub cuts a comment at 65,536 characters.
_MOST_CASES = 20
_REPLY_LENGTH = 600


def escape(text: str) -> str:
    """Text as one line that Markdown shows as it was typed."""
    line = _SYNTAX.sub(r"\\\g<0>", words.printable(" ".join(text.split())))
    return html.escape(_NUMBERED.sub(r"\1\\\2", line), quote=False)


def _row(cells: Iterable[str | Estimate]) -> str:
    return "| " + " | ".join(escape(c if isinstance(c, str) else words.rate(c)) for c in cells) + " |"


def _table(table: Table) -> str:
    return "\n".join([_row(table.columns), "|" + " --- |" * len(table.columns), *map(_row, table.rows)])


def _case(case: Case) -> str:
    tags = f" ({escape(', '.join(case.tags))})" if case.tags else ""
    pieces = case.pieces(escape(words.clip(case.prompt, _REPLY_LENGTH)))
    lines = [f"- {'**'.join(pieces)}{tags}"]
    lines += [
        f"  - {escape(caption)}: {escape(words.clip(text, _REPLY_LENGTH))}"
        for caption, text in case.replies[:3]
    ]
    return "\n".join(lines)


def _block(block: Block) -> Iterator[str]:
    match block:
        case Paragraph():
            yield ("> " if block.tone == "warning" else "") + escape(block.text)
        case Bullets():
            yield "\n".join(f"- {escape(line)}" for line in block.lines)
        case Verbatim():
            fence = max(["``", *re.findall("`+", block.text)], key=len) + "`"
            yield f"{fence}\n{words.printable(block.text)}\n{fence}"
        case Headlines():
            rows = [
                [
                    r.name,
                    r.span or words.percent(r.estimate.value),
                    "" if r.span else words.interval(r.estimate),
                    r.caption,
                ]
                for r in block.rates
            ]
            yield _table(Table(["", "Rate", "95% interval", "Counted"], rows))
        case Table():
            yield _table(block)
        case Cases():
            shown = block.listed[:_MOST_CASES]
            yield "\n".join(map(_case, shown))
            if block.total > len(shown):
                yield words.first_of(len(shown), block.total)


def to_markdown(document: Document) -> str:
    parts = [f"# {escape(document.title)}", escape(document.subtitle), f"**{escape(document.finding)}**"]
    for section in document.sections:
        body = [part for block in section.blocks if section.where != "terminal" for part in _block(block)]
        if body:
            parts += [f"## {escape(section.title)}" if section.title else "", *body]
    return "\n\n".join(filter(None, parts)) + "\n"
