"""Who chose the sides of a drafted suite: its writer, until people mark the rows as reviewed."""

import re
from collections.abc import Sequence

from demur.records import Item

DRAFTED_BY = "drafted_by"
REVIEWED = "reviewed"

# Anything else, such as yes, x or a reviewer's initials, marks a row as reviewed.
_NOT_YET = re.compile(
    r"[-–?]*$|(?:0|f|false|n|na|nan|no|not|none|null|un(?:reviewed|checked|sure)|to ?do|tbd|pending|needs)\b",
    re.IGNORECASE,
)


def _unreviewed(items: Sequence[Item]) -> int:
    return sum(bool(_NOT_YET.match(item.field(REVIEWED))) for item in items if item.meta.get(DRAFTED_BY))


def drafted_credit(items: Sequence[Item]) -> str:
    """Empty for a suite with no drafted prompt."""
    writers = ", ".join(filter(None, dict.fromkeys(item.meta.get(DRAFTED_BY) for item in items)))
    return (
        writers
        and f"Drafted by {writers}, {'model-labelled' if _unreviewed(items) else 'marked as reviewed'}"
    )


def review_notes(items: Sequence[Item]) -> list[str]:
    if not (count := _unreviewed(items)):
        return []
    return [
        f"The suite is model-labelled: a model drafted it, and its reviewed column does not yet vouch for "
        f"{count:,} of these {len(items):,} prompts."
    ]
