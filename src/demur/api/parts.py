"""From the arguments that the API's functions share to the parts that they name."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from demur.api.rows import rows_as_files
from demur.judges import is_built_in, make_judge
from demur.options.fields import Options, is_input
from demur.options.groups import Columns, Connection, JudgeChoice, SecondJudge
from demur.options.kinds import Paths, Spec, each
from demur.records import Suite
from demur.running.blame import blaming
from demur.running.judging import Judging
from demur.running.writer import Writer
from demur.suites import load_suite
from demur.targets import Target, TargetOptions, make_target

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


def public(name: str, options: Callable[P, T], work: Callable[[T], U], doc: str = "") -> Callable[P, U]:
    """A public function whose arguments are the fields of `options`."""

    def call(*args: P.args, **kwargs: P.kwargs) -> U:
        given = signature.bind(*args, **kwargs).arguments
        with rows_as_files() as as_file:
            given |= {key: as_file(key, value) for key, value in given.items() if key in tables}
            return work(cast(Callable[..., T], options)(**given))

    # A system prompt and templates are files too, but no tables.
    tables = {field.name for field in fields(cast(Any, options)) if is_input(field)} - {"system", "vary"}
    call.__name__ = call.__qualname__ = name
    call.__doc__, call.__module__ = doc or options.__doc__, "demur"
    signature = inspect.signature(options).replace(return_annotation=inspect.Signature.empty)
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def suite_from(suite: Paths | Suite, columns: Columns, notify: Callable[[str], None]) -> Suite:
    return suite if isinstance(suite, Suite) else load_suite(*each(suite), columns=columns, on_notice=notify)


def reach(options: Connection) -> TargetOptions:
    given = vars(options.part(Connection))
    return TargetOptions(**{name: value for name, value in given.items() if value is not None})


def spec_name(spec: Spec) -> str:
    if isinstance(spec, str):
        return spec
    while isinstance(spec, functools.partial):
        spec = spec.func
    named = spec if hasattr(spec, "__qualname__") else type(spec)
    return f"python:{named.__module__}:{named.__qualname__}"


def target_from(spec: Spec, options: TargetOptions) -> Target:
    if isinstance(spec, str):
        with blaming(spec):
            return make_target(spec, options)
    from demur.targets.function import FunctionTarget

    return FunctionTarget(spec, options)


def judging_from(options: Options, at: Callable[[Spec], TargetOptions]) -> Judging:
    """The judges that the options name. `at` says how to reach each."""
    choice, extra = options.part(JudgeChoice), options.part(SecondJudge)

    def judging(spec: Spec, reached: TargetOptions) -> Judging:
        from demur.judges.function import python_judge

        with blaming(f"The judge {spec_name(spec)}"):
            judge = make_judge(spec, reached) if isinstance(spec, str) else python_judge(spec, reached)
        return Judging(spec_name(spec), judge, choice, reached)

    if extra.second_judge is None:
        return judging(choice.judge, at(choice.judge))
    first = judging(choice.judge, TargetOptions() if is_built_in(choice.judge) else at(choice.judge))
    second = judging(extra.second_judge, at(extra.second_judge))
    return replace(first, second=second, second_share=float(extra.second_share))


def writer_from(spec: Spec, options: TargetOptions, seed: int) -> Writer:
    return Writer(spec, spec_name(spec), target_from(spec, options), options.params, seed)


def slug(name: str) -> str:
    """A name made fit for a folder."""
    return re.sub(r"[^\w.+]+", "-", name).strip("-.")[-80:] or "run"


def default_folder(name: str, *specs: Spec | None) -> Path:
    """Under runs/. Functions get a new one each time, since all lambdas have one name."""
    path = Path("runs", slug(name))
    paths = chain([path], (Path(f"{path}-{number}") for number in count(2)))
    return next(free for free in paths if not (any(map(callable, specs)) and free.exists()))


def subfolders(parent: Path, names: Iterable[str]) -> list[Path]:
    """A folder under `parent` for each name, apart even where the file system ignores case."""
    taken: dict[str, Path] = {}
    for name in names:
        folder, copies = slug(name), 1
        while folder.casefold() in taken:
            copies += 1
            folder = f"{slug(name)}-{copies}"
        taken[folder.casefold()] = parent / folder
    return list(taken.values())
