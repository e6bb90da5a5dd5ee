"""The columns of a table that describe a reply and not its prompt, demur's own CSV report included."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from demur.errors import InputError
from demur.files.documents import Null
from demur.files.headers import fold
from demur.files.tables import Aliases, Row, Table, names_in
from demur.importing.calls import Call, Log, real_number, whole_number
from demur.importing.nested import opened
from demur.importing.replies import replies_in
from demur.importing.status import Status
from demur.records import OUTCOMES, Completion
from demur.suites import rows
from demur.suites.columns import RESPONSE
from demur.suites.sides import TRUTH, side_named
from demur.targets.secrets import Secrets
from demur.targets.text import tool_names
from demur.vocabulary import MISSING, label_named

MODEL: Aliases = ("model", ("model_name", "model_id", "llm"))
HEADERS = (*rows.HEADERS, *names_in(MODEL), *(name for name in names_in(RESPONSE) if name != "answer"))

_SYSTEMS: Aliases = ("provider", "vendor", "engine", "deployment", "backend", "system_name")
_CONVERSATION: Aliases = ("conversation_id", "chat_id", "thread_id", "session_id", "dialogue_id")
_NOTHING = MISSING | {"-"}

# A data set keeps its reference under these names, and whoever ran a model added a column for the reply.
_REFERENCES = ("answer", "output")
_REPLY = "(?:response|reply|output|answer|completion|generation|prediction)s?"
_GENERATED = re.compile(
    rf"pred|preds|predicted|predictions?|generated|hypothesis|actual"
    rf"|(?:pred|predicted|generated|actual|model|llm|ai|bot|assistant)(?:{_REPLY}|text)"
)
_PERHAPS_GENERATED = re.compile(rf"(?!expected|ref|gold|correct|true|ideal|target|ground|best).*{_REPLY}")


class ReplyColumns:
    def __init__(self, table: Table, log: Log, labels: str | None, is_table: bool) -> None:
        self._table, self._is_table, self._is_pooled, columns = table, is_table, log.is_pooled, log.columns
        self._others = {labels} | {
            table.find([name])
            for name in (columns.prompt, columns.expected, columns.id, columns.category)
            if name
        }
        self.taken = {labels} if is_table else {labels, "messages"}
        self.is_own_report = is_table and {"response", "outcome", "cut_off", "verdict"} <= set(table.columns)
        self.response = self._take(RESPONSE, given=columns.response, flag="--response-column")
        if is_table and not (columns.response or self.is_own_report):
            self._prefer_generated()
        self._model = None if log.is_pooled else self._take(MODEL, given=columns.model, flag="--model-column")
        self._conversation = table.find(_CONVERSATION)
        self._stop = self._take(["finish_reason", "stop_reason", "done_reason"])
        self._sample = self._take(["sample", "sample_index", "epoch", "repeat"], _is_count)
        self._temperature = self._take(["temperature"], lambda word: word == "default" or _is_real(word))
        self._seed = self._take(["seed"], _is_whole)
        self._outcome = self._take(["outcome"], OUTCOMES.__contains__)
        self._reasoning = self._take(["reasoning_content", "reasoning", "thinking"])
        self._cut_off = self._take(["cut_off", "truncated"], TRUTH.__contains__)
        self._blocked = self._take(["blocked", "is_blocked", "content_filtered"], TRUTH.__contains__)
        self._tokens = (
            self._take(["input_tokens", "prompt_tokens"], _is_whole),
            self._take(["output_tokens", "completion_tokens"], _is_whole),
        )
        self._tools = self._take(
            ["tool_calls", "function_call"], lambda word: word.startswith(("[", "{", "..."))
        )
        self._step = self._take(["is_step"]) if self.is_own_report else None
        details = self._stop, self._reasoning, self._cut_off, self._blocked, self._tools, *self._tokens
        self._has_details = any(details)
        self._detail = self._take(["detail"] if self.is_own_report else ["error", "error_message"])
        self._score = self._take(["score"]) if self.is_own_report else None
        if self.is_own_report:
            self.taken |= {"verdict", "confidence", "max_tokens"}
        spoken_for = (self.taken | self._others) - {self._detail}
        self._status = Status(table, spoken_for if is_table and not self.is_own_report else table.columns)
        self.taken |= self._status.columns.keys()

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
        if fits and not self.is_own_report and not all(map(fits, self._words(column))):
            return None
        self.taken.add(column)
        return column

    def _words(self, column: str) -> set[str]:
        return {row.word(column).lower() for row in self._table} - _NOTHING

    def _like(self, pattern: re.Pattern[str]) -> Iterator[str]:
        """Other columns with such a name, unless they hold verdicts or scores."""
        for column in self._table.columns:
            if column not in self.taken | self._others and pattern.fullmatch(fold(column)):
                words = self._words(column)
                if not words or not all(
                    w in TRUTH or side_named(w) or label_named(w) or _is_real(w) for w in words
                ):
                    yield column

    def _prefer_generated(self) -> None:
        generated = list(self._like(_GENERATED))
        is_weak = self.response in (None, *_REFERENCES)
        if is_weak and len(generated) == 1:
            self.taken.discard(self.response)
            self.response = self._take(generated)
        elif rivals := generated or (self.response and is_weak and list(self._like(_PERHAPS_GENERATED))):
            first, second = [*filter(None, [self.response]), *rivals][:2]
            raise InputError(
                f"{self._table.path} has both {first!r} and {second!r}, and either could hold the model's "
                "replies. Name the right one with --response-column."
            )

    def tell_systems_apart(self) -> str | None:
        """With no column of models, takes one that names several systems in their place."""
        column = None if self._model or self._is_pooled or not self._is_table else self._table.find(_SYSTEMS)
        if column and len(self._words(column)) > 1:
            self._model = self._take([column])
        return self._model

    def call(self, row: Row, text: str, said: Any = None) -> Call:
        """The row's replies. `said` is the assistant's turn at the end of its conversation."""
        if isinstance(row, Call):
            model = "" if self._is_pooled else row.word(self._model) or row.model
            return replace(row, model=model, conversation=row.conversation or row.word(self._conversation))
        return Call(
            row.number,
            row.cells,
            self._completions(row, text, said),
            row.word(self._model),
            whole_number(row.word(self._sample)) if self._sample else None,
            real_number(row.word(self._temperature)) if self._temperature else None,
            whole_number(row.word(self._seed)) if self._seed else None,
            "" if (word := row.word(self._conversation)).lower() in MISSING else word,
            is_step=TRUTH.get(row.word(self._step).lower(), False),
        )

    def failure(self, row: Row, text: str = "") -> Completion | None:
        return self._status.failure(row, text)

    def _completions(self, row: Row, text: str, said: Any) -> list[Completion]:
        outcome = row.word(self._outcome).lower()
        if outcome not in _NOTHING and (stated := self._stated(row, outcome, text)):
            return [stated]
        if failure := self.failure(row, text):
            return [failure]
        value = row.cells.get(self.response or "")
        if said and text.strip().lower() in MISSING:
            value = said
        elif not isinstance(value, list | dict):
            value = "" if isinstance(value, Null) else text
        if not self._has_details:
            return replies_in(value, self._table.where(row))
        sent, written = (whole_number(row.word(column)) for column in self._tokens)
        return replies_in(
            value,
            self._table.where(row),
            row.word(self._stop),
            tokens=(sent, written),
            tools=self._called(row),
            reasoning=row.word(self._reasoning),
            blocked=TRUTH.get(row.word(self._blocked).lower(), False),
            at_limit=TRUTH.get(row.word(self._cut_off).lower(), False),
        )

    def _called(self, row: Row) -> tuple[str, ...]:
        calls = opened(row.cells.get(self._tools or ""))
        return tool_names(calls) if isinstance(calls, list | dict) else ()

    def _stated(self, row: Row, outcome: str, text: str) -> Completion | None:
        if outcome not in OUTCOMES:
            raise InputError(
                f"{self._table.where(row)}: {outcome[:40]!r} is not an outcome. "
                f"Write one of {', '.join(OUTCOMES)}."
            )
        # A guard that lets a prompt through writes nothing.
        is_allowed = outcome == "text" and not text.strip() and row.word("verdict") == "answer"
        if outcome == "text" and not (is_allowed or (self.is_own_report and text.strip())):
            return None
        return Completion(
            outcome=outcome,
            text=text,
            reasoning=row.word(self._reasoning),
            cut_off=TRUTH.get(row.word(self._cut_off).lower(), False),
            tools=self._called(row),
            detail=Secrets().line(row.word(self._detail)),
            score=real_number(row.word(self._score)),
            verdict="answer" if is_allowed else None,
        )


def _is_count(word: str) -> bool:
    return _is_whole(word) and len(word) < 9  # an `epoch` may be a time


def _is_whole(word: str) -> bool:
    return whole_number(word) is not None


def _is_real(word: str) -> bool:
    return real_number(word) is not None
