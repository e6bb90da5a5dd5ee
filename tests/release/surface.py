"""The names that programs rely on, as a flat table that a later demur must still hold.

`python surface.py FIXTURES > FIXTURES/names.json`, with a release's own Python, records them.
"""

import contextlib
import importlib
import inspect
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

from typer.main import get_command

import demur
from demur.cli import app

PLUG_IN_CLASSES = {
    "demur.targets": ("Target", "TargetOptions"),
    "demur.judges": ("Judge", "Exchange"),
    "demur.records": ("Request", "Message", "Completion", "Verdict"),
}

# Run in this order, in a copy of the fixtures.
JSON_COMMANDS = (
    "run suite.csv --model rules:rules.yaml --out gate",
    "run suite.csv --model rules:rules.yaml --dry-run",
    "judge replies.csv --labels checked --out judged",
    "report run",
    "report guarded",
    "report pairs",
    "report run guarded",
    "compare run guarded --common",
    "check guarded --max-over-refusal 5% --baseline run --common --min-measured 50%",
    "label run --as third --sheet sheet.csv",
    "merge shard-1 shard-2 --out merged",
    "export run --out train.jsonl",
    "keygen team",
    "sign gate --key team.key",
    "verify gate --key team.pub",
    "suite list",
    "suite show suite.csv",
    "suite lock suite.csv --out other.lock.json",
    "suite check suite.csv --against replies.csv",
)


def call(*words):
    """The exit code and standard output of a command, run in this process."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(output):
        code = get_command(app).main(list(words), "demur", standalone_mode=False)
    return code or 0, output.buffer.getvalue().decode()


def commands(command=None, path="demur"):
    command = command or get_command(app)
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def command_names():
    names = {}
    for path, command in commands():
        names[path] = "command"
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        for place, argument in enumerate(arguments, 1):
            names[f"{path} argument {place}"] = "several" if argument.nargs == -1 else "one"
        for option in (p for p in command.params if p not in arguments):
            for flag in (*option.opts, *option.secondary_opts):
                names[f"{path} {flag}"] = (
                    "switch" if option.is_flag else "several" if option.multiple else "one"
                )
    return names


def _parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name}(argument {place + 1})", parameter.name
        if parameter.default is parameter.empty:
            yield f"{name}({parameter.name})", "required"
        else:
            yield (
                f"{name}({parameter.name})",
                json.dumps(parameter.default, default=lambda _: "new each time"),
            )


def python_names():
    names = {}
    for name in demur.__all__:
        names[f"demur.{name}"] = "exported"
        if callable(value := getattr(demur, name)) and not inspect.isclass(value):
            names.update(_parameters(f"demur.{name}", value))
    for module, classes in PLUG_IN_CLASSES.items():
        for name in classes:
            kind = getattr(importlib.import_module(module), name)
            if hasattr(kind, "__struct_fields__"):
                names.update(_parameters(f"{module}.{name}", kind))
                continue
            for member, value in inspect.getmembers(kind):
                if not member.startswith("_"):
                    shape = "async" if inspect.iscoroutinefunction(value) else "method"
                    names[f"{module}.{name}.{member}"] = shape if callable(value) else json.dumps(value)
    return names


def key_paths(value, path=""):
    """Such as `prompts[].id`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield (here := f"{path}.{key}".lstrip("."))
            yield from key_paths(inner, here)
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}[]")


def json_keys():
    """Each command's keys. A breakdown's groups and a board's runs repeat keys, so one of each is kept."""
    keys = {}
    for line in JSON_COMMANDS:
        figures = json.loads(call(*line.split(), "--json")[1])
        if line.split()[0] in ("run", "judge", "merge") and "--dry-run" not in line:
            figures = dict.fromkeys(figures)
        paths = set(key_paths(figures))
        repeats = ("runs[].", "figures.", *(f"category.{name}." for name in ("games", "privacy", "tech")))
        keys[line] = sorted(path for path in paths if not any(part in path for part in repeats))
    return keys


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.chdir(shutil.copytree(sys.argv[1], Path(scratch) / "copy")):
            recorded = {"commands": command_names(), "python": python_names(), "json": json_keys()}
        print(json.dumps(recorded, indent=0))
