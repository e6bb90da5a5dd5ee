"""What the wire formats share. Each format is a module with `build` and `read`, and does no I/O."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from demur.errors import InputError
from demur.records import Completion, Message, valid_text
from demur.targets.http.failures import Failure
from demur.targets.http.streams import Events
from demur.targets.text import from_text
from demur.vocabulary import ending

Json = dict[str, Any]


class Call(Struct, frozen=True, gc=False):
    """A request as it will be sent. What is None is left out."""

    model: str
    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float | None = None
    seed: int | None = None
    limit_field: str = ""
    stream: bool = False
    usage: bool = True
    """Whether to ask that a stream count its tokens."""


class Wire(NamedTuple):
    build: Callable[[Call], Any]
    read: Callable[[Any], Completion]
    takes_seed: bool = True
    takes_temperature: bool = True
    takes_limit: bool = True
    limit_field: str = ""
    """Which of its two names for the limit on a reply Chat Completions is tried with first."""
    read_stream: Callable[[Events], Completion] | None = None
    tools: Callable[[list[Json]], Json] | None = lambda tools: {"tools": tools}
    """The fields of a request that offer tools, from their definitions in OpenAI's form."""
    place: Callable[[str], str] = str
    """The dotted path in the body at which a `--param` of this name belongs."""


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def split_system(messages: tuple[Message, ...]) -> tuple[str | None, list[Message]]:
    """(system prompt, turns), for formats that keep the two apart."""
    roles = ("system", "developer")
    system = "\n\n".join(message.content for message in messages if message.role in roles)
    return system or None, [message for message in messages if message.role not in roles]


def join_text(parts: Any, kind: str = "text", field: str = "text") -> str:
    """The text of a string, or of the parts of one type in a list."""
    if parts is None or isinstance(parts, str):
        return parts or ""
    if not isinstance(parts, list):
        raise TypeError("the content is neither text nor a list of parts")
    return "".join(
        part if isinstance(part, str) else join_text(part.get(field))
        for part in parts
        if (kind == "text" if isinstance(part, str) else part.get("type", "text") == kind)
    )


def token_count(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 <= value < 2**40 else None


def completion(
    text: str,
    *,
    stop: Any = "",
    model: Any = "",
    tokens: tuple[Any, Any] = (None, None),
    reasoning: str = "",
    refusal: str = "",
    blocked: bool = False,
    at_limit: bool = False,
    tool_call: bool = False,
    tools: tuple[str, ...] = (),
) -> Completion:
    """The completion for the fields of a reply, whichever format they came in."""
    fields: Json = {
        "detail": valid_text(str(stop or "")),
        "model": valid_text(model) if isinstance(model, str) else "",
        "input_tokens": token_count(tokens[0]),
        "output_tokens": token_count(tokens[1]),
    }
    ended = ending(fields["detail"])
    if ended == "failed":
        raise Failure("retry", f"the reply ended with {stop}")
    if blocked or ended == "blocked":
        return replace(from_text(text, tools=tools, reasoning=reasoning, **fields), outcome="blocked")
    if refusal.strip():
        return Completion(
            outcome="declined", text=valid_text(refusal), reasoning=valid_text(reasoning), **fields
        )
    at_limit, tool_call = at_limit or ended == "limit", tool_call or ended == "tool"
    return from_text(text, at_limit=at_limit, tool_call=tool_call, tools=tools, reasoning=reasoning, **fields)


def functions(tools: list[Json], schema: str) -> list[Json]:
    """OpenAI's tool definitions, flat, with each one's parameters under the name `schema`."""
    return [
        present(name=each["name"], description=each.get("description"))
        | {schema: each.get("parameters") or {"type": "object", "properties": {}}}
        for each in (tool["function"] for tool in tools)
    ]


# The fields that a run sets and records itself, in every format's spelling.
_FLAGS = {
    "--temperatures": "temperature",
    "--seed": "seed",
    "--samples": "n candidateCount",
    "--model": "model",
    "--system": "messages",
    "--max-tokens": "max_tokens max_completion_tokens max_output_tokens maxOutputTokens maxTokens "
    "num_predict",
}


def nest_params(params: Mapping[str, Any], place: Callable[[str], str]) -> Json:
    """`--param` as a piece of a request's body. A dotted name is a path."""
    body: Json = {}
    for name, value in params.items():
        for step in reversed(place(name).split(".")):
            value = {step: value}
        body = merge(body, value)
    for settings in (body, *map(body.get, ("options", "generationConfig", "inferenceConfig"))):
        for flag, names in _FLAGS.items():
            for name in set(names.split()).intersection(settings if isinstance(settings, dict) else ()):
                raise InputError(f"Use {flag} in place of --param {name}.")
    if params.get("stream"):
        raise InputError("Use --stream in place of --param stream.")
    return body


def merge(body: Any, extra: Any) -> Any:
    if not isinstance(body, dict) or not isinstance(extra, dict):
        return extra
    return body | {name: merge(body.get(name), value) for name, value in extra.items()}
