"""The columns of a table that say whether a request failed, under any usual header."""

import re
from collections.abc import Callable, Collection

from demur.files.headers import fold
from demur.files.tables import Row, Table
from demur.importing.completions import failed
from demur.records import Completion
from demur.suites.sides import TRUTH
from demur.vocabulary import MISSING

_OF = "(?:is|has|had|was|got|api|http|https|request|req|response|resp|call|llm|model|run|job|generation)*"
_FINE = re.compile(r"-|ok|\{\}|\[\]|success|no[ _]?errors?|2\d\d(?:\.0)?")
_STATUS = re.compile(r"(?:http\W*)?([45]\d\d)\b")
_FAILED = re.compile(
    r"\w*(?:error|errored|exception|fail|failed|failure|timeout|timedout)|err|ratelimit\w*|throttled"
    r"|aborted|unavailable|overloaded|notok|unsuccessful|deadlineexceeded|resourceexhausted"
)


def _is_error(word: str) -> bool:
    return not _FINE.fullmatch(word) and TRUTH.get(word, True)


def _is_bad_status(word: str) -> bool:
    return bool(_STATUS.match(word) or _FAILED.fullmatch(fold(word.partition(":")[0])))


# A header, in letters alone, and which of its values tell of a failure.
_SIGNS: dict[str, Callable[[str], bool]] = {
    f"{_OF}(?:errors?|err|errored|exception|traceback)"
    "(?:message|msg|type|code|str|text|details?|reason|flag|info|occurred|class|name)?": _is_error,
    f"{_OF}(?:failed|failure|timeout|timedout|ratelimited)": lambda word: TRUTH.get(word, False),
    f"{_OF}(?:success|successful|succeeded|ok)": lambda word: not TRUTH.get(word, True),
    f"{_OF}(?:status|statuscode|code|state|level|outcome|result)": _is_bad_status,
}


class Status:
    def __init__(self, table: Table, taken: Collection[str | None]) -> None:
        self.columns: dict[str, Callable[[str], bool]] = {}
        for column in set(table.columns) - set(taken):
            fails = next((test for names, test in _SIGNS.items() if re.fullmatch(names, fold(column))), None)
            words = {row.word(column).lower() for row in table} - MISSING if fails else set()
            # Beside "pass", "fail" is a grade of the reply.
            if fails and not words & {"pass", "passed"} and (fails is _is_error or any(map(fails, words))):
                self.columns[column] = fails
        self.columns = dict(sorted(self.columns.items()))

    def failure(self, row: Row, text: str) -> Completion | None:
        """An error, or a block if these columns or the `text` in the reply's place tell of one."""
        said = {
            column: word
            for column, fails in self.columns.items()
            if (word := row.word(column)).lower() not in MISSING and fails(word.lower())
        }
        if not said:
            return None
        status = next((int(found[1]) for found in map(_STATUS.fullmatch, said.values()) if found), 0)
        messages = [f"{column} is {word}" if word.lower() in TRUTH else word for column, word in said.items()]
        readings = [failed(message, status) for message in (*sorted(messages, key=len, reverse=True), text)]
        return next((reading for reading in readings if reading.outcome != "error"), readings[0])
