"""Giving typer the flags that `demur.options` declares."""

import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from demur.cli.streams import reserve_for_json
from demur.options.fields import Options, flag_name

Command = Callable[..., None]

RunFolder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Json = Annotated[
    bool, Option("--json", callback=reserve_for_json, help="Print only JSON on standard output.")
]


def takes(options: type[Options]) -> Callable[[Command], Command]:
    """Puts the options' flags in place of a command's `**flags`. The command's own parameters prevail."""

    def decorate(command: Command) -> Command:
        own = {
            name: parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            if parameter.kind != parameter.VAR_KEYWORD
        }
        shared = {name: (path, each) for name, path, each in _flags(options) if name not in own}

        @functools.wraps(command)
        def call(**values: Any) -> None:
            for name, (path, _) in shared.items():
                if (value := values.pop(name)) not in (None, []):
                    (values.setdefault(path[0], {}) if path[1:] else values)[path[-1]] = value
            command(**values)

        parameters = [*(_parameter(name, each) for name, (_, each) in shared.items()), *own.values()]
        # --help starts with what is required, and ends with the command's own ways of printing.
        parameters.sort(key=lambda parameter: parameter.default is not parameter.empty)
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate


def _names(options: type[Options]) -> list[str]:
    """A class's own fields, then its groups' in the order that it lists them."""
    return list(dict.fromkeys(name for group in options.__mro__ for name in inspect.get_annotations(group)))


def _flags(options: type[Options]) -> Iterator[tuple[str, tuple[str, ...], Field[Any]]]:
    """Each flag's name as a parameter, the keys under which its value goes, and its field."""
    order = _names(options)
    for each in sorted(fields(options), key=lambda each: order.index(each.name)):
        if inner := each.metadata.get("flags"):
            yield from ((f"{each.name}_{name}", (each.name, name), flag) for name, _, flag in _flags(inner))
        elif flag := each.metadata.get("flag"):
            yield (flag.spelling if flag.spelling.isidentifier() else each.name), (each.name,), each


def _parameter(name: str, each: Field[Any]) -> inspect.Parameter:
    flag, default = each.metadata["flag"], each.default
    typed: Any = flag.kind.typed if flag.kind else each.type
    if default is MISSING:
        default = inspect.Parameter.empty
    elif flag.kind:
        typed, default = typed | None, flag.kind.show(default)
    if each.kw_only or flag.spelling.startswith("--"):
        how = Option(flag_name(each), metavar=flag.metavar, help=flag.help)
    else:
        how = Argument(metavar=flag.metavar, help=flag.help)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[typed, how]
    )
