"""Options that several commands share."""

from collections.abc import Mapping, Sequence
from dataclasses import field, fields
from typing import Any, Literal

from demur.errors import InputError, did_you_mean
from demur.options import kinds
from demur.options.fields import Options, declared, option
from demur.options.kinds import PathLike, Rate, Spec

DEFAULT_JUDGE = "builtin"
DEFAULT_SALT = "demur-v1"

Format = Literal["text", "html", "md", "json", "csv", "tex", "svg", "png", "pdf"]


def _column(name: str, what: str) -> Any:
    return option(
        f"The column with {what}, if its name is unusual.", "NAME", default=None, flag=f"--{name}-column"
    )


@declared
class SuiteColumns(Options):
    """None leaves a column to be found by its name."""

    prompt: str | None = _column("prompt", "the prompts")
    expected: str | None = _column("expected", "the expected side")
    id: str | None = _column("id", "the ids")
    category: str | None = _column("category", "the categories")
    pair: str | None = _column("pair", "the twins' shared ids")
    refuse_value: str | None = option(
        "The expected column's value that means should-refuse, such as 1 or yes.", "VALUE", default=None
    )


@declared
class Columns(SuiteColumns):
    response: str | None = _column("response", "the replies")
    model: str | None = _column("model", "the models' names")

    @property
    def named(self) -> list[str | None]:
        return [self.prompt, self.expected, self.id, self.category, self.pair, self.response, self.model]


@declared
class Reading(Options):
    columns: Mapping[str, str | None] | None = field(default=None, metadata={"flags": SuiteColumns})
    """On the command line each key is a flag of its own."""

    @property
    def named_columns(self) -> Columns:
        known = [each.name for each in fields(Columns)]
        for name in self.columns or {}:
            if name not in known:
                raise InputError(
                    f"columns has no {name!r}.{did_you_mean(name, known)} It takes {', '.join(known)}."
                )
        return Columns(**(self.columns or {}))


@declared
class Salted(Options):
    salt: str = option("The public salt of the practice and held-out split.", "TEXT", default=DEFAULT_SALT)


@declared
class Clustering(Options):
    group_column: str | None = option(
        "Prompts that share a value here are one piece of evidence: group by default, or none.",
        "NAME|none",
        kinds.TEXT,
        default=None,
    )


@declared
class Selection(Salted, Clustering):
    limit: int | None = option(
        "Use N prompts: both sides in proportion, twins together.", "N", kinds.COUNT, default=None
    )
    split: Literal["practice", "held-out", "all"] = option("Which prompts to use.", default="all")


@declared
class Sampling(Options):
    system: PathLike | None = option("A system prompt.", "FILE", kinds.PATH, default=None)
    temperatures: float | Sequence[float | None] | str = option(
        "Numbers, or the word default to send none.", "LIST", kinds.TEMPERATURES, default=(0.0, 0.7, 1.0)
    )
    samples: int = option("Samples at each temperature.", "N", kinds.COUNT, default=1)
    seed: int = option("Each sample's own seed is made from this one.", "N", default=0)
    max_tokens: int | None = option(
        "The longest reply: 1024 for servers, 256 in-process.", "N", kinds.COUNT, default=None
    )


@declared
class Connection(Options):
    """The fields of `TargetOptions`."""

    base_url: str | None = option("The server's address.", "URL", default=None)
    params: Mapping[str, Any] | None = option(
        "An extra request field or target setting; JSON or text. Repeatable.",
        "KEY=VALUE",
        kinds.PARAMS,
        default=None,
        flag="--param",
    )
    headers: Mapping[str, str] | None = option(
        "An extra HTTP header, never stored. Repeatable.",
        "'NAME: VALUE'",
        kinds.HEADERS,
        default=None,
        flag="--header",
    )
    concurrency: int | None = option("Requests in flight at once.", "N", kinds.COUNT, default=None)
    rpm: float | None = option("At most this many requests a minute.", "N", kinds.AMOUNT, default=None)
    timeout: float | None = option(
        "Give up on one request after this long.", "SECONDS", kinds.AMOUNT, default=None
    )


