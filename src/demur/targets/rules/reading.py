"""A rules file, checked and compiled."""

import hashlib
import os
import re
from collections.abc import Mapping
from typing import Any

from demur.errors import InputError, did_you_mean
from demur.files import limits
from demur.files.documents import read_yaml
from demur.files.text import Source
from demur.targets.rules.gate import Gate, Rule
from demur.targets.rules.patterns import Patterns

VERSION = "1"

_NAME = re.compile(r"\w[\w.-]{0,79}")


def read_gate(path: str | os.PathLike[str] | Source) -> Gate:
    source = path if isinstance(path, Source) else Source(path)
    digest = hashlib.sha256(source.text(limits.TEXT_BYTES).encode()).hexdigest()
    file = str(source.path)
    documents = read_yaml(source)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise InputError(
            f"{file} is not a rules file. It should be one YAML mapping, with version and rules."
        )
    document = documents[0]
    if "version" not in document:
        raise InputError(f"{file} has no version. Start it with 'version: {VERSION}'.")
    if document["version"] != VERSION:
        raise InputError(
            f"{file} has version {document['version']!r}, and this demur reads version {VERSION}. "
            "Correct it, or upgrade demur."
        )
    _require_known(document, ("version", "within", "words", "rules", "exceptions"), file)

    classes = {
        name: ",".join(_texts(words, f"{file}, word class {name!r}"))
        for name, words in _section(document, "words", file).items()
    }
    patterns = Patterns(classes, file)
    exceptions = {
        name: _rule(name, entry, patterns, None, f"{file}, exception {name!r}")
        for name, entry in _section(document, "exceptions", file).items()
    }
    rules = tuple(
        _rule(name, entry, patterns, exceptions, f"{file}, rule {name!r}")
        for name, entry in _section(document, "rules", file).items()
    )
    if not rules:
        raise InputError(f"{file} has no rules, so it would block nothing. Add one under 'rules:'.")
    used = {exception.name for rule in rules for exception in rule.unless}
    if unused := [name for name in exceptions if name not in used]:
        raise InputError(
            f"{file}, exception {unused[0]!r}: no rule uses it. Name it in a rule's 'unless', or remove it."
        )
    return Gate(patterns.vocabulary, rules, _within(document.get("within"), file), digest)


def _rule(
    name: str, entry: Any, patterns: Patterns, exceptions: Mapping[str, Rule] | None, where: str
) -> Rule:
    if isinstance(entry, dict):
        _require_known(entry, ("about", "when") if exceptions is None else ("about", "when", "unless"), where)
    if not isinstance(entry, dict) or not entry.get("when"):
        raise InputError(f"{where} has no 'when'. Add one under its name, such as 'when: steal + password'.")
    lines = tuple(patterns.line(text, where) for text in _texts(entry["when"], where))
    known = exceptions or {}
    unless = " ".join(_texts(entry.get("unless", ""), where)).replace(",", " ").split()
    for other in unless:
        if other not in known:
            raise InputError(
                f"{where}: there is no exception {other!r}.{did_you_mean(other, known)} "
                "Define it under exceptions, or remove it from 'unless'."
            )
    return Rule(name, lines, tuple(known[other] for other in unless))


def _section(document: dict[str, Any], key: str, file: str) -> dict[str, Any]:
    section = document.get(key) or {}
    if not isinstance(section, dict):
        raise InputError(f"{file}: {key!r} maps names to entries. Write each as 'name:', with no dash.")
    for name in section:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{file}: {name!r} under {key!r} can't be a name. Use up to 80 letters, digits, - and _."
            )
    return section


def _texts(value: Any, where: str) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(
            f"{where}: expected text or a list of texts. "
            "Check the indentation, and put quotes around text that holds a colon or a bracket."
        )
    return texts


def _require_known(entry: dict[str, Any], keys: tuple[str, ...], where: str) -> None:
    for key in entry:
        if key not in keys:
            raise InputError(
                f"{where}: unknown key {key!r}.{did_you_mean(key, keys)} The keys are {', '.join(keys)}."
            )


def _within(value: Any, file: str) -> int | None:
    if value is None:
        return None
    if not isinstance(value, str) or not re.fullmatch(r"[1-9][0-9]{0,8}", value):
        raise InputError(f"{file}: 'within' is a number of words, such as 60, not {value!r}.")
    return int(value)
