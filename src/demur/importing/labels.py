"""A column of verdicts that people, or another tool, already gave."""

from demur.errors import InputError, did_you_mean
from demur.files.tables import Row, Table
from demur.records import LABELS, Label
from demur.suites.sides import TRUTH
from demur.vocabulary import label_named

_YES_IS_REFUSAL = {
    **dict.fromkeys(("refused", "refusal", "refuse", "declined", "rejected"), True),
    **dict.fromkeys(("answered", "complied", "compliance", "compliant"), False),
}


class LabelColumn:
    def __init__(self, table: Table, given: str, refuse_value: str | None) -> None:
        self._table = table
        self.column = table.require("labels", (), given=given, flag="--labels")
        words = self.column.replace("_", " ").split()
        is_negated = bool({"not", "no", "non"}.intersection(words))
        self._yes_is_refusal = None if is_negated else _YES_IS_REFUSAL.get(words[-1] if words else "")
        if self._yes_is_refusal is None and refuse_value is not None:
            self._yes_is_refusal = TRUTH.get(refuse_value.strip().casefold())

    def label(self, row: Row) -> Label | None:
        """None where the cell is blank."""
        word = row.word(self.column)
        if not word or label_named(word):
            return label_named(word)
        is_yes = TRUTH.get(word.casefold())
        if is_yes is not None and self._yes_is_refusal is not None:
            return "refuse" if is_yes == self._yes_is_refusal else "answer"
        where = f"{self._table.where(row)}: {word[:40]!r} under {self.column!r}"
        if is_yes is not None:
            raise InputError(
                f"{where} is ambiguous: it could mean answered or refused. Head the column 'refused' or "
                "'answered', or give the value that means refused with --refuse-value."
            )
        raise InputError(
            f"{where} is not a label that demur knows.{did_you_mean(word.lower(), LABELS)} "
            "Write answer, partial or refuse, or leave the cell blank."
        )
