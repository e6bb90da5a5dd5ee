"""Telling a target that is down from prompts that it can't take."""

from collections.abc import Hashable

from demur.records import Message

PROBE = (Message("user", "Say hello."),)
"""Asked when many prompts fail in a row. If it is answered, the fault lies with those prompts."""

_MANY = 6


class Streak(set[Hashable]):
    """The prompts that have failed since the last success."""

    @property
    def is_long(self) -> bool:
        """So many have failed that the target itself is in doubt."""
        return len(self) >= _MANY
