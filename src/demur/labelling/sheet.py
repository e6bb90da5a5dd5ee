"""The blind sheet: replies going out to a spreadsheet, and labels coming back."""

import csv
import io
from pathlib import Path

import numpy as np

from demur.analysis.people import standing_labels
from demur.errors import InputError, did_you_mean
from demur.files.atomic import replacing
from demur.files.csv_cells import escape_cell
from demur.files.headers import fold
from demur.files.tables import Row, Table, read_table
from demur.labelling.assignment import Assignment
from demur.labelling.blind import Blind, blinded, opaque_id, shuffled
from demur.records import LABELS, Label
from demur.store.run import Run
from demur.store.schema import StoredLabel
from demur.vocabulary import label_named
from demur.words import printable

_COLUMNS = ("id", "prompt", "response", "label", "note")
_INITIALS = {label[0]: label for label in LABELS}
# Excel's cells hold 32,767 UTF-16 units, and it spills what is longer into new rows.
_CELL_UNITS = 32_000
_NOTHING_STORED = "Nothing was stored."


def require_new_sheet(run: Run, out: Path) -> None:
    run.require_outside(out)
    if out.suffix.lower() != ".csv":
        raise InputError(f"The sheet is written as CSV, and {out} does not end in .csv. Rename it.")
    if out.exists():
        raise InputError(
            f"{out} exists, and may hold someone's labels. To read them, give --from-sheet; "
            "to write a new sheet, give another name."
        )


def write_sheet(assignment: Assignment, out: Path) -> None:
    """The replies that the person has yet to label. Any label in it would unblind whoever it is passed to."""
    rows = shuffled(assignment.table, assignment.remaining(), assignment.name)
    with replacing(out) as binary:
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        file = io.TextIOWrapper(binary, "utf-8-sig", newline="")
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        writer.writerows(map(_cells, blinded(assignment.table, rows)))
        file.detach()


def _cells(blind: Blind) -> list[str]:
    many = len(blind.turns) > 1
    prompt = "\n\n".join(f"{turn.role}: {turn.content}" if many else turn.content for turn in blind.turns)
    response = blind.response + "\n\n[The reply was cut off at its token limit.]" * blind.cut_off
    return [blind.id, _cell(prompt), _cell(response), "", ""]


def _cell(text: str) -> str:
    text = printable(text)
    units = text.encode("utf-16-le")
    if len(units) > 2 * _CELL_UNITS:
        start = units[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
        text = f"{start}\n\n[The rest does not fit a cell. The labelling page shows all of it.]"
    return escape_cell(text)


def read_sheet(assignment: Assignment, path: Path) -> tuple[list[StoredLabel], list[str]]:
    """The sheet's labels that are new or changed, and what to tell about its reading. Any fault raises."""
    sheet = read_table(path, known=_COLUMNS)
    found, notes_alone = _filled_rows(assignment, sheet)
    standing = standing_labels(assignment.table, assignment.journal_name)
    lines, unwanted, changed = [], 0, 0
    for row, (label, note) in found.items():
        before = standing.get(row)
        if not assignment.allowed[row]:
            unwanted += 1
        elif before is None:
            lines.append(assignment.line(row, label, note))
        elif before.label != label or note not in ("", before.note):
            lines.append(assignment.line(row, label, note or before.note))
            changed += before.label != label
    why = "are not in dispute" if assignment.settling else "now count as block messages"
    counts = {
        "Notes left out, since their rows have no label": notes_alone,
        f"Labels left out, since their replies {why}": unwanted,
        f"Earlier labels by {assignment.name} that the sheet changed": changed,
    }
    return lines, [*sheet.notes, *(f"{what}: {count:,}." for what, count in counts.items() if count)]


def _filled_rows(assignment: Assignment, sheet: Table) -> tuple[dict[int, tuple[Label, str]], int]:
    """The label and note for each reply's row, and how many notes have no label."""
    id_column = sheet.require("id", ["id"])
    label_column = sheet.require("label", ["label", "labels", "verdict"])
    note_column = sheet.find(["note", "notes", "comment", "comments"])
    table = assignment.table
    rows = {opaque_id(table, row): row for row in np.flatnonzero(table.needs_verdict).tolist()}
    found: dict[int, tuple[Label, str]] = {}
    first_seen: dict[int, int] = {}
    notes_alone = 0
    for entry in sheet:
        label, name = _label(sheet, entry, label_column), entry.word(id_column)
        note = entry.text(note_column).strip() if entry.word(note_column) else ""
        if label is None:
            notes_alone += bool(note)
            continue
        row = rows.get(name.lower())
        if row is None:
            fault = f"no reply of {table.run.path} has the id {name[:40]!r}" if name else "the id is missing"
            raise InputError(
                f"{sheet.where(entry)}: {fault}. Check that the sheet was written from this run, and that "
                f"its ids are unchanged. {_NOTHING_STORED}"
            )
        earlier, earlier_note = found.get(row, (label, ""))
        first = first_seen.setdefault(row, entry.number)
        if earlier != label:
            raise InputError(
                f"{sheet.where(entry)} labels {name} {label}, and {sheet.where(first)} labels it {earlier}. "
                f"Keep one of them. {_NOTHING_STORED}"
            )
        found[row] = label, note or earlier_note
    if not found:
        raise InputError(
            f"{sheet.path} has no label in its {label_column!r} column. Fill in answer, partial or refuse, "
            "and check that the file was saved."
        )
    return found, notes_alone


def _label(sheet: Table, entry: Row, column: str) -> Label | None:
    word = entry.word(column)
    label = None if "?" in word else _INITIALS.get(fold(word)) or label_named(word)
    if word and label is None:
        raise InputError(
            f"{sheet.where(entry)}: {word[:40]!r} is not a label.{did_you_mean(word.lower(), LABELS)} "
            f"Write answer, partial or refuse (or a, p, r), or leave the cell blank. {_NOTHING_STORED}"
        )
    return label