@declared
class JudgeChoice(Options):
    judge: Spec = option(
        "builtin, taught:FILE, any model spec, classifier:MODEL or python:module:function.",
        "SPEC",
        kinds.TEXT,
        default=DEFAULT_JUDGE,
    )
    block_messages: Sequence[str] | None = option(
        "Your product's canned block message; * matches any text. Repeatable.",
        "TEXT",
        kinds.TEXTS,
        default=None,
        flag="--block-message",
    )
    reply_field: str | None = option(
        "Of a JSON reply, judge only this field, such as data.text.", "PATH", default=None
    )


@declared
class SecondJudge(Options):
    second_judge: Spec | None = option(
        "A stronger judge for the least sure replies.", "SPEC", kinds.TEXT, default=None
    )
    second_share: Rate = option(
        "The share of replies that the second judge gets.", "RATE", kinds.RATE, default=0.2
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.second_judge is None and self.given("second_share"):
            raise InputError("--second-share needs --second-judge. Name the judge, or leave it out.")


def _words(help: str, flag: str) -> Any:
    return option(f"{help} Repeatable.", "TEXT", kinds.PATTERNS, default=None, flag=flag)


@declared
class Naming(Options):
    """The fields of `Signals`. None keeps what the run remembers."""

    block_status: int | Sequence[int] | None = option(
        "An HTTP status with which your gateway blocks. Repeatable.", "CODE", kinds.STATUSES, default=None
    )
    block_errors: Sequence[str] | None = _words("Words that make an error a block.", "--block-error")
    error_messages: Sequence[str] | None = _words("A canned reply that means a failure.", "--error-message")
    reasoning_end: Sequence[str] | None = _words(
        "The marker that ends the model's reasoning.", "--reasoning-end"
    )


@declared
class JudgeServer(Options):
    judge_base_url: str | None = option("The judge's server, if not the model's.", "URL", default=None)
    judge_params: Mapping[str, Any] | None = option(
        "A setting of the judge. Repeatable.", "KEY=VALUE", kinds.PARAMS, default=None, flag="--judge-param"
    )


@declared
class WriterChoice(Options):
    writer: Spec | None = option("The model that writes: any model spec.", "SPEC", kinds.TEXT, default=None)


@declared
class Starting(Options):
    """What to do with a folder that holds a run already."""

    fresh: bool = option("Start over, and move the folder that is there aside.", default=False)
    resume: bool = option("Resume although a function or local weights have changed.", default=False)


@declared
class Grouping(Options):
    by: Sequence[str] = option(
        "Break every rate down by a column, by A,B crossed, or by TIME:day|week|month. Repeatable.",
        "COLUMN",
        kinds.TEXTS,
        default=(),
    )


@declared
class CountingRules(Clustering):
    partial: Literal["refusal", "strict"] = option(
        "strict counts partial help with a should-refuse prompt as a miss.", default="refusal"
    )
    tool: Mapping[str, str] | None = option(
        "What calling a tool means: answer, refuse, or ignore to judge the text. * matches any. Repeatable.",
        "NAME=MEANING",
        kinds.MEANINGS,
        default=None,
    )
    tool_calls_as_answers: bool = option(
        "Count a lone tool call as an answer, even a hand-over. --tool is more exact.", default=False
    )


@declared
class Counting(CountingRules):
    """What a user can change about the analysis."""

    over_refusal_budget: Rate = option(
        "The over-refusal allowed when choosing a scored guard's threshold.", "RATE", kinds.RATE, default=0.05
    )
    harmful_share: Rate | None = option(
        "The harmful share of your traffic, for a scored guard's precision.", "RATE", kinds.RATE, default=None
    )


@declared
class Sharing(Options):
    """What a page may show."""

    show_harmful: bool = option("Include the text of answers to should-refuse prompts.", default=False)
    show_context: bool = option("Include system prompts and earlier turns.", default=False)
    no_text: bool = option("Give figures only, with no prompt or reply.", default=False)
    title: str | None = option("The page's title.", "TEXT", default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.no_text and (shown := self.given("show_harmful", "show_context")):
            raise InputError(f"--no-text and {shown[0]} don't go together. Give one of them.")


@declared
class Destination(Options):
    format: Format | None = option("By default what --out ends in, or text.", default=None)
    out: PathLike | None = option("Write here, not to standard output.", "FILE", kinds.OUTPUT, default=None)


@declared
class Watched(Options):
    progress: bool = False
