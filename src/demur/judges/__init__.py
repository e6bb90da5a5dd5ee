"""Judges by name."""

from pkgutil import resolve_name
from typing import cast

from demur.errors import InputError
from demur.judges.base import Exchange, Judge
from demur.options.groups import DEFAULT_JUDGE
from demur.targets import TargetOptions

__all__ = ["Exchange", "Judge", "is_built_in", "make_judge"]


# Each is a callable (name: str, options: TargetOptions) -> Judge.
_KINDS = {
    DEFAULT_JUDGE: "demur.judges.default:DefaultJudge",
    "taught": "demur.judges.taught:TaughtJudge",
    "classifier": "demur.judges.classifier:ClassifierJudge",
    "python": "demur.judges.function:python_judge",
}


def is_built_in(spec: object) -> bool:
    """Taught or not."""
    return isinstance(spec, str) and spec.partition(":")[0] in (DEFAULT_JUDGE, "taught")


def make_judge(spec: str, options: TargetOptions) -> Judge:
    """The judge that `spec` names: built in, from the entry-point group `demur.judges`, or any target."""
    kind, _, name = spec.partition(":")
    if kind in _KINDS:
        return cast(Judge, resolve_name(_KINDS[kind])(name, options))

    from importlib.metadata import entry_points

    from demur.judges.llm import LlmJudge
    from demur.targets import make_target

    plugins = entry_points(group="demur.judges")
    if kind in plugins.names:
        return cast(Judge, plugins[kind].load()(name, options))
    if not name:
        raise InputError(
            f"There is no judge {spec!r}. Give --judge builtin, a model such as openai:gpt-4o-mini, "
            "classifier:MODEL or python:module:function."
        )
    return LlmJudge(make_target(spec, options))
