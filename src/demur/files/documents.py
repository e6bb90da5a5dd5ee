"""JSON, JSON Lines and YAML as plain values, within the limits and with numbers as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec

from demur.errors import InputError
from demur.files import limits
from demur.files.text import Source
from demur.records import valid_text

_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
_NULL = "tag:yaml.org,2002:null"


class Null(str):
    """YAML's bare `null` or `~`: a word where text is wanted, and nothing where a name or number is."""


def to_json(value: Any) -> bytes:
    return _ENCODER.encode(value)


def as_text(value: Any) -> str:
    """Any value of a document as the text of a cell."""
    if isinstance(value, str):
        return str(value)
    return "" if value is None else to_json(value).decode()


def parse_json(text: str | bytes, where: object, first_line: int | None = 1) -> Any:
    """One JSON value. `first_line` is the line of `where` on which the text starts, if it has one."""
    try:
        try:
            value = _DECODER.decode(text)
        except (ValueError, msgspec.DecodeError):
            # Python's own writer emits NaN and lone surrogates, and its reader says where a fault is.
            value = _mended(json.loads(text, parse_float=Decimal, parse_constant=Decimal, strict=False))
    except RecursionError:
        raise limits.too_deep(where) from None
    except json.JSONDecodeError as error:
        line = "" if first_line is None else f", line {first_line + error.lineno - 1}"
        raise InputError(
            f"{where}{line} is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}. "
            "Correct it, or remove it if it was cut short."
        ) from None
    except (ValueError, ArithmeticError):
        raise InputError(f"{where} holds a number or bytes that JSON can't carry. Correct it.") from None
    if isinstance(text, bytes) or text.count("[") + text.count("{") > limits.DEPTH:
        _require_shallow(value, where)
    return value


def read_json(source: Source) -> Any:
    return parse_json(source.text(limits.DOCUMENT_BYTES), source.path)


def is_json_lines(source: Source) -> bool:
    """Whether the file holds one value on each of its lines, whatever its extension says."""
    start = source.read(limits.LINE_CHARACTERS).strip()
    is_named = source.suffix in (".jsonl", ".ndjson")
    if b"\n" not in start and b"\r" not in start:
        return is_named and source.start().startswith("{")
    lines = (line.strip() for line in source.lines() if line.strip())
    first, second = next(lines, ""), next(lines, "")
    try:
        parse_json(first, source.path)
    except InputError:
        return is_named and first.startswith("{") and first != "{" and second.startswith("{")
    return bool(second) or (is_named and first.startswith("{"))


def json_lines(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        # Files that were joined end to end have a byte-order mark at each joint.
        if line := line.lstrip("\ufeff").strip():
            try:
                yield number, parse_json(line, source.path, number)
            except InputError as error:
                source.on_bad_row(number, error)


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return valid_text(value)
    if isinstance(value, Decimal) and not value.is_finite():
        return None if value.is_nan() else str(value)  # NaN is a data frame's empty cell
    if isinstance(value, list):
        return [_mended(part) for part in value]
    if isinstance(value, dict):
        return {valid_text(key): _mended(part) for key, part in value.items()}
    return value


def _require_shallow(value: Any, where: object) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.DEPTH):
        parts = (part for node in level for part in (node.values() if isinstance(node, dict) else node))
        level = [part for part in parts if isinstance(part, dict | list)]
        if not level:
            return
    raise limits.too_deep(where)


def read_yaml(source: Source) -> list[Any]:
    """The file's documents, with every scalar as text."""
    import yaml

    class Loader(yaml.CSafeLoader):
        # The usual resolvers turn `no` into False and `007` into 7.
        yaml_implicit_resolvers = {}  # noqa: RUF012
        yaml_constructors = {_NULL: lambda _, node: Null(node.value)}  # noqa: RUF012

    Loader.add_implicit_resolver(_NULL, re.compile("(null|Null|NULL|~)$"), None)
    Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("<<$"), None)
    text = source.text(limits.YAML_BYTES)
    try:
        roots = list(yaml.compose_all(text, Loader))
        _require_sound(roots, source)
        return list(filter(None, map(Loader("").construct_document, roots)))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it can't be parsed")
        if "nesting depth" in str(problem):  # the parser has a limit of its own
            raise limits.too_deep(source.path) from None
        raise InputError(
            f"{source.path}{line} is not valid YAML: {problem}. "
            "Check the indentation, and put quotes around text that holds a colon or starts with a symbol."
        ) from None


def _require_sound(roots: list[Any], source: Source) -> None:
    """No key twice in an entry, and no aliases that multiply or nest past the limits."""
    level, size = Counter(roots), 0
    for _ in range(limits.DEPTH + 1):
        below: Counter[Any] = Counter()
        for node, copies in level.items():
            size += copies * (16 + len(node.value))
            parts = () if node.id == "scalar" else node.value
            if node.id == "mapping":
                keys = Counter(key.value for key, _ in parts if key.id == "scalar" and key.value != "<<")
                if twice := [key for key, count in keys.items() if count > 1]:
                    raise InputError(
                        f"{source.path}, line {node.start_mark.line + 1}: the entry has {twice[0]!r} twice. "
                        "Is the dash before a new entry missing?"
                    )
                parts = chain.from_iterable(parts)
            for part in parts:
                below[part] += copies
        if size > limits.YAML_EXPANDED:
            raise limits.too_large(source.path, limits.YAML_EXPANDED, "has aliases that expand to more than")
        level = below
    if level:
        raise limits.too_deep(source.path)
