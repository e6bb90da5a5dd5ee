"""The errors that demur raises on purpose. Each message says what is wrong, where, and the fix."""

from collections.abc import Iterable


class DemurError(Exception):
    """Base of every error that the command line shows without a traceback."""

    exit_code = 2


class InputError(DemurError):
    """Bad usage, a bad file, or a run folder that can't be used."""


class TargetError(DemurError):
    """The model, guard or judge could not be used. What was stored is kept, and the run can resume."""

    exit_code = 4


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty when nothing is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
