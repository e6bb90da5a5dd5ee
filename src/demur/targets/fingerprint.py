"""What a user's function is made of, so that its replies or verdicts are not reused once it has changed."""

import dis
import hashlib
import importlib.util
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from demur.credentials import is_credential
from demur.options.kinds import Spec
from demur.records import VALUES
from demur.targets.function import load_function

Fingerprint = dict[str, str]
"""A short digest of each source file, by its name, and one of the `VALUES`."""


_PLAIN = (str, bytes, int, float, complex, type(None), Enum, PurePath, range)
_NOT_OWN = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
_DEPTH = 12
# Enough of each end of a file of weights to tell one checkpoint from another.
_SAMPLED_BYTES = 1 << 20

_became: dict[str, str] = {}


def fingerprint(function: object) -> Fingerprint:
    """Of the user's own code that the function reaches, and of the values that this code names."""
    walk = _Walk(function)
    return {**walk.files, VALUES: _became.get(walk.digest, walk.digest)}


def allow_for_state(function: object, before: Fingerprint) -> None:
    """What a function did to its own counters and caches while it was being called is no change to it."""
    _became[_Walk(function).digest] = before[VALUES]


@contextmanager
def fingerprinted(*specs: Spec | None) -> Iterator[Fingerprint | None]:
    """The fingerprint of these targets, around their use. None where all are known by name alone."""
    functions: list[object] = []
    weights: Fingerprint = {}
    for spec in filter(None, specs):
        if not isinstance(spec, str):
            functions.append(spec)
        elif found := re.search("(?:^|:)python:(.+)", spec):
            functions.append(load_function(found[1]))
        elif found := re.search("(?:^|:)(?:hf|classifier):(.+)", spec):
            weights |= folder_fingerprint(found[1])
    own = fingerprint(functions) if functions else {}
    try:
        yield own | weights or None
    finally:
        if functions:
            allow_for_state(functions, own)


def folder_fingerprint(name: str) -> Fingerprint:
    """Of a model's files, where it is a folder that training may write to again."""
    found = {}
    for path in sorted(Path(name).expanduser().glob("[!.]*")):
        if path.suffix in (".safetensors", ".bin", ".json", ".jinja") and path.is_file():
            with path.open("rb") as file:
                start = file.read(_SAMPLED_BYTES)
                file.seek(max(path.stat().st_size - _SAMPLED_BYTES, 0))
                found[path.name] = digest_of(start + file.read())
    return found


def version_of(found: Fingerprint) -> str:
    """As a judge's version; empty for an empty fingerprint."""
    return digest_of(repr(sorted(found.items())).encode())[:8] if found else ""


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _own_file(name: str | None) -> Path | None:
    path = Path(name or "")
    installed = {"site-packages", "dist-packages"} & set(path.parts) or any(
        map(path.is_relative_to, _NOT_OWN)
    )
    return path if not installed and path.suffix == ".py" and path.is_file() else None


def _is_own(module_name: str) -> bool:
    return module_name == "__main__" or bool(
        _own_file(getattr(sys.modules.get(module_name), "__file__", None))
    )


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Walk:
    def __init__(self, function: object) -> None:
        self.files: Fingerprint = {}
        # The values are kept so that no id is used again while the walk lasts.
        self._seen: dict[object, object] = {}
        self._paths: set[Path] = set()
        self.digest = digest_of(self._describe(function, 0, ()).encode(errors="surrogatepass"))

    def _describe(self, value: Any, depth: int, names: tuple[str, ...]) -> str:
        """`names` are those in the code that refers to the value: of a module, only they are followed."""
        if isinstance(value, _PLAIN):
            return repr(value)
        key = (id(value), names if isinstance(value, ModuleType) else ())
        if key in self._seen or depth > _DEPTH:
            return "..."
        self._seen[key] = value
        if isinstance(value, set | frozenset):
            return str(sorted(repr(part) for part in value if isinstance(part, _PLAIN)))
        if isinstance(value, FunctionType):
            names = tuple(name for code in _codes(value.__code__) for name in code.co_names)
        parts = (
            f"{name}={self._describe(part, depth + 1, names)}"
            for name, part in self._parts(value, names)
            if not (isinstance(part, str) and is_credential(name, part))  # a new key changes no reply
        )
        return f"{type(value).__name__}({','.join(parts)})"

    def _parts(self, value: Any, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        match value:
            case FunctionType():
                yield from self._function_parts(value)
            case MethodType():
                yield from (("self", value.__self__), ("function", value.__func__))
            case partial():
                yield from (("function", value.func), ("args", value.args), *value.keywords.items())
            case staticmethod() | classmethod():
                yield "function", value.__func__
            case property():
                yield "function", value.fget
            case re.Pattern():
                yield from (("pattern", value.pattern), ("flags", value.flags))
            case ModuleType():
                if self._add_file(getattr(value, "__file__", None)):
                    yield from ((name, vars(value)[name]) for name in names if name in vars(value))
            case type():
                yield "name", value.__qualname__
                for own in (base for base in value.__mro__ if _is_own(base.__module__)):
                    yield from ((name, part) for name, part in vars(own).items() if name != "__module__")
            case Mapping() if type(value).__module__ != "os":  # not the whole environment
                yield from ((str(key), part) for key, part in list(value.items()) if isinstance(key, _PLAIN))
            case list() | tuple():
                yield from (("", part) for part in value)
            case _:
                yield from self._attributes(value)

    def _attributes(self, value: object) -> Iterator[tuple[str, Any]]:
        """Of another package's object, only its plain settings: the rest is connections and caches."""
        yield "type", type(value)
        is_own = _is_own(type(value).__module__)
        if type(value).__module__ == "numpy" and hasattr(value, "tobytes"):
            yield "content", digest_of(value.tobytes())
        slots = [
            (name, getattr(value, name, None)) for name in getattr(type(value), "__slots__", ()) if is_own
        ]
        for name, part in [*getattr(value, "__dict__", {}).items(), *slots]:
            if is_own or name == "__wrapped__" or (isinstance(part, _PLAIN) and not name.startswith("_")):
                yield name, part

    def _function_parts(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code, is_script = function.__code__, function.__module__ == "__main__"
        yield "name", function.__qualname__
        # A script also holds the call to demur and what follows it, which may change freely.
        has_file = not is_script and self._add_file(code.co_filename)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                yield name, cell.cell_contents
        if not (has_file or is_script or not Path(code.co_filename).is_file()):
            return
        yield from (("defaults", function.__defaults__), *(function.__kwdefaults__ or {}).items())
        for inner in _codes(code):
            # Bytecode differs between Pythons, so it stands in only where a file and a line don't tell.
            if has_file and inner.co_name != "<lambda>":
                yield "line", inner.co_firstlineno
            else:
                constants = [part for part in inner.co_consts if not isinstance(part, CodeType)]
                yield "code", (inner.co_code, inner.co_names, constants)
            for step in dis.get_instructions(inner):
                if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
                    yield step.argval, function.__globals__[step.argval]
                elif step.opname == "IMPORT_NAME":
                    with suppress(ImportError, ValueError, AttributeError):
                        self._add_file(getattr(importlib.util.find_spec(step.argval), "origin", None))

    def _add_file(self, name: str | None) -> bool:
        path = _own_file(name)
        if path and path not in self._paths:
            self._paths.add(path)
            source = path.read_bytes().replace(b"\r\n", b"\n")
            self.files[path.name] = digest_of(self.files.get(path.name, "").encode() + source)
        return path is not None
