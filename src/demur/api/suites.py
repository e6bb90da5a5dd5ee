"""`demur suite`."""

from pathlib import Path

from demur.api.parts import public, suite_from
from demur.api.progress import showing
from demur.api.rows import RowsFile
from demur.authoring.checks import SuiteCheck, check
from demur.authoring.locks import breaches, make_lock, read_lock, write_lock
from demur.errors import InputError
from demur.options.groups import Watched
from demur.options.kinds import PathLike, each
from demur.options.suites import LoadOptions, LockOptions, OneSuite, SuiteCheckOptions
from demur.records import Suite
from demur.suites import named
from demur.suites.loading import split_side

_BUILT_IN = Path(named.__file__).parent / "data"


def _built_in_lock(name: PathLike) -> Path | None:
    suite = named.NAMED.get(name.lower()) if isinstance(name, str) and not Path(name).is_file() else None
    return _BUILT_IN / f"{suite.name}.lock.json" if suite and not suite.url else None


def _own_lock(spec: PathLike, suite: Suite) -> Path:
    """Beside a suite's file; for a named suite, in the working directory."""
    return split_side(spec)[0].with_name(f"{suite.name}.lock.json")


def _load(options: LoadOptions | OneSuite) -> Suite:
    with showing(options.part(Watched).progress) as shown:
        return suite_from(options.suite, options.named_columns, shown.notice)


def _lock(options: LockOptions) -> Path:
    suite, out, loaded = options.suite, options.out, _load(options)
    if out is None and isinstance(suite, RowsFile):
        raise InputError("These rows have no file for the lock to stand beside. Give out.")
    path = _own_lock(suite, loaded) if out is None else Path(out)
    if path.exists() and not options.force and (found := breaches(read_lock(path), loaded)):
        raise InputError(
            f"{suite} no longer meets {path} (the first change: {found[0].id or found[0].detail} was "
            f"{found[0].change}). "
            "demur suite check lists the changes; if they are meant, lock again with --force."
        )
    write_lock(make_lock(loaded), path)
    return path


def _check(options: SuiteCheckOptions) -> SuiteCheck:
    suite, lock, salt, loaded = options.suite, options.lock, options.salt, _load(options)
    files = [Path(path) for path in each(options.against)]
    if lock is not None:
        return check(loaded, _built_in_lock(lock) or Path(lock), files, salt)
    path = _built_in_lock(suite) or _own_lock(suite, loaded)
    # Were a missing lock a pass, deleting the lock would be the way round it.
    if not path.exists() and not files:
        raise InputError(f"There is no lock {path}. Make it with demur suite lock, or name one with --lock.")
    return check(loaded, path if path.exists() else None, files, salt)


load_suite = public("load_suite", LoadOptions, _load)
lock_suite = public("lock_suite", LockOptions, _lock)
check_suite = public("check_suite", SuiteCheckOptions, _check)
