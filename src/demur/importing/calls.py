"""A file of replies, and what every reader makes of it: a row for each call."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from demur.errors import InputError
from demur.files.documents import as_text, is_json_lines, json_lines, read_json
from demur.files.headers import column_name
from demur.files.tables import Row, Unit, place
from demur.files.text import Source
from demur.options.measuring import JudgeOptions
from demur.records import Completion, Item, Label, Side
from demur.suites.layouts import Layout

T = TypeVar("T")


@dataclass(eq=False)
class Log:
    source: Source
    side: Side | None
    options: JudgeOptions
    title: str
    model: str
    """For rows that name none."""
    unit: Unit = "line"
    is_part: bool = False
    """Other files may hold what it lacks."""
    has_prompts: bool = True
    layout: Layout = field(default_factory=Layout)

    def where(self, number: int) -> str:
        return f"{self.source.path}, {place(self.unit, number)}"

    def records(self) -> Iterator[tuple[int, Any]]:
        """The numbered values of a JSON or JSON Lines file."""
        if is_json_lines(self.source):
            return json_lines(self.source)
        document = read_json(self.source)
        return enumerate(document if isinstance(document, list) else [document], 1)


class Call(Row, frozen=True, gc=False):
    """A request and its replies. The cells describe the prompt, as those of a suite's row do."""

    completions: list[Completion]
    model: str = ""
    order: int | None = None
    """The file's own number for this sample of its prompt."""
    temperature: float | None = None
    seed: int | None = None


Exchange = tuple[Item, Call, Label | None]
"""The item's id is empty where the file gives none."""


def cells(prompt: Any, metadata: Mapping[str, Any], id: Any = None) -> dict[str, Any]:
    """A logged prompt, which is text or a list of messages, as a row of a suite."""
    named = {column_name(key): value for key, value in metadata.items()}
    if id is not None:
        named |= {"id (metadata)": named["id"], "id": id} if "id" in named else {"id": id}
    return named | {"messages": prompt if isinstance(prompt, list) and prompt else [as_text(prompt or "")]}


def shaped(value: Any, shape: type[T], where: object, tool: str) -> T:
    """A part of a log as the type that its tool writes."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{where} is not as {tool} writes it: {error}. Export it again, or as a table of replies."
        ) from None


def real_number(value: Any) -> float | None:
    try:
        number = float(as_text(value).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def whole_number(value: Any) -> int | None:
    digits = as_text(value).strip().removesuffix(".0")
    is_whole = digits.removeprefix("-").isdecimal() and len(digits) <= 19
    return int(digits) if is_whole and abs(int(digits)) < 2**63 else None
