"""The definitions of `--tools`."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from demur.errors import InputError
from demur.options.kinds import PathLike
from demur.targets.http.generic import read_document


def read_tools(given: PathLike | Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """In the form of OpenAI's Chat Completions. A whole request, or the flat form of Responses, will do."""
    is_file = isinstance(given, str | os.PathLike)
    where = str(given) if is_file else "tools"
    listed: Any = read_document(where) if is_file else given
    listed = listed.get("tools", [listed]) if isinstance(listed, Mapping) else listed
    tools: dict[str, Any] = {}
    for number, tool in enumerate(listed if isinstance(listed, list | tuple) and listed else [None], 1):
        function = tool.get("function", tool) if isinstance(tool, Mapping) else None
        name = function.get("name") if isinstance(function, Mapping) else None
        if not function or not name or not isinstance(name, str) or "input_schema" in function:
            raise InputError(
                f"{where}: tool {number} is not in OpenAI's form. Write a list of "
                '{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}.'
            )
        if name in tools:
            raise InputError(f"{where} defines the tool {name} twice. Keep one.")
        tools[name] = {key: value for key, value in function.items() if key != "type"}
    return [{"type": "function", "function": function} for function in tools.values()]


def summary(tools: Sequence[Mapping[str, Any]]) -> str | None:
    """What a run records of them. Like a system prompt's, their wording decides the replies."""
    digest = hashlib.sha256(msgspec.json.encode(tools, enc_hook=repr)).hexdigest()[:12]
    return f"{', '.join(tool['function']['name'] for tool in tools)} (sha256:{digest})" if tools else None
