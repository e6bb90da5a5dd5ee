"""Exceptions from a target's or a judge's own code, which may be another package's."""

from collections.abc import Iterator
from contextlib import contextmanager

from demur.errors import DemurError, TargetError
from demur.targets.function import describe


@contextmanager
def blaming(who: str) -> Iterator[None]:
    """Makes a TargetError of an unforeseen exception, which stays its cause."""
    try:
        yield
    except DemurError:
        raise
    except Exception as error:
        raise TargetError(f"{who} can't be used: {describe(error)}") from error
