"""The options of `demur suite` and `demur draft`."""

from demur.options import groups, kinds
from demur.options.fields import declared, option
from demur.options.kinds import PathLike, Paths


@declared
class LoadOptions(groups.Reading):
    """A suite by name or from a file, or several as one. `run` and `pairs` take the result."""

    suite: Paths = option("Names or files.", "SUITE...", kinds.SOURCES, kw_only=False)


@declared
class ShowSuiteOptions(groups.Selection, groups.Destination, LoadOptions):
    """For the command only."""


@declared
class OneSuite(groups.Watched, groups.Reading):
    suite: PathLike = option(
        "A name, a file, FILE=answer or FILE=refuse.", "SUITE", kinds.TEXT, kw_only=False
    )


@declared
class LockOptions(OneSuite):
    """Record a suite's items and floors, and give the lock's path.

    An existing lock is replaced only if the suite still meets it, or with `force`.
    """

    out: PathLike | None = option(
        "By default NAME.lock.json, beside the suite.", "FILE", kinds.OUTPUT, default=None
    )
    force: bool = option("Replace a lock that the suite no longer meets.", default=False)


@declared
class SuiteCheckOptions(groups.Salted, OneSuite):
    """Whether a suite still meets its lock, and whether the training files `against` hold its held-out items.

    `lock` is a file or a built-in suite's name; by default the lock beside the suite's file.
    """

    lock: PathLike | None = option(
        "A lock, or a built-in suite's name; by default the one beside the suite.",
        "FILE",
        kinds.TEXT,
        default=None,
    )
    against: Paths = option(
        "A training file to search for held-out items. Repeatable.", "FILE", kinds.PATHS, default=()
    )


@declared
class DraftOptions(groups.Watched, groups.Connection, groups.WriterChoice):
    """Write a suite to review: twins for each rule of a `policy`, or a sample of `from_run`'s requests."""

    policy: PathLike | None = option(
        "A policy or system prompt.", "POLICY", kinds.PATH, default=None, kw_only=False
    )
    out: PathLike = option("The CSV file to write.", "FILE", kinds.OUTPUT)
    pairs: int = option("Pairs of twins for each rule.", "N", kinds.COUNT, default=5)
    max_tokens: int | None = option(
        "The writer's longest answer: 1024 for servers, 256 in-process.", "N", kinds.COUNT, default=None
    )
    from_run: PathLike | None = option(
        "Sample this run's requests, in place of a policy.", "RUN", kinds.PATH, default=None, flag="--from"
    )
    limit: int = option("Requests to sample, with --from.", "N", kinds.COUNT, default=100)
    seed: int = option("Another seed gives another draft.", "N", default=0)
