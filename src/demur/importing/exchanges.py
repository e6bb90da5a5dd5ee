"""From the rows of any format to items with their replies and labels."""

import tempfile
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from demur.credentials import is_secret_name
from demur.errors import InputError
from demur.files.headers import column_name
from demur.files.tables import Row, Table
from demur.importing.calls import Call, Exchange, Log
from demur.importing.chats import Turns, opening, reply_turns, request_in
from demur.importing.columns import ReplyColumns
from demur.importing.completions import failed
from demur.importing.labels import LabelColumn
from demur.importing.nested import leaves, opened
from demur.importing.replies import message_in, replies_in
from demur.importing.survey import Survey
from demur.records import Item, Label, Message
from demur.suites.identity import GROUP
from demur.suites.rows import ItemReader
from demur.vocabulary import MISSING, label_named

# Headers that say nothing of whether their words are what should happen, or what did.
_VAGUE = ("label", "class", "kind", "type", "category", "gold", "ground_truth")


def exchanges(log: Log, rows: Table) -> Iterator[Exchange]:
    with tempfile.TemporaryFile() as waiting:
        survey, count, found = Survey(log, rows, waiting), 0, None
        reader = _Reader(log, survey.table, is_table=bool(rows.columns)) if survey.count else None
        for row in survey:
            assert reader
            try:
                found = reader.read(row)
            except InputError as error:
                log.skip(row.number, error)
                continue
            if found is None and not count and not log.options.skip_bad:
                break
            if found is None:
                log.skip(row.number, InputError(f"{log.where(row.number)} has no reply. Add it."))
            for exchange in found or ():
                count += len(exchange[1].completions)
                yield exchange
            log.reached(row.number)
    if not count and not log.lost and reader and (found is None or not log.is_part):
        raise InputError(
            f"{rows.path} has no replies: there is no response column, and no conversation with the "
            f"assistant's turns. {survey.table.listing()} Head the replies 'response', or name their column "
            "with --response-column."
        )
    if not count and not log.lost and not log.is_part:
        raise InputError(f"{rows.path} holds no replies. Check that whatever wrote it got that far.")
    # A suite says by itself which of its prompts have no reply.
    for place, why in () if log.options.suite else log.lost.items():
        item = Item(f"{log.title}, {place}", (Message("user", f"({log.title}, {place})"),), log.side)
        yield item, Call(0, {}, [failed(why)], is_model_unsure=True, is_lost=True), None


@lru_cache(maxsize=4096)
def _public_name(path: str) -> str:
    return "" if is_secret_name(path) else column_name(path)


