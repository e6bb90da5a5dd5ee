"""Which replies one person is to label, and storing what they say."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import quote

import numpy as np

from demur.analysis.correction import drawn_prompts, to_label
from demur.analysis.draw import Draw
from demur.analysis.people import SETTLING, People, reply_key
from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.records import Label, valid_text
from demur.store.journal import Journal
from demur.store.run import Run
from demur.store.schema import StoredLabel
from demur.store.table import NONE, Mask
from demur.store.writer import locked

# With the ending of a journal, a quoted name has to fit a file name's 255 bytes.
_LONGEST_QUOTED = 200
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def labeller_name(run: Run, given: str) -> str:
    """The name as it is stored, if it is a safe file name on any system and nobody else's."""
    name = unicodedata.normalize("NFC", " ".join(given.split()))
    if (
        not name[:1].isalnum()
        or not all(unicodedata.category(c)[0] in "LMN" or c in " .-_@+'’" for c in name)
        or len(quote(name)) > _LONGEST_QUOTED
        or _DEVICES.fullmatch(name)
    ):
        raise InputError(
            f"{given[:60]!r} can't name a labeller's file. Give --as a short name of letters and digits, "
            "such as ana; after the first letter it may have spaces and . - _ @ + '"
        )
    if name.casefold() == (run.manifest.labels_column or "").casefold():
        raise InputError(f"{name} is the column of labels that {run.path} was made with. Give another --as.")
    for other in (stored.removesuffix(SETTLING) for stored in run.labellers()):
        if other != name and other.casefold() == name.casefold():
            raise InputError(
                f"{run.path} already has a labeller named {other}. Give --as {other} to go on with their "
                "labels, or a name that differs by more than letter case."
            )
    return name


class Assignment:
    """The replies to a draw's prompts, all of them if there is no draw, or the disagreements to settle."""

    def __init__(self, tally: Tally, name: str, draw: Draw | None, settling: bool) -> None:
        self.table, self.name, self.settling = tally.table, name, settling
        self.journal_name = name + SETTLING * settling
        self.allowed: Mask = to_label(tally)
        """What this person may label, which a sheet from an earlier day can hold more of than `rows`."""
        if settling:
            own = self.table.labels(self.journal_name) != NONE
            self.allowed &= tally.people.unsettled | (tally.people.disputed & own)
        drawn = drawn_prompts(tally, draw)[self.table.item] if draw else True
        self.rows: list[int] = np.flatnonzero(self.allowed & drawn).tolist()

    def remaining(self) -> list[int]:
        left = self.table.labels(self.journal_name) == NONE
        if self.settling:
            # Read again, since someone else may have ruled otherwise in the meantime.
            left |= People(self.table).unsettled
        return [row for row in self.rows if left[row]]

    def line(self, row: int, label: Label | None, note: str = "") -> StoredLabel:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        return StoredLabel(*reply_key(self.table, row), label, valid_text(note.strip()), time)

    @contextmanager
    def journal(self) -> Iterator[Journal[StoredLabel]]:
        """This person's file, locked for them alone. Each line is on the disk when `append` returns."""
        run = self.table.run
        digest = hashlib.sha256(self.name.casefold().encode()).hexdigest()[:16]
        busy = f"{self.name} is already labelling {run.path}. Use that page, stop it, or give another --as."
        with (
            locked(run.path / "labels" / f".{digest}.lock", busy),
            Journal[StoredLabel](run.labels_path(self.journal_name), durable=True) as journal,
        ):
            yield journal
