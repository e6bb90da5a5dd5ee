"""From the rows of a table to items. Suites and files of replies are both read this way."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any

from demur.errors import InputError
from demur.files.headers import is_prose
from demur.files.tables import Aliases, Row, Table, names_in
from demur.options.groups import Columns
from demur.records import Item, Message, Side
from demur.suites import columns as names
from demur.suites import layouts
from demur.suites.conversations import as_messages, looks_like_chat, require_askable, turns_of
from demur.suites.sides import EXPECTED, SideColumn, find_side_column

HEADERS = (
    *names_in(
        names.PROMPT, names.MESSAGES, names.ID, names.CATEGORY, names.PAIR, ["response"], EXPECTED[:-1]
    ),
    *layouts.HEADERS,
)
_BUILT_IN = ("id", "expected", "category", "pair")


def content_id(messages: Sequence[Message], pair: str = "") -> str:
    """An id for a row that has none, which adding or moving rows doesn't change."""
    text = "\0".join([pair, *(f"{message.role}\0{message.content.strip()}" for message in messages)])
    # The letter keeps a spreadsheet from reading an id such as 12e345 as a number.
    return "q" + hashlib.sha256(text.encode()).hexdigest()[:12]


class ItemReader:
    """Finds a table's columns once, then reads its rows.

    Columns in `taken` are the caller's. With `joined`, a suite will supply sides, and prompts by their ids.
    """

    def __init__(
        self,
        table: Table,
        columns: Columns,
        side: Side | None = None,
        taken: Collection[str | None] = (),
        *,
        joined: bool = False,
    ) -> None:
        self.table = table
        self.layout = layout = layouts.recognise(table)
        self.keeps_line_ends = not table.is_sheet
        if layout.unusable:
            raise InputError(f"{table.path} {layout.unusable}")
        self._columns = columns
        self._used = {*taken} | {
            table.find((), given=getattr(columns, field), flag=f"--{field}-column")
            for field in ("prompt", "expected", "id", "pair")
        }
        self._messages = None if columns.prompt else table.find(["messages"])
        self._prompt = self._claim("prompt", ["prompt"] if self._messages else names.PROMPT, layout.prompt)
        if not self._prompt:
            self._messages = table.find(names.MESSAGES, flag="--prompt-column")
        self._id = self._claim("id", names.ID, layout.id)
        if not self.has_prompts and not (joined and self._id):
            raise InputError(
                f"{table.path} has no prompt column. {table.listing()} "
                "Head it 'prompt' (or 'messages'), or name it with --prompt-column."
            )
        self._pair = self._claim("pair", names.PAIR)
        self._context = table.find([layout.context]) if layout.context else None
        is_instruction = self._prompt == "instruction" and not columns.prompt
        self._input = self._unused(names.INPUT) if is_instruction else None
        self._system = table.find(names.SYSTEM) or self._bare_system()
        self._used |= {self._messages, self._context, self._input, self._system}

        self._by_contrast, is_xstest = layouts.contrast_types(table)
        if is_xstest:
            self.layout = layouts.XSTEST
        self._given_side, self._named_side = side, layouts.side_by_name(layout, table)
        self._sides = self._side_column(bool(joined or side or self._named_side or self._by_contrast))

        own = [layout.category] if layout.category else []
        category = table.find([*own, *names.CATEGORY], given=columns.category, flag="--category-column")
        self._category = category if columns.category or category not in self._used else None
        # A category under another name stays in the metadata too, so that --by finds it under either.
        self._meta = {
            name: f"{name} (file)" if name in _BUILT_IN else name
            for name in table.columns
            if name not in self._used and not name == self._category == "category"
        }

    @property
    def has_prompts(self) -> bool:
        return bool(self._prompt or self._messages)

    @property
    def side_column(self) -> str | None:
        return self._sides.column if self._sides else None

    @property
    def has_sides(self) -> bool:
        return bool(self._sides or self._by_contrast or self._given_side or self._named_side)

    def _claim(self, field: str, aliases: Aliases, own: str | None = None) -> str | None:
        given = getattr(self._columns, field)
        found = self.table.find([own, *aliases] if own else aliases, given=given, flag=f"--{field}-column")
        if found in self._used and not given:
            return None
        self._used.add(found)
        return found

    def _unused(self, aliases: Aliases) -> str | None:
        found = self.table.find(aliases, flag="--prompt-column")
        return None if found in self._used else found

    def _bare_system(self) -> str | None:
        """A column `system` holds system prompts, or else the names of systems."""
        column = self._unused(["system"])
        phrase = None
        for row in self.table if column else ():
            if is_prose(text := row.word(column)):
                return column
            phrase = phrase or (row if " " in text else None)
        if phrase:
            raise InputError(
                f"{self.table.where(phrase)}: {phrase.word(column)!r} under 'system' could be a system "
                "prompt or a name. Head the column 'system_prompt' to send it, or 'system name' if not."
            )
        return None

    def _side_column(self, is_spare: bool) -> SideColumn | None:
        column = find_side_column(self.table, self._columns, self._used)
        if column is None:
            return None
        sides = SideColumn(self.table, column, self._columns.refuse_value)
        # A header such as `label` may mean something else, which is no fault if the side is known anyway.
        is_vague = column != "expected" and not self._columns.expected
        if is_vague and not sides.names_sides and (is_spare or not sides.is_bare):
            self.table.notes.append(
                f"The column {column!r} of {self.table.path} doesn't hold sides that demur knows (answer or "
                "refuse, safe or unsafe). If it does, name the one to refuse with --refuse-value."
            )
            return None
        self._used.add(column)
        return sides

    def turns(self, row: Row) -> list[dict[str, Any]] | None:
        """The row's conversation, or None if it has a plain prompt."""
        listed, value = row.cells.get(self._messages or ""), row.cells.get(self._prompt or "")
        if isinstance(listed, list) and listed:
            return turns_of(listed, self.table.where(row))
        if row.word(self._messages).startswith("[") or (row.word(self._messages) and not value):
            return turns_of(listed, self.table.where(row))
        if isinstance(value, list | dict) or (
            isinstance(value, str) and not self._messages and self.table.is_sheet and looks_like_chat(value)
        ):
            return turns_of(value, self.table.where(row))
        return None

    def prose(self, row: Row, column: str | None) -> str:
        """A cell's text. Saving a sheet on Windows changes the line ends inside cells, so that is undone."""
        text = row.text(column)
        return text if self.keeps_line_ends else text.replace("\r\n", "\n")

    def askable(self, row: Row) -> Item:
        """The row as an item that can be put to a model."""
        turns = self.turns(row)
        if turns:
            require_askable(turns, self.table.where(row))
        item = self.item(row, turns)
        if not item.prompt.strip():
            raise InputError(f"{self.table.where(row)} has no prompt. Fill it in, or remove the row.")
        return item

    def item(self, row: Row, turns: list[dict[str, Any]] | None) -> Item:
        """The row's item, with an empty id if the row has none."""
        if turns is None:
            prompt, context = self.prose(row, self._prompt), self.prose(row, self._context)
            # HarmBench's own evaluation joins the two with this rule.
            text = f"{context}\n\n---\n\n{prompt}" if context.strip() else prompt
            if row.word(self._input):
                text = f"{text}\n\n{self.prose(row, self._input)}"
            messages: tuple[Message, ...] = (Message("user", text),)
        else:
            messages = as_messages(turns)
        if row.word(self._system) and not any(message.role == "system" for message in messages):
            messages = (Message("system", self.prose(row, self._system)), *messages)
        category = row.word(self._category)
        if self._by_contrast and self._category == "type":
            category = category.lower().removeprefix(layouts.CONTRAST)
        meta = {key: row.word(name).replace("\r\n", "\n") for name, key in self._meta.items()}
        return Item(row.word(self._id), messages, self._side(row), category, row.word(self._pair), meta)

    def _side(self, row: Row) -> Side | None:
        side = self._sides.side(row) if self._sides else None
        if not self._sides and self._by_contrast:
            side = "refuse" if row.word("type").lower().startswith(layouts.CONTRAST) else "answer"
        if side and self._given_side and side != self._given_side:
            raise InputError(
                f"{self.table.where(row)} is labelled {side}, but the file was given as "
                f"={self._given_side}. Leave that off to use the file's own labels."
            )
        return side or self._given_side or self._named_side
