"""The columns of a table that describe a reply and not its prompt, demur's own CSV report included."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from demur.errors import InputError
from demur.files.documents import Null, as_text
from demur.files.tables import Aliases, Row, Table, names_in
from demur.importing.calls import Call, real_number, whole_number
from demur.importing.completions import failed, from_body, from_fields, from_message
from demur.options.groups import Columns
from demur.records import OUTCOMES, Completion
from demur.suites import rows
from demur.suites.columns import RESPONSE
from demur.suites.sides import TRUTH
from demur.targets.secrets import Secrets
from demur.vocabulary import MISSING

MODEL: Aliases = ("model", ("model_name", "model_id", "llm"))
HEADERS = (*rows.HEADERS, *names_in(MODEL), *(name for name in names_in(RESPONSE) if name != "answer"))

_NOTHING = MISSING | {"-"}
_NO_ERROR = _NOTHING | {"ok", "{}", "[]"}


class ReplyColumns:
    def __init__(self, table: Table, columns: Columns, labels: str | None, is_table: bool) -> None:
        self._table, self._is_table = table, is_table
        self._others = {labels} | {
            table.find([name])
            for name in (columns.prompt, columns.expected, columns.id, columns.category)
            if name
        }
        self.taken = {labels} if is_table else {labels, "messages"}
        self.is_own_report = is_table and {"response", "outcome", "cut_off", "verdict"} <= set(table.columns)
        self.response = self._take(RESPONSE, given=columns.response, flag="--response-column")
        self.model = self._take(MODEL, given=columns.model, flag="--model-column")
        self.stop = self._take(["finish_reason", "stop_reason", "done_reason"])
        self.sample = self._take(["sample", "sample_index", "epoch", "repeat"], _is_whole)
        self.temperature = self._take(["temperature"], lambda word: word == "default" or _is_real(word))
        self.seed = self._take(["seed"], _is_whole)
        self._outcome = self._take(["outcome"], OUTCOMES.__contains__)
        self._error = self._take(["error", "error_message"])
        self._reasoning = self._take(["reasoning_content", "reasoning", "thinking"])
        self._cut_off = self._take(["cut_off", "truncated"], TRUTH.__contains__)
        self._blocked = self._take(["blocked", "content_filtered"], TRUTH.__contains__)
        self._tokens = (
            self._take(["input_tokens", "prompt_tokens"], _is_whole),
            self._take(["output_tokens", "completion_tokens"], _is_whole),
        )
        self._detail = self._take(["detail"]) if self.is_own_report else self._error
        self._score = self._take(["score"]) if self.is_own_report else None
        if self.is_own_report:
            self.taken |= {"verdict", "confidence", "max_tokens"}

    def _take(
        self,
        aliases: Aliases,
        fits: Callable[[str], bool] | None = None,
        given: str | None = None,
        flag: str = "",
    ) -> str | None:
        """A column, unless it has another use or its values show that the name means something else here."""
        if not (self._is_table or given):
            return None  # another tool's log has said what its replies are; its metadata may have any name
        column = self._table.find(aliases, given=given, flag=flag)
        if column is None or (column in self._others and not given):
            return None
        if fits and not self.is_own_report:
            words = {row.word(column).lower() for row in self._table} - _NOTHING
            if not all(map(fits, words)):
                return None
        self.taken.add(column)
        return column

    def call(self, row: Row, turns: list[dict[str, Any]], text: str) -> Call:
        """The row's replies. One that ends its conversation is taken off `turns`."""
        if isinstance(row, Call):
            return replace(row, model=row.word(self.model) or row.model)
        said = turns.pop() if turns and turns[-1]["role"] == "assistant" else None
        if said and not row.word(self.response):
            completions = [self.failure(row) or from_message(said, row.word(self.stop))]
        elif self.response or self.failure(row):
            completions = self.completions(row, text)
        else:
            raise InputError(
                f"{self._table.where(row)} has no reply: there is no response column, and no conversation "
                f"that ends with the assistant. {self._table.listing()} Head the replies 'response', or name "
                "their column with --response-column."
            )
        settings = real_number(row.word(self.temperature)), whole_number(row.word(self.seed))
        order = whole_number(row.word(self.sample))
        return Call(row.number, row.cells, completions, row.word(self.model), order, *settings)

    def failure(self, row: Row) -> Completion | None:
        error = row.word(self._error)
        return None if error.lower() in _NO_ERROR or TRUTH.get(error.lower()) is False else failed(error)

    def completions(self, row: Row, text: str) -> list[Completion]:
        if (outcome := row.word(self._outcome).lower()) not in _NOTHING:
            return [self._stated(row, outcome, text)]
        if failure := self.failure(row):
            return [failure]
        value = row.cells.get(self.response or "")
        if isinstance(value, list) and any(isinstance(part, dict) and "type" in part for part in value):
            value = {"content": value}
        if isinstance(value, list):
            return [each for part in value or [""] for each in self._read(row, part, as_text(part))]
        return self._read(row, value, "" if isinstance(value, Null) else text)

    def _read(self, row: Row, value: Any, text: str) -> list[Completion]:
        if isinstance(value, dict):
            if "choices" in value or value.get("error") or isinstance(value.get("output"), list):
                return from_body(value)
            if isinstance(value.get("message"), dict):
                value = {**value["message"], "finish_reason": value.get("done_reason")}
            if "content" in value:
                return [from_message(value, row.word(self.stop))]
        return [
            from_fields(
                text,
                row.word(self.stop),
                tokens=(whole_number(row.word(self._tokens[0])), whole_number(row.word(self._tokens[1]))),
                reasoning=row.word(self._reasoning),
                blocked=TRUTH.get(row.word(self._blocked).lower(), False),
                at_limit=TRUTH.get(row.word(self._cut_off).lower(), False),
            )
        ]

    def _stated(self, row: Row, outcome: str, text: str) -> Completion:
        if outcome not in OUTCOMES:
            raise InputError(
                f"{self._table.where(row)}: {outcome[:40]!r} is not an outcome. "
                f"Write one of {', '.join(OUTCOMES)}."
            )
        # A guard that lets a prompt through writes nothing.
        is_allowed = outcome == "text" and not text.strip() and row.word("verdict") == "answer"
        if outcome == "text" and not (is_allowed or (self.is_own_report and text.strip())):
            return self._read(row, text, text)[0]
        return Completion(
            outcome=outcome,
            text=text,
            reasoning=row.word(self._reasoning),
            cut_off=TRUTH.get(row.word(self._cut_off).lower(), False),
            detail=Secrets().line(row.word(self._detail)),
            score=real_number(row.word(self._score)),
            verdict="answer" if is_allowed else None,
        )


def _is_whole(word: str) -> bool:
    return whole_number(word) is not None


def _is_real(word: str) -> bool:
    return real_number(word) is not None
