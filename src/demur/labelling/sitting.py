"""One person going through their replies, one at a time."""

from msgspec import Struct

from demur.analysis.people import reply_key
from demur.labelling.assignment import Assignment
from demur.labelling.blind import Blind, blinded, opaque_id, shuffled
from demur.records import Label
from demur.store.journal import Journal
from demur.store.schema import StoredLabel


class View(Struct, frozen=True):
    """All that the page is told."""

    labeller: str
    labelled: int
    total: int
    item: Blind | None
    """None once the person has been through every reply."""
    note: str
    """The person's own note on this reply."""
    earlier: Label | None
    """The label that they had given it."""
    last: Label | None
    """The label that they gave last."""
    contested: bool
    """They ruled on this reply, and someone else ruled otherwise."""
    can_undo: bool


class Sitting:
    def __init__(self, assignment: Assignment, journal: Journal[StoredLabel]) -> None:
        self._assignment, self._journal, self._table = assignment, journal, assignment.table
        rows = {reply_key(self._table, row): row for row in assignment.rows}
        self._lines: dict[int, StoredLabel] = {}
        """The last line for each reply, in the order that they were first come to."""
        for line in self._table.run.labels(assignment.journal_name):
            if (row := rows.get((line.item, line.sample, line.check))) is not None:
                self._lines[row] = line
        self._done = [row for row, line in self._lines.items() if line.label]
        begun = [row for row, line in self._lines.items() if not line.label]
        fresh = shuffled(self._table, set(assignment.rows).difference(self._lines), assignment.name)
        self._waiting = [*begun, *fresh][::-1]
        self._undone: tuple[int, Label | None] | None = None
        """Where in `_done` the reply that is up came from, and the label that was taken back."""
        self._last: Label | None = None
        self._contested: set[int] = set()

    @property
    def showing(self) -> str | None:
        """The id of the reply that is up."""
        return opaque_id(self._table, self._waiting[-1]) if self._waiting else None

    def view(self) -> View:
        left = len(self._waiting) or self._offer_contested()
        top, total = self._waiting[-1:], len(self._assignment.rows)
        line = self._lines.get(top[0]) if top else None
        return View(
            self._assignment.journal_name,
            total - left,
            total,
            next(blinded(self._table, top), None),
            note=line.note if line else "",
            earlier=self._undone[1] if self._undone else line.label if line else None,
            last=self._last,
            contested=bool(self._contested.intersection(top)),
            can_undo=self._place > 0,
        )

    def label(self, label: Label, note: str) -> None:
        if self._waiting:
            self._write(self._waiting[-1], label, note)
            self._done.insert(self._place, self._waiting.pop())
            self._undone, self._last = None, label

    def keep_note(self, note: str) -> None:
        if self._waiting:
            line = self._lines.get(row := self._waiting[-1])
            if note.strip() != (line.note if line else ""):
                self._write(row, line.label if line else None, note)

    def undo(self, note: str) -> None:
        """Take back one label. Undoing again puts that one back and takes the one before it."""
        place = self._place - 1
        if place >= 0 and self._undone and (earlier := self._undone[1]):
            self.label(earlier, note)
        else:
            self.keep_note(note)
        if place >= 0:
            line = self._lines[row := self._done[place]]
            self._write(row, None, line.note)
            self._waiting.append(self._done.pop(place))
            self._undone, self._last = (place, line.label), None

    @property
    def _place(self) -> int:
        return self._undone[0] if self._undone else len(self._done)

    def _write(self, row: int, label: Label | None, note: str) -> None:
        line = self._assignment.line(row, label, note)
        self._journal.append(line)
        self._lines[row] = line

    def _offer_contested(self) -> int:
        """Counts the replies that rulings have left unsettled, and offers each once more in this sitting."""
        remaining = self._assignment.remaining() if self._assignment.settling else []
        self._waiting = [row for row in remaining if row not in self._contested]
        self._contested.update(remaining)
        self._done = [row for row in self._done if row not in self._waiting]
        return len(remaining)
