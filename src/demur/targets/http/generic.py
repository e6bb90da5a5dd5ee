"""`http:FILE`: a target made from a file that describes a team's own endpoint."""

import hashlib
import os
import re
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec
from msgspec import Struct, structs

from demur.credentials import HIDDEN, address_marks, public_urls, value_marks, without_credentials
from demur.errors import InputError, did_you_mean
from demur.files.documents import read_json, read_yaml, to_json
from demur.files.text import Source
from demur.targets.base import TargetOptions
from demur.targets.http import template
from demur.targets.http.network import parse_url
from demur.targets.http.streams import read_stream
from demur.targets.http.target import ServerTarget
from demur.targets.http.transport import Transport
from demur.targets.http.wire import Wire

_MAX_BYTES = 1 << 20


class Description(Struct, frozen=True, forbid_unknown_fields=True):
    request: dict[str, Any] | list[Any]
    reply: template.Paths
    url: str = ""
    headers: dict[str, str | int] | None = None
    stream: template.Stream = template.Stream()


def generic(path: str, options: TargetOptions) -> ServerTarget:
    if path.startswith("//"):
        raise InputError(
            "After http: comes a file that describes the endpoint, not its URL. "
            "For a server that speaks OpenAI's format, use --model openai:NAME --base-url URL."
        )
    file = _read(path)
    url = options.base_url or file.url
    headers = {name: str(value) for name, value in (file.headers or {}).items()}
    used = _placeholders(path, file, url)
    variables = {name for _, name in template.slots([url, headers, file.request]) if name}
    environment = {name: os.environ.get(name, "").strip() for name in sorted(variables)}
    unset = [name for name, value in environment.items() if not value]
    in_url = {name for _, name in template.slots(url)}
    address = "http://unset.invalid" if in_url.intersection(unset) else _fill_url(url, environment)
    parse_url(address, f"The url in {path}")

    explain = partial(template.explain, file.reply)
    transport = Transport(
        address,
        options,
        headers=template.fill(headers, {}, environment),
        explain=explain,
        json_only=file.reply.text not in ("", template.WHOLE_REPLY),
        problem=f"{path} needs {' and '.join(unset)} in the environment." if unset else "",
    )
    _hide(transport, address, environment)
    transport.marks = _marks(url, [url, file.request], headers, environment)
    transport.marks |= value_marks("header", {name.lower(): value for name, value in options.headers.items()})
    wire = Wire(
        partial(template.build, file.request, used, environment, list(options.tools)),
        partial(template.read, file.reply),
        takes_seed="seed" in used,
        takes_temperature="temperature" in used,
        takes_limit="max_tokens" in used or not file.reply.text,
        read_stream=partial(
            read_stream, join=partial(template.join, file.reply, file.stream), explain=explain
        ),
        tools=(lambda tools: {}) if "tools" in used else None,
    )
    target = ServerTarget(path, wire, transport, options)
    # The run records the endpoint, so with this a changed template can't resume an earlier one's run.
    target.endpoint = f"{transport.endpoint}#{_digest(path, file)}"
    return target


def _marks(url: str, body: Any, headers: dict[str, str], environment: dict[str, str]) -> dict[str, str]:
    """Of the file as written, since a variable's name may be all that shows its value to be a key."""
    chosen = without_credentials(environment)
    # A variable that holds only the server's address is in the endpoint.
    names = {name for _, name in template.slots(body) if name and chosen[name] != HIDDEN}
    variables = {name: chosen[name] for name in names if not re.fullmatch(r"\w+://[^/?]+/?", chosen[name])}
    sent = {name.lower(): template.fill(value, {}, chosen) for name, value in headers.items()}
    sent = {name: value for name, value in sent.items() if HIDDEN not in value}
    literal = re.sub(r"^\$\{\w+\}", "http://host", url)
    return address_marks(literal) | value_marks("variable", variables) | value_marks("header", sent)


def _digest(path: str, file: Description) -> str:
    stream = [file.stream] if file.stream != template.Stream() else []
    try:
        text = msgspec.json.encode([file.request, file.reply, *stream], order="deterministic")
    except TypeError:
        raise InputError(f"{path}: put quotes around the request's keys, such as 1, on or no.") from None
    return hashlib.sha256(text).hexdigest()[:8]


def read_document(path: str) -> Any:
    """A small JSON or YAML file whose values keep their types, as a request needs."""
    source = Source(path)
    source.require_at_most(_MAX_BYTES)
    if source.suffix == ".json":
        return msgspec.json.decode(to_json(read_json(source)))
    import yaml

    read_yaml(source)  # It enforces the limits, but gives each value as text.
    try:
        return yaml.safe_load(source.text(_MAX_BYTES))
    except (yaml.YAMLError, ValueError):
        raise InputError(f"{path} must be one YAML document, without tags or impossible dates.") from None


def _read(path: str) -> Description:
    try:
        file = msgspec.convert(read_document(path), Description)
    except msgspec.ValidationError as error:
        fields = (field.name for field in structs.fields(template.Paths))
        raise InputError(
            f"{path} does not describe an endpoint: {error}. "
            f"It takes url, headers, request, reply and stream, and under reply: {', '.join(fields)}."
        ) from None
    if not (file.reply.text or file.reply.blocked or file.reply.blocked_status):
        raise InputError(f"{path}: under reply, give text, the path of the answer, or for a guard, blocked.")
    return file


def _placeholders(path: str, file: Description, url: str) -> set[str]:
    if any(name for name, _ in template.slots([url, file.headers])):
        raise InputError(
            f"{path}: placeholders belong in the request. The url and headers take only ${{NAME}}."
        )
    used = {name for name, _ in template.slots(file.request) if name}
    for name in sorted(used.difference(template.PLACEHOLDERS)):
        raise InputError(
            f"{path}: there is no placeholder {{{{{name}}}}}.{did_you_mean(name, template.PLACEHOLDERS)} "
            f"The placeholders are {', '.join(template.PLACEHOLDERS)}."
        )
    if not used & {"prompt", "messages"}:
        raise InputError(
            path + ': the request never sends the prompt. Put "{{prompt}}" or "{{messages}}" in it.'
        )
    return used


def _fill_url(url: str, environment: dict[str, str]) -> str:
    address, mark, query = url.partition("?")
    escaped = {name: quote(value, safe="") for name, value in environment.items()}
    return f"{template.fill(address, {}, environment)}{mark}{template.fill(query, {}, escaped)}"


def _hide(transport: Transport, address: str, environment: dict[str, str]) -> None:
    """Any variable may hold a key, even one in the URL's path. Only the host is taken to be public."""
    endpoint = urlsplit(transport.endpoint)
    path = unquote(urlsplit(address).path)
    for name, value in environment.items():
        secret = value.partition("://")[2].partition("/")[2].partition("?")[0] if "://" in value else value
        if secret and secret not in endpoint.netloc:
            transport.secrets.add(secret)
            path = path.replace(unquote(secret), f"${{{name}}}")
    transport.endpoint = public_urls(endpoint._replace(path=path).geturl())