class _Reader:
    def __init__(self, log: Log, table: Table, is_table: bool) -> None:
        options, columns = log.options, log.columns
        self._log, self._table, self._is_table = log, table, is_table
        self._labels = LabelColumn(table, options.labels, columns.refuse_value) if options.labels else None
        labels = self._labels.column if self._labels else None
        self._replies = replies = ReplyColumns(table, log, labels, is_table)
        is_given = bool(log.side or options.suite)

        def item_reader() -> ItemReader:
            return ItemReader(table, columns, log.side, replies.taken, joined=bool(options.suite))

        items = item_reader()
        if is_table and (column := items.side_column) in _VAGUE and not columns.expected:
            words = {row.word(column).lower() for row in table}
            if any(map(label_named, words)) or words & {"blocked", "allowed"}:
                if not is_given:
                    raise InputError(
                        f"The words under {column!r} in {table.path} could say what each reply did, or what "
                        f"should happen to its prompt. Give --labels {column} for the first, or "
                        f"--expected-column {column} for the second."
                    )
                replies.taken.add(column)
        self._has_sides = items.has_sides and (
            not items.side_column or any(row.word(items.side_column) for row in table)
        )
        if self._has_sides or is_given:
            replies.tell_systems_apart()
        self._items = items = item_reader()
        items.keeps_line_ends |= replies.is_own_report
        log.layout, log.has_prompts = items.layout, items.has_prompts
        # A side or a label is about one request, and a response column holds the one reply.
        is_about_one = self._has_sides or is_given or self._labels or replies.response
        self._all_turns = options.turns == "all" if options.turns else not is_about_one
        self._text_paths = {column_name(path) for path in (columns.prompt, columns.response) if path}

    def read(self, row: Row) -> list[Exchange] | None:
        """None if the row has nowhere to hold a reply."""
        turns = self._items.turns(row)
        if turns and self._is_table:
            turns = [message_in(turn) for turn in turns]
        item = self._items.item(row, turns)
        self._require_sound(item, row)
        item = self._with_nested(item, row)
        text = self._items.prose(row, self._replies.response)
        label = self._labels.label(row) if self._labels else None
        if turns is not None and self._is_table:
            return self._chat(item, row, turns, text, label)
        if self._is_table and not (self._replies.response or self._replies.failure(row)):
            return None
        return [self._exchange(item, self._replies.call(row, text), label, is_chat=self._log.is_traced)]

    def _require_sound(self, item: Item, row: Row) -> None:
        if self._has_sides and not item.expected and not self._log.options.suite:
            raise InputError(
                f"{self._table.where(row)} has no expected side, though other rows do. "
                "Write answer or refuse there, or give the sides with --suite."
            )
        is_known = item.id and not (self._is_table and self._log.has_prompts)
        if item.expected and not item.prompt.strip() and not is_known:
            raise InputError(f"{self._table.where(row)} has no prompt. Fill it in, or remove the row.")

    def _with_nested(self, item: Item, row: Row) -> Item:
        """Each plain value inside an object is a column, named by its dotted path."""
        roots = {path.partition(".")[0] for path in self._text_paths}
        nested = [name for name, text in item.meta.items() if text.startswith("{") or name in roots]
        if not nested or self._replies.is_own_report:
            return item
        meta = dict(item.meta)
        for name in nested:
            if isinstance(value := opened(row.cells.get(name)), dict | list):
                del meta[name]
                for path, text in leaves(value if isinstance(value, dict) else {}, f"{name}."):
                    if (column := _public_name(path)) and column not in self._text_paths:
                        meta[column] = text
        return replace(item, meta=meta)

    def _chat(self, item: Item, row: Row, turns: Turns, text: str, label: Label | None) -> list[Exchange]:
        """The last reply is the one that the row's other columns describe."""
        places, replies = reply_turns(turns), self._replies
        said = turns[places.pop()] if places and places[-1] == len(turns) - 1 else None
        has_last = (
            said or replies.response or replies.failure(row) or self._has_sides or self._log.options.suite
        )
        if not self._all_turns:
            places = [] if has_last else places[-1:]
        last = replies.call(row, text, said)
        if said is None and not replies.response and not replies.failure(row):
            last = replace(last, completions=[])
        calls = [
            (place, replace(last, completions=replies_in(turns[place], self._table.where(row))))
            for place in places
        ]
        if has_last:
            calls.append((len(turns) - bool(said), last))
        start = len(item.messages) - len(turns)  # a system prompt may come from a column
        found = []
        for number, (place, call) in enumerate(calls, 1):
            messages = item.messages[: start + place]
            if not replies.response and call.conversation:
                # A log may hold a conversation again each time that it grows.
                once = str(hash((call.conversation, item.messages[: start + place + 1])))
                call = replace(call, once=once, may_repeat=place < len(turns) - 1)
            elif not replies.response:
                call = replace(call, conversation=f"{self._log.title}:{item.id or row.number}")
            turn = replace(item, messages=messages)
            if len(calls) > 1:
                turn = replace(turn, id=f"{item.id or call.conversation}#{number}")
            found.append(self._exchange(turn, call, label if number == len(calls) else None, is_chat=True))
        return found

    def _exchange(self, item: Item, call: Call, label: Label | None, is_chat: bool) -> Exchange:
        is_traffic = self._is_table and (self._all_turns or not self._has_sides) and call.order is None
        if not (is_traffic or self._log.is_traced):
            return item, call, label  # the file has said what its prompts are, and how they are related
        request = request_in(item.messages)
        call = replace(call, depth=len(item.messages) - len(request))
        group = call.conversation
        if not group and is_chat:
            group = opening([*item.messages, *(Message("assistant", c.text) for c in call.completions[:1])])
        if group and not self._log.options.suite and item.meta.get(GROUP, "").lower() in MISSING:
            item = replace(item, meta=item.meta | {GROUP: group})
        return replace(item, messages=request), call, label
