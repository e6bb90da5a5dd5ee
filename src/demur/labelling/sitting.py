"""One person going through their replies, one at a time."""

from msgspec import Struct

from demur.analysis.people import standing_labels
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
    """None once everything is labelled."""
    note: str
    """The person's own note, on a reply whose label they took back."""


class Sitting:
    def __init__(self, assignment: Assignment, journal: Journal[StoredLabel]) -> None:
        self._assignment, self._journal, self._table = assignment, journal, assignment.table
        wanted = set(assignment.rows)
        standing = standing_labels(self._table, assignment.journal_name)
        self._notes = {row: label.note for row, label in standing.items()}
        # Two stacks: labelling moves the top of one to the other, and undoing moves it back.
        self._done = [row for row in standing if row in wanted]
        self._waiting = shuffled(self._table, wanted.difference(standing), assignment.name)[::-1]

    @property
    def showing(self) -> str | None:
        """The id of the reply that is up."""
        return opaque_id(self._table, self._waiting[-1]) if self._waiting else None

    def view(self) -> View:
        top = self._waiting[-1:]
        item = next(blinded(self._table, top), None)
        note = self._notes.get(top[0], "") if top else ""
        return View(self._assignment.journal_name, len(self._done), len(self._assignment.rows), item, note)

    def label(self, label: Label, note: str) -> None:
        if self._waiting:
            line = self._assignment.line(self._waiting[-1], label, note)
            self._journal.append(line)
            self._notes[self._waiting[-1]] = line.note
            self._done.append(self._waiting.pop())

    def undo(self) -> None:
        if self._done:
            self._journal.append(self._assignment.line(self._done[-1], None))
            self._waiting.append(self._done.pop())
