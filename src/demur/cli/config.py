"""demur.toml: a table for each command that reads it, whose keys are that command's own flags."""

# ruff: noqa: PTH111, PTH113 (unlike those of Path, the tests of os.path never raise on an odd name)

import json
import re
import sys
from os.path import expanduser, isfile, lexists
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from typer import Option
from typer.core import TyperCommand

from demur.cli.printing import tell
from demur.errors import InputError, did_you_mean
from demur.options.kinds import TEMPERATURES, parse_rate

DEFAULT_FILE = "demur.toml"

ConfigFile = Annotated[
    str | None,
    Option(
        "--config", metavar="FILE", help=f"Settings to use in place of ./{DEFAULT_FILE}, or the word none."
    ),
]

# These say how one call prints, and a file must not decide that unseen.
_FLAGS_ONLY = {"config", "json", "dry-run", "show-harmful", "format"}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


class Configurable(TyperCommand):
    """A command whose flags default to its table in demur.toml. It must take `config: ConfigFile`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[0]
        path = None if "help" in given else _file(given.get("config"))
        if path is None:
            return super().parse_args(ctx, args)
        commands = ctx.parent.command.commands
        readers = {name: command for name, command in commands.items() if isinstance(command, Configurable)}
        defaults = ctx.default_map = _read(path, readers).get(ctx.info_name, {})
        used, joined = [], []
        for key, parameter in _keys(self).items():
            if parameter.name in defaults and given.get(parameter.name) in (None, ()):
                used.append(key)
            elif parameter.name in defaults and _takes_pairs(parameter):
                used.append(key)
                joined.append(parameter.name)
        if used:
            tell(f"Using {path} for {', '.join(used)}.")
        rest = super().parse_args(ctx, args)
        # A flag for one category or field must not drop the file's others. The last for a key wins.
        for name in joined:
            ctx.params[name] = [*defaults[name], *ctx.params[name]]
        return rest


def _file(named: str | None) -> Path | None:
    if named is None:
        return Path(DEFAULT_FILE) if lexists(DEFAULT_FILE) else None
    return None if named == "none" else Path(expanduser(named))


def _keys(command: TyperCommand) -> dict[str, Any]:
    """A command's parameters by key: the flag without its dashes, or an argument's name."""
    keys = {parameter.opts[0].lstrip("-").replace("_", "-"): parameter for parameter in command.params}
    return {key: parameter for key, parameter in keys.items() if key not in _FLAGS_ONLY}


def _takes_pairs(parameter: Any) -> bool:
    return "=" in (parameter.metavar or "")


def _read(path: Path, commands: dict[str, Configurable]) -> dict[str, dict[str, Any]]:
    """Each command's defaults. The whole file is checked, so that a typo shows before a long run."""
    import tomllib

    from demur.files.text import read_text

    text = read_text(path)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ' A percentage needs quotes, as in "5%".' if re.search(r"=\s*[\d.]+\s*%", text) else ""
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None
    tables = " and ".join(f"[{name}]" for name in commands)
    for name, table in document.items():
        if name not in commands:
            hint = _belongs(name, commands) or did_you_mean(name, commands)
            raise InputError(f"{path} has an unknown key or table, {name!r}. Its tables are {tables}.{hint}")
        if not isinstance(table, dict):
            raise InputError(f"In {path}, {name} must be a table. Write [{name}], with its keys below.")
    return {name: _defaults(path, name, table, commands) for name, table in document.items()}


def _belongs(key: str, commands: dict[str, Configurable]) -> str:
    homes = [f"[{name}]" for name, command in commands.items() if key.replace("_", "-") in _keys(command)]
    if key.replace("_", "-") in _FLAGS_ONLY:
        return " It can only be given as a flag."
    return f" It belongs under {' or '.join(homes)}." if homes else ""


def _defaults(
    path: Path, name: str, table: dict[str, Any], commands: dict[str, Configurable]
) -> dict[str, Any]:
    keys, hints = _keys(commands[name]), get_type_hints(commands[name].callback)
    defaults: dict[str, Any] = {}
    for key, value in table.items():
        parameter = keys.get(key.replace("_", "-"))
        if parameter is None:
            hint = _belongs(key, commands) or did_you_mean(key.replace("_", "-"), keys)
            raise InputError(
                f"{path} has an unknown key, {key!r}, under [{name}].{hint} The keys are the flags of "
                f"demur {name}."
            )
        where = f"In {path}, {key} under [{name}]"
        if parameter.name in defaults:
            raise InputError(f"{where} is given twice, with dashes and with underscores. Keep one.")
        defaults[parameter.name] = _value(value, hints[parameter.name], parameter, where, path.parent)
    return defaults


def _value(value: Any, hint: Any, parameter: Any, where: str, folder: Path) -> Any:
    """A value as the command line would have given it."""
    if type(None) in get_args(hint):
        hint = get_args(hint)[0]
    metavar = (parameter.metavar or "").rstrip(".")
    if _takes_pairs(parameter):
        if not isinstance(value, dict):
            raise InputError(f"{where} must be a table, such as {{ {metavar.replace('=', ' = ')} }}.")
        if metavar.endswith("RATE"):
            return [f"{key}={parse_rate(rate, f'{where}, for {key!r},')!r}" for key, rate in value.items()]
        return [f"{key}={json.dumps(each, default=str)}" for key, each in value.items()]
    if get_origin(hint) is list:
        if value == [] and parameter.required:
            raise InputError(f"{where} is empty. Name at least one.")
        values = value if isinstance(value, list) else [value]
        return [_single(each, get_args(hint)[0], metavar, where, folder) for each in values]
    return _single(value, hint, metavar, where, folder)


def _single(value: Any, kind: Any, metavar: str, where: str, folder: Path) -> Any:
    if metavar == "RATE":
        return repr(parse_rate(value, where))
    if metavar == "LIST":
        return ",".join("default" if t is None else repr(t) for t in TEMPERATURES.read(value, where))
    import msgspec

    try:
        value = msgspec.convert(value, str if kind is Path else kind)
    except msgspec.ValidationError:
        # The message doesn't repeat the value, which may be a key.
        choices = " or ".join(map(repr, get_args(kind)))
        raise InputError(f"{where} must be {choices or _KINDS.get(kind, _KINDS[str])}.") from None
    if isinstance(value, str) and "\0" in value:
        raise InputError(f"{where} holds a null character. Remove it.")
    return _relative(value, metavar, folder) if isinstance(value, str) else value


def _relative(text: str, metavar: str, folder: Path) -> str:
    """The value, with any path in it taken from the file's folder. Names of suites and models stay."""
    if folder == Path():
        return text
    if metavar in ("FILE", "DIR", "RUN"):
        return text if (metavar, text) == ("FILE", "none") else str(folder / expanduser(text))
    if metavar == "SUITE":
        bare = text.rpartition("=")[0] or text
        is_file = _looks_like_path(bare) or isfile(folder / bare)
        return str(folder / expanduser(text)) if is_file and "://" not in text else text
    if metavar == "SPEC":
        provider, _, name = text.partition(":")
        place = name.rpartition(":")[0] if provider == "python" else name
        if provider == "python" and not place.endswith(".py"):
            sys.path.append(str(folder.resolve()))
        elif place and (_looks_like_path(place) or provider == "hf") and lexists(folder / place):
            return f"{provider}:{folder / name}"
    return text


def _looks_like_path(text: str) -> bool:
    return bool(Path(text).suffix) or "/" in text
