"""What `demur explain` takes from a run's manifest unasked. The folder may have come from someone else."""

import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

from demur.errors import InputError
from demur.store.run import Run
from demur.store.schema import Settings
from demur.store.writer import code_change

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def stored_spec(run: Run, spec: str, flag: str) -> str:
    """The spec, unless it would run code or read a file that is not plainly the user's own."""
    if function := re.search("(?:^|:)python:(.+):(.+)", spec):
        where, name = function.groups()
        module = Path(*where.split("."))
        loaded = getattr(sys.modules.get(where), "__file__", None)
        files = [Path(where)] if where.endswith(".py") else [Path(f"{module}.py"), module / "__init__.py"]
        # A dotted name could reach any library through the user's module.
        is_own = name.isidentifier() and any(_is_own(run, file) for file in [*files, Path(loaded or "")])
    elif template := re.search("(?:^|:)http:(.+)", spec):
        is_own = _is_own(run, Path(template[1]))
    else:
        return spec
    if not is_own:
        raise InputError(
            f"{run.path} was made with {spec}, which is not in a file of yours under this folder. "
            f"Name it with {flag}, or from Python pass the function."
        )
    return spec


def _is_own(run: Run, file: Path) -> bool:
    file = file.resolve()
    foreign = file.is_relative_to(run.folder.resolve()) or "site-packages" in file.parts
    return file.is_file() and file.is_relative_to(Path.cwd().resolve()) and not foreign


def stored_server(run: Run, stored: str | None, usual: str | None, flag: str) -> str | None:
    """The run's address, where it is not the `usual` one. Keys go only where the user says."""
    if stored == usual or not (stored or "").startswith("http") or "#" in (stored or ""):
        return None
    address = (stored or "").split()[0]
    if urlsplit(address).hostname not in _LOOPBACK:
        raise InputError(
            f"{run.path} was asked at {address}. To ask there again, name the server with {flag}."
        )
    return address


def require_same_model(run: Run, now: Settings, resume: bool) -> None:
    then = run.manifest.settings
    for name in ("model", "params", "tools", "guard", "guard_params"):
        if getattr(then, name) != getattr(now, name):
            raise InputError(
                f"{run.path} was made with the {name.replace('_', ' ')} {getattr(then, name)}, and only that "
                "can explain it. Give the same, or make a new run."
            )
    change = code_change(then.fingerprint, now.fingerprint)
    if (then.endpoint, then.guard_endpoint) != (now.endpoint, now.guard_endpoint):
        change = "the address, the template or the rules have changed"
    if change and not resume:
        raise InputError(
            f"This may not be the model that {run.path} measured: {change}. Give the --param and --header "
            "flags that the run had, make a new run, or give --resume if it makes no difference."
        )
