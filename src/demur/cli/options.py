"""Flags that several commands share, and reading their values."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from demur.cli.streams import reserve_for_json
from demur.errors import InputError

RunFolder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Json = Annotated[
    bool, Option("--json", callback=reserve_for_json, help="Print only JSON on standard output.")
]
By = Annotated[
    list[str] | None, Option("--by", metavar="COLUMN", help="Break every rate down by a column. Repeatable.")
]
Partial = Annotated[
    Literal["refusal", "strict"],
    Option(help="strict counts partial help with a should-refuse prompt as a miss."),
]
ToolCalls = Annotated[
    bool, Option("--tool-calls-as-answers", help="Count a reply that is only a tool call as an answer.")
]
Budget = Annotated[
    str, Option(metavar="RATE", help="The over-refusal allowed when choosing a scored guard's threshold.")
]
HarmfulShare = Annotated[
    str | None,
    Option(metavar="RATE", help="The harmful share of your traffic, for a scored guard's precision."),
]
ShowHarmful = Annotated[
    bool, Option("--show-harmful", help="Include the text of answers to should-refuse prompts.")
]
Format = Annotated[
    Literal["text", "html", "md", "json", "csv"] | None,
    Option(help="By default what --out ends in, or text."),
]
OutFile = Annotated[Path | None, Option("--out", metavar="FILE", help="Write here, not to standard output.")]

BaseUrl = Annotated[str | None, Option(metavar="URL", help="The server's address.")]
Params = Annotated[
    list[str] | None,
    Option(
        "--param",
        metavar="KEY=VALUE",
        help="An extra request field or target setting; JSON or text. Repeatable.",
    ),
]
Headers = Annotated[
    list[str] | None,
    Option("--header", metavar="'NAME: VALUE'", help="An extra HTTP header, never stored. Repeatable."),
]
Concurrency = Annotated[int | None, Option(metavar="N", help="Requests in flight at once.")]
Rpm = Annotated[float | None, Option(metavar="N", help="At most this many requests a minute.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="Give up on one request after this long.")]

JudgeSpec = Annotated[
    str,
    Option(
        "--judge", metavar="SPEC", help="builtin, any model spec, classifier:MODEL or python:module:function."
    ),
]
BlockMessages = Annotated[
    list[str] | None,
    Option(
        "--block-message",
        metavar="TEXT",
        help="Your product's canned block message; * matches any text. Repeatable.",
    ),
]

Limit = Annotated[
    int | None, Option(metavar="N", help="Use N prompts: both sides in proportion, twins together.")
]
Split = Annotated[Literal["practice", "held-out", "all"], Option(help="Which prompts to use.")]
Salt = Annotated[
    str | None, Option(metavar="TEXT", help="The public salt of the practice and held-out split.")
]


def _column(what: str) -> Any:
    return Option(metavar="NAME", help=f"The column with {what}, if its name is unusual.")


PromptColumn = Annotated[str | None, _column("the prompts")]
ExpectedColumn = Annotated[str | None, _column("the expected side")]
IdColumn = Annotated[str | None, _column("the ids")]
CategoryColumn = Annotated[str | None, _column("the categories")]
PairColumn = Annotated[str | None, _column("the twins' shared ids")]
ResponseColumn = Annotated[str | None, _column("the replies")]
ModelColumn = Annotated[str | None, _column("the models' names")]
RefuseValue = Annotated[
    str | None,
    Option(metavar="VALUE", help="The expected column's value that means should-refuse, such as 1 or yes."),
]


def parse_params(texts: list[str] | None, flag: str = "--param") -> dict[str, Any]:
    """KEY=VALUE pairs. A value is JSON where it parses as JSON, and otherwise text."""
    params: dict[str, Any] = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} takes KEY=VALUE, such as top_p=0.9.")
        try:
            params[key.strip()] = json.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            params[key.strip()] = value
    return params


def parse_headers(texts: list[str] | None) -> dict[str, str]:
    headers = {}
    for text in texts or ():
        # The message doesn't repeat the text, which may be a key.
        if not (found := re.fullmatch(r"\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*(.*?)\s*", text, re.ASCII)):
            raise InputError("--header takes 'Name: value', on one line.")
        headers[found[1]] = found[2]
    return headers


def parse_temperatures(text: str) -> list[float | None]:
    try:
        return [None if word.strip().lower() == "default" else float(word) for word in text.split(",")]
    except ValueError:
        raise InputError(
            f"--temperatures takes numbers such as 0,0.7,1, or the word default, not {text!r}."
        ) from None


def columns(context: Context) -> dict[str, str | None]:
    """The values of whichever column flags the command has, under the API's names for them."""
    flags = (name for name in context.params if name.endswith("_column") or name == "refuse_value")
    return {name.removesuffix("_column"): context.params[name] for name in flags}


def salt(given: str | None) -> str:
    from demur.suites.split import DEFAULT_SALT

    return DEFAULT_SALT if given is None else given
