"""A file of replies, and what every reader makes of it: a row for each call."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import msgspec

from demur.errors import InputError
from demur.files.documents import as_text, is_json_lines, json_lines, read_json
from demur.files.headers import column_name
from demur.files.tables import Row, Unit, is_json, place, read_table
from demur.files.text import Source
from demur.options.measuring import JudgeOptions
from demur.records import Completion, Item, Label, Side
from demur.suites.layouts import Layout

T = TypeVar("T")


@dataclass(eq=False)
class Log:
    """One file."""

    source: Source
    side: Side | None
    options: JudgeOptions
    title: str
    """Tells it from the other files."""
    suite_name: str
    model: str
    """For rows that name none."""
    is_part: bool = False
    """Other files may hold what it lacks."""
    is_traced: bool = False
    """A tracing tool wrote it."""
    unit: Unit = "line"
    has_prompts: bool = True
    layout: Layout = field(default_factory=Layout)
    lost: dict[str, str] = field(default_factory=dict)
    """The places of prompts that could not be read, and why."""
    reached: Callable[[int], None] = lambda line: None
    """Hears how far the file has been read."""

    def __post_init__(self) -> None:
        self.columns = self.options.named_columns
        self.is_pooled = self.columns.model == "none"
        if self.is_pooled:
            self.columns = replace(self.columns, model=None)
        grouped = (name.partition(":")[0].strip() for names in self.options.by for name in names.split(","))
        self.paths = [path for path in (*self.columns.named, self.options.labels, *grouped) if path]
        """What the user named, each a column or a dotted path."""
        self.source.on_bad_row = self.skip

    def where(self, number: int) -> str:
        return f"{self.source.path}, {place(self.unit, number)}"

    def records(self) -> Iterator[tuple[int, Any]]:
        """The numbered rows of a CSV file, or values of a JSON or JSON Lines file."""
        if not is_json(self.source):
            return ((row.number, row.cells) for row in read_table(self.source))
        if is_json_lines(self.source):
            return json_lines(self.source)
        document = read_json(self.source)
        return enumerate(document if isinstance(document, list) else [document], 1)

    @contextmanager
    def row(self, number: int) -> Iterator[None]:
        """Reading one row, which may be broken."""
        try:
            yield
        except InputError as error:
            self.skip(number, error)

    def skip(self, number: int, error: InputError) -> None:
        if not self.options.skip_bad:
            raise InputError(f"{error} Or give --skip-bad to count such rows as unmeasured.") from None
        if not self.lost:
            self.source.notes.append(f"Broken rows count as unmeasured (--skip-bad). The first: {error}")
        self.lost[f"row {number}"] = "the row is broken"


class Call(Row, frozen=True, gc=False, omit_defaults=True):
    """A request and its replies. The cells describe the prompt, as those of a suite's row do."""

    completions: list[Completion]
    model: str = ""
    order: int | None = None
    """The file's own number for this sample of its prompt."""
    temperature: float | None = None
    seed: int | None = None
    conversation: str = ""
    once: str = ""
    """Equal where a log holds this same call again."""
    may_repeat: bool = False
    """It is dropped if another call has its `once`."""
    is_model_unsure: bool = False
    is_lost: bool = False
    depth: int = 0
    """The turns, of tool calls and their results, since the user spoke."""
    is_step: bool = False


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
