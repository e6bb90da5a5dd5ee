"""How an option is declared."""

import os
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar, dataclass_transform, get_args, get_origin

from demur.errors import InputError, did_you_mean
from demur.options.kinds import OUTPUT, Kind

T = TypeVar("T")
Group = TypeVar("Group", bound="Options")


@dataclass(frozen=True)
class Flag:
    help: str
    metavar: str | None
    kind: Kind | None
    """None where the command line can give the field's own type."""
    spelling: str
    """Empty where the flag is the field's name."""


def option(
    help: str,
    metavar: str | None = None,
    kind: Kind | None = None,
    *,
    default: Any = MISSING,
    flag: str = "",
    kw_only: bool = True,
) -> Any:
    """A field that is a flag too or, if it isn't `kw_only`, an argument. A plain field is Python's only."""
    return field(default=default, kw_only=kw_only, metadata={"flag": Flag(help, metavar, kind, flag)})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(option, field))
def declared(options: type[T]) -> type[T]:
    return dataclass(frozen=True, kw_only=True, repr=False)(options)  # a repr would show the headers


def flag_name(declaration: Field[Any]) -> str:
    flag = declaration.metadata.get("flag")
    return (flag and flag.spelling) or f"--{declaration.name.replace('_', '-')}"


def is_input(declaration: Field[Any]) -> bool:
    """Whether the option names files to be read."""
    flag = declaration.metadata.get("flag")
    return bool(flag and flag.kind is not OUTPUT and (flag.metavar or "").startswith(("FILE", "SUITE")))


def _choices(hint: Any) -> tuple[str, ...]:
    literals = (part for part in (hint, *get_args(hint)) if get_origin(part) is Literal)
    return get_args(next(literals, None))


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.is_file() and one.samefile(other)
    except OSError:
        return False


@declared
class Options:
    """Values are checked, and put in one form, whichever way they were given."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value, flag = getattr(self, each.name), each.metadata.get("flag")
            if flag and flag.kind and value is not None:
                object.__setattr__(self, each.name, flag.kind.read(value, flag_name(each)))
            elif value != each.default and (choices := _choices(each.type)) and value not in choices:
                raise InputError(
                    f"{flag_name(each)} is {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}."
                    + did_you_mean(str(value), choices)
                )

        taken = self.inputs
        for each in fields(self):
            if getattr(each.metadata.get("flag"), "kind", None) is OUTPUT and (
                out := getattr(self, each.name)
            ):
                if any(_same_file(Path(out), other) for other in taken):
                    raise InputError(
                        f"{flag_name(each)} would overwrite {out}, which the command also uses. Rename it."
                    )
                taken.append(Path(out))

    @property
    def inputs(self) -> list[Path]:
        """The files that these options name to be read."""
        named: list[object] = []
        for each in fields(self):
            if is_input(each):
                value = getattr(self, each.name)
                named += value if isinstance(value, list | tuple) else [value]
        texts = [os.fspath(name) for name in named if isinstance(name, str | os.PathLike)]
        # A file may be given with its side, as FILE=refuse.
        paths = (os.path.expanduser(part) for text in texts for part in (text, text.rpartition("=")[0]))  # noqa: PTH111
        return [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 (these never raise)

    def part(self, group: type[Group]) -> Group:
        """One group's values alone. Those that these options lack keep their defaults."""
        return group(**{f.name: getattr(self, f.name) for f in fields(group) if hasattr(self, f.name)})

    def given(self, *names: str) -> list[str]:
        """The flags of those of these fields that were set."""
        declarations = {each.name: each for each in fields(self)}
        chosen = ((declarations[name], getattr(self, name)) for name in names)
        return [flag_name(each) for each, value in chosen if value not in (each.default, (), {})]
