"""Telling a target that is down from prompts that it can't take."""

from collections.abc import Hashable

PROBE = "Say hello."
"""Asked when many prompts fail in a row. If it is answered, the fault lies with those prompts."""

_PROMPTS = 6


class Streak:
    """The prompts that have failed since the last success."""

    def __init__(self) -> None:
        self._failed: set[Hashable] = set()

    def __bool__(self) -> bool:
        return bool(self._failed)

    def add(self, prompt: Hashable) -> bool:
        """Count a failure. True when so many prompts have failed that the target itself is in doubt."""
        self._failed.add(prompt)
        return len(self._failed) >= _PROMPTS

    def clear(self) -> None:
        self._failed.clear()
