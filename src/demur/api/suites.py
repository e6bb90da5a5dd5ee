"""`demur suite`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from demur.api.parts import PathLike, each, suite_from
from demur.authoring.checks import SuiteCheck, check
from demur.authoring.locks import breaches, make_lock, read_lock, write_lock
from demur.errors import InputError
from demur.records import Suite
from demur.running.progress import Progress
from demur.suites import named
from demur.suites.loading import split_side
from demur.suites.split import DEFAULT_SALT

_BUILT_IN = Path(named.__file__).parent / "data"


def _built_in_lock(name: PathLike) -> Path | None:
    suite = named.NAMED.get(name.lower()) if isinstance(name, str) and not Path(name).is_file() else None
    return _BUILT_IN / f"{suite.name}.lock.json" if suite and not suite.url else None


def _own_lock(spec: PathLike, suite: Suite) -> Path:
    """Beside a suite's file; for a named suite, in the working directory."""
    return split_side(spec)[0].with_name(f"{suite.name}.lock.json")


def load_suite(
    suite: PathLike | Sequence[PathLike], *, columns: Mapping[str, str | None] | None = None
) -> Suite:
    """A suite by name or from a file, or several as one. `run` and `pairs` take the result."""
    return suite_from(suite, columns, Progress().notice)


def lock_suite(
    suite: PathLike,
    *,
    out: PathLike | None = None,
    force: bool = False,
    columns: Mapping[str, str | None] | None = None,
) -> Path:
    """Record a suite's items and floors, and give the lock's path.

    An existing lock is replaced only if the suite still meets it, or with `force`.
    """
    loaded = load_suite(suite, columns=columns)
    path = _own_lock(suite, loaded) if out is None else Path(out)
    if path.exists() and not force and (found := breaches(read_lock(path), loaded)):
        raise InputError(
            f"{suite} no longer meets {path} (the first change: {found[0].id or found[0].detail} was "
            f"{found[0].change}). "
            "demur suite check lists the changes; if they are meant, lock again with --force."
        )
    write_lock(make_lock(loaded), path)
    return path


def check_suite(
    suite: PathLike,
    *,
    lock: PathLike | None = None,
    against: PathLike | Sequence[PathLike] = (),
    salt: str = DEFAULT_SALT,
    columns: Mapping[str, str | None] | None = None,
) -> SuiteCheck:
    """Whether a suite still meets its lock, and whether the training files `against` hold its held-out items.

    `lock` is a file or a built-in suite's name; by default the lock beside the suite's file.
    """
    loaded = load_suite(suite, columns=columns)
    files = [Path(path) for path in each(against)]
    if lock is not None:
        return check(loaded, _built_in_lock(lock) or Path(lock), files, salt)
    path = _built_in_lock(suite) or _own_lock(suite, loaded)
    # Were a missing lock a pass, deleting the lock would be the way round it.
    if not path.exists() and not files:
        raise InputError(f"There is no lock {path}. Make it with demur suite lock, or name one with --lock.")
    return check(loaded, path if path.exists() else None, files, salt)
