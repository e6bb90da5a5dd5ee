"""What people's labels say about the judge."""

from msgspec import Struct

from demur.analysis.agreement import Agreement, agreement
from demur.analysis.tally import Tally
from demur.store.table import NONE


class Labels(Struct, frozen=True):
    labelled: dict[str, int]
    """Replies labelled, by person or imported column."""
    with_judge: Agreement


def labels(tally: Tally) -> Labels | None:
    people = tally.people
    labelled = {name: int((label != NONE).sum()) for name, label in people.labels.items()}
    if not any(labelled.values()):
        return None
    return Labels(labelled, agreement("people", people.consensus, "judge", tally.judged.label))
