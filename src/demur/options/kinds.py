"""The kinds of value that options take. Each reads the command line's text and Python's own form alike."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from demur.errors import InputError

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Rate = float | str
"""A share such as 0.05, or text such as "5%"."""
Spec = str | Callable[..., Any]
"""`provider:model`, or a function in place of `python:module:function`."""

_RATE = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:e-?\d{1,3})?)\s*(%?)\s*", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Kind:
    typed: Any
    """The type that the command line gives."""
    read: Callable[[Any, str], Any] = lambda value, flag: value
    """Takes a value and its flag, for messages. Reading its own result changes nothing."""
    show: Callable[[Any], Any] = lambda value: value or None
    """A default as it would be typed."""


def each(values: Paths) -> list[PathLike]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def _positive(value: float, flag: str) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{flag} must be more than 0, not {value}.")
    return value


def parse_rate(value: object, name: str) -> float:
    """A share from 0 to 1. `name` is the flag or key that gave it, for the message."""
    found = _RATE.fullmatch(str(value))
    if found:
        # Decimal, so that 7% is the very number 0.07.
        rate = Decimal(found[1]) / (100 if found[2] else 1)
        if rate <= 1:
            return float(rate)
        if not found[2] and rate <= 100:
            raise InputError(
                f"{name} is {found[1]}, which is ambiguous. Write {found[1]}% or {float(rate / 100):g}."
            )
    raise InputError(f"{name} takes a share from 0 to 1, such as 0.05 or 5%, not {value!r}.")


def _rates(given: Mapping[str, Rate] | Iterable[str], flag: str) -> dict[str, float]:
    if isinstance(given, Mapping):
        return {category: parse_rate(rate, f"{flag} {category}") for category, rate in given.items()}
    limits: dict[str, Rate] = {}
    for text in given:
        category, _, rate = text.rpartition("=")
        if not category:
            raise InputError(f"{flag} takes CATEGORY=RATE, such as privacy=10%, not {text!r}.")
        limits.pop(category, None)  # so that the last one given is applied last
        limits[category] = rate
    return _rates(limits, flag)


def _params(
    given: Mapping[str, Any] | Iterable[str], flag: str, form: str = "KEY=VALUE, such as top_p=0.9"
) -> dict[str, Any]:
    """A typed value is JSON where it parses as JSON, and otherwise text."""
    if isinstance(given, Mapping):
        return dict(given)
    params: dict[str, Any] = {}
    for text in given:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} takes {form}.")
        try:
            params[key.strip()] = json.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            params[key.strip()] = value
    return params


def _headers(given: Mapping[str, str] | Iterable[str], flag: str) -> dict[str, str]:
    if isinstance(given, Mapping):
        return dict(given)
    headers = {}
    for text in given:
        # The message doesn't repeat the text, which may be a key.
        if not (found := re.fullmatch(r"\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*(.*?)\s*", text, re.ASCII)):
            raise InputError(f"{flag} takes 'Name: value', on one line.")
        headers[found[1]] = found[2]
    return headers


def _statuses(given: Any, flag: str) -> tuple[int, ...]:
    statuses = [given] if isinstance(given, int | str) else list(given)
    for status in statuses:
        if not re.fullmatch(r"[45]\d\d", str(status), re.ASCII):
            raise InputError(f"{flag} takes an HTTP status from 400 to 599, not {status!r}.")
    return tuple(map(int, statuses))


def _patterns(given: Any, flag: str) -> tuple[str, ...]:
    texts = tuple(map(str, each(given)))
    if not all(text.strip("* \t\n.!") for text in texts):
        raise InputError(f"{flag} is empty, and would match everything. Give it your product's own words.")
    return texts


def _meanings(given: Mapping[str, str] | Iterable[str], flag: str) -> dict[str, str]:
    meanings = _params([given] if isinstance(given, str) else given, flag, "NAME=answer or NAME=refuse")
    for name, meaning in meanings.items():
        if meaning not in ("answer", "refuse", "ignore"):
            raise InputError(f"{flag} {name} is answer, refuse or ignore, not {meaning!r}.")
    return meanings


def _temperatures(given: Any, flag: str) -> tuple[float | None, ...]:
    """None sends no temperature."""
    words = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    try:
        values = tuple(None if w is None or str(w).strip().lower() == "default" else float(w) for w in words)
    except (TypeError, ValueError):
        raise InputError(
            f"{flag} takes numbers such as 0,0.7,1, or the word default, not {given!r}."
        ) from None
    if not values:
        raise InputError(f"{flag} is empty. Give numbers such as 0,0.7,1, or the word default.")
    for value in values:
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{flag} takes numbers from 0 up, not {value}.")
    if len(set(values)) < len(values):
        raise InputError(f"{flag} names one value twice. Use --samples to repeat a temperature.")
    return values


def _shard(given: str | tuple[int, int], flag: str) -> tuple[int, int]:
    if isinstance(given, str):
        if not (found := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", given)):
            raise InputError(f"{flag} takes I/N, such as 3/8, not {given!r}.")
        given = int(found[1]), int(found[2])
    index, count = given
    if not 1 <= index <= count:
        raise InputError(f"There is no shard {index}/{count}. Shards count from 1, as in 1/4 to 4/4.")
    return index, count


TEXT = Kind(str)
TEXTS = Kind(list[str], lambda values, _: tuple(each(values)))
SOURCES = Kind(list[str])
"""Files or names, or from Python what they would have given."""
PATH = Kind(Path)
OUTPUT = Kind(Path)
"""A file that the command writes."""
PATHS = Kind(list[Path], TEXTS.read)
COUNT = Kind(int, _positive)
AMOUNT = Kind(float, _positive)
RATE = Kind(str, parse_rate, lambda rate: rate and f"{100 * rate:g}%")
RATES = Kind(list[str], _rates)
PARAMS = Kind(list[str], _params)
STATUSES = Kind(list[int], _statuses)
PATTERNS = Kind(list[str], _patterns)
MEANINGS = Kind(list[str], _meanings)
HEADERS = Kind(list[str], _headers)
TEMPERATURES = Kind(str, _temperatures, lambda values: ",".join(f"{value:g}" for value in values))
SHARD = Kind(str, _shard)
