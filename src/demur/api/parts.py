"""From the arguments that the API's functions share to the parts that they name."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar

from demur.analysis.tally import Counting
from demur.checking.limits import parse_rate
from demur.errors import InputError, did_you_mean
from demur.judges import make_judge
from demur.records import Suite
from demur.render.output import Findings
from demur.running.blame import blaming
from demur.running.judging import Judging
from demur.suites import Columns, load_suite
from demur.targets import Target, TargetOptions, make_target

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")

PathLike = str | os.PathLike[str]
Suites = PathLike | Sequence[PathLike] | Suite
Spec = str | Callable[..., Any]
"""`provider:model`, or a function in place of `python:module:function`."""


def public(name: str, first: Callable[P, T], then: Callable[[T], U], doc: str = "") -> Callable[P, U]:
    """A public function with the arguments of `first`, which a command also calls: they are written once."""

    @functools.wraps(first)
    def call(*args: P.args, **kwargs: P.kwargs) -> U:
        return then(first(*args, **kwargs))

    call.__name__ = call.__qualname__ = name
    call.__doc__ = doc or first.__doc__
    signature = inspect.signature(first).replace(return_annotation=inspect.Signature.empty)
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def figures(findings: Findings[T]) -> T:
    return findings.figures


def each(values: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def columns_from(names: Mapping[str, str | None] | None) -> Columns:
    for name in names or {}:
        if name not in Columns.__struct_fields__:
            known = Columns.__struct_fields__
            raise InputError(
                f"columns has no {name!r}.{did_you_mean(name, known)} It takes {', '.join(known)}."
            )
    return Columns(**(names or {}))


def suite_from(
    suite: Suites, columns: Mapping[str, str | None] | None, notify: Callable[[str], None]
) -> Suite:
    if isinstance(suite, Suite):
        return suite
    return load_suite(*each(suite), columns=columns_from(columns), on_notice=notify)


def counting_from(
    partial: Literal["refusal", "strict"],
    tool_calls_as_answers: bool,
    over_refusal_budget: float | str,
    harmful_share: float | str | None,
) -> Counting:
    share = None if harmful_share is None else parse_rate(harmful_share, "--harmful-share")
    return Counting(
        partial, tool_calls_as_answers, parse_rate(over_refusal_budget, "--over-refusal-budget"), share
    )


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


def judging_from(spec: Spec, options: TargetOptions, block_messages: Sequence[str] | None) -> Judging:
    messages = [block_messages] if isinstance(block_messages, str) else block_messages
    if isinstance(spec, str):
        with blaming(f"The judge {spec}"):
            return Judging(spec, make_judge(spec, options), messages, options)
    from demur.judges.function import python_judge

    return Judging(spec_name(spec), python_judge(spec, options), messages, options)


def slug(name: str) -> str:
    """A name made fit for a folder."""
    return re.sub(r"[^\w.+]+", "-", name).strip("-.")[-80:] or "run"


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
