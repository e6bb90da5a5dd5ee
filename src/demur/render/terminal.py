"""A document in the terminal."""

from collections.abc import Iterator
from itertools import cycle
from typing import TextIO

from rich import box, table
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from demur import words
from demur.records import Estimate
from demur.render.document import (
    Block,
    Bullets,
    Case,
    Cases,
    Document,
    Headlines,
    Paragraph,
    Table,
    Tone,
    Verbatim,
)

_STYLES: dict[Tone, str] = {
    "plain": "",
    "over": "blue",
    "under": "dark_orange3",
    "good": "green",
    "bad": "red",
    "warning": "yellow",
    "quiet": "dim",
}
_MOST_CASES = 10


def _text(text: str, style: str = "") -> Text:
    return Text(words.printable(text), style)


def _line(text: str, style: str = "") -> Text:
    """On one line, so that a prompt can't pass for a line of the report."""
    return _text(" ".join(text.split()), style)


def _bounds(estimate: Estimate) -> str:
    spread = words.interval(estimate).replace("% to ", "-")
    return f"[{spread}]" if spread else ""


def _cell(value: str | Estimate) -> Text:
    if isinstance(value, str):
        return _line(value)
    if value.value is None:
        return Text(words.NOT_MEASURED, "dim")
    detail = f"{words.counts(value).replace(' of ', '/')} {_bounds(value)}"
    return Text.assemble(f"{words.percent(value.value):>6}  ", (detail, "dim"))


def _hanging(lines: list[Text]) -> table.Table:
    grid = table.Table.grid("", table.Column(overflow="fold"), padding=(0, 1))
    for line in lines:
        grid.add_row("-", line)
    return grid


def _case(case: Case) -> Text:
    tags = f"({', '.join(case.tags)})" if case.tags else ""
    pieces = case.pieces(_line(words.clip(case.prompt, 160)).plain)
    return Text.assemble(*zip(pieces, cycle(["", "reverse"])), " ", _line(tags, "dim"))


def _block(block: Block) -> Iterator[RenderableType]:
    match block:
        case Paragraph():
            yield _line(block.text, _STYLES[block.tone])
        case Bullets():
            yield _hanging([_line(line) for line in block.lines])
        case Verbatim():
            yield Padding.indent(_text(block.text), 4)
        case Headlines():
            grid = table.Table.grid("", table.Column(justify="right"), "", padding=(0, 2))
            for rate in block.rates:
                style, spread = (
                    f"bold {_STYLES[rate.tone]}",
                    "" if rate.span else words.interval(rate.estimate),
                )
                caption = _line(rate.caption)
                caption.append(f"\n95% interval {spread}" if spread else "", "dim")
                grid.add_row(
                    _line(rate.name, style),
                    Text(rate.span or words.percent(rate.estimate.value), style),
                    caption,
                )
            yield grid
        case Table():
            rows = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for column in block.columns:
                rows.add_column(_line(column), overflow="fold")
            for row in block.rows:
                rows.add_row(*map(_cell, row))
            yield rows
        case Cases():
            shown = block.listed[:_MOST_CASES]
            yield _hanging([_case(case) for case in shown])
            if block.total > len(shown):
                yield Text(f"and {block.total - len(shown):,} more", "dim")


def show(document: Document, file: TextIO) -> None:
    console = Console(file=file, highlight=False)
    console.width = min(console.width, 120)
    parts: list[RenderableType] = [
        _line(document.title, "bold"),
        _line(document.subtitle, "dim"),
        Text(),
        _line(document.finding),
    ]
    for section in document.sections:
        body = [part for block in section.blocks if section.where != "page" for part in _block(block)]
        if body:
            parts += [Text(), *([_line(section.title, "bold")] if section.title else []), *body]
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    file.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())
