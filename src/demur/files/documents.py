"""JSON, JSON Lines and YAML as plain values, within the limits and with numbers as they were typed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import msgspec

from demur.errors import InputError
from demur.files import limits
from demur.files.text import Source
from demur.records import valid_text

_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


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
    with source.open() as file:
        start = file.read(limits.LINE_CHARACTERS).strip()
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
            yield number, parse_json(line, source.path, number)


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


@dataclass
class _Open:
    """A YAML list or mapping whose end has not come yet."""

    is_mapping: bool
    anchor: str | None
    size_before: int
    line: int
    parts: list[Any]
    height: int = 0


def read_yaml(source: Source) -> list[Any]:
    """The file's documents, with every scalar as text."""
    import yaml

    text = source.text(limits.YAML_BYTES)
    try:
        return _build_yaml(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)), source)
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


def _build_yaml(events: Iterator[Any], source: Source) -> list[Any]:
    # Built from events, because the library's loaders recurse without limit, expand merges without limit,
    # and turn `no` into False and `007` into 7.
    import yaml

    stack = [_Open(False, None, 0, 1, [])]
    anchors: dict[str, tuple[Any, int, int]] = {}
    size = 0
    for event in events:
        value: Any
        before, height, line = size, 0, event.start_mark.line + 1
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(isinstance(event, yaml.MappingStartEvent), event.anchor, size, line, []))
            size += 16
            if len(stack) > limits.DEPTH + 1:
                raise limits.too_deep(source.path)
            continue
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("null", "Null", "NULL", "~")
            value, anchor = Null(event.value) if is_null else valid_text(event.value), event.anchor
            size += len(value) + 16
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(
                    f"{source.path}, line {line}: *{event.anchor} refers to nothing that is complete before "
                    "it. If it is text, put it in quotes."
                )
            (value, weight, height), anchor = anchors[event.anchor], None
            size += weight
        elif isinstance(event, yaml.CollectionEndEvent):
            node = stack.pop()
            value = _mapping(node, source) if node.is_mapping else node.parts
            before, height, anchor = node.size_before, node.height + 1, node.anchor
        else:
            continue
        if size > limits.YAML_EXPANDED:
            raise limits.too_large(source.path, limits.YAML_EXPANDED, "has aliases that expand to more than")
        if height > limits.DEPTH:
            raise limits.too_deep(source.path)
        if anchor:
            anchors[anchor] = value, size - before, height
        stack[-1].parts.append(value)
        stack[-1].height = max(stack[-1].height, height)
    return [document for document in stack[0].parts if document]


def _mapping(node: _Open, source: Source) -> dict[str, Any]:
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in zip(node.parts[::2], node.parts[1::2], strict=True):
        if not isinstance(key, str):
            raise InputError(f"{source.path}, line {node.line}: put quotes around text that starts with {{.")
        if key in own:
            raise InputError(
                f"{source.path}, line {node.line}: the entry has {key!r} twice. "
                "Is the dash before a new entry missing?"
            )
        bases = value if isinstance(value, list) else [value]
        if key == "<<" and all(isinstance(base, dict) for base in bases):
            for base in reversed(bases):
                merged.update(base)
        else:
            own[str(key)] = value
    return merged | own
