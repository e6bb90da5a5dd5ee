"""Values inside values, named by dotted paths such as `output.choices.0.message.content`."""

from collections.abc import Iterator, Mapping
from typing import Any

from demur.errors import InputError
from demur.files.documents import as_text
from demur.suites.conversations import parse_list


def opened(value: Any) -> Any:
    """The object or list that a text spells, as exports write nested values. Any other value as it is."""
    if isinstance(value, str) and value[:1] + value[-1:] in ("{}", "[]"):
        try:
            return parse_list(f"[{value}]", "")[0]
        except InputError:
            pass
    return value


def dig(value: Any, path: str) -> Any:
    """The value at a path, in any letter case, or None. A key may hold dots of its own."""
    if isinstance(value, dict) and path in value:
        return value[path]
    steps = path.lower().split(".")
    while steps and value is not None:
        value, size = opened(value), 1
        if isinstance(value, dict):
            named = {key.lower(): part for key, part in value.items()}
            size = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in named), 1)
            value = named.get(".".join(steps[:size]))
        elif isinstance(value, list) and steps[0].removeprefix("-").isdecimal():
            value = value[int(steps[0])] if -len(value) <= int(steps[0]) < len(value) else None
        else:
            return None
        del steps[:size]
    return value


def leaves(value: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The path and text of each plain value in an object. Lists of objects are passed over."""
    for key, part in value.items():
        if isinstance(part, dict):
            yield from leaves(part, f"{prefix}{key}.")
        elif not (isinstance(part, list) and any(isinstance(each, dict | list) for each in part)):
            yield f"{prefix}{key}", as_text(part).strip()


def unflattened(flat: Mapping[str, Any], prefix: str) -> list[Any]:
    """The list that keys such as `PREFIX.0.role` spell."""
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        if key.startswith(f"{prefix}."):
            *steps, last = key[len(prefix) + 1 :].split(".")
            node = tree
            for step in steps:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node[last] = value
    listed = _listed({key: part for key, part in tree.items() if key.isdecimal()})
    return listed if isinstance(listed, list) else []


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(map(str.isdecimal, node)):
        return [_listed(node[key]) for key in sorted(node, key=int)]
    return {key: _listed(part) for key, part in node.items()}
