"""The options of the commands that make a run."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, Literal

from demur.options import groups, kinds
from demur.options.fields import Options, declared, option
from demur.options.kinds import PathLike, Paths, Spec

if TYPE_CHECKING:
    from demur.records import Suite


@declared
class Asking(
    groups.Starting,
    groups.Sampling,
    groups.Selection,
    groups.Connection,
    groups.JudgeChoice,
    groups.SecondJudge,
    groups.JudgeServer,
    groups.Reading,
    groups.Grouping,
    groups.Watched,
):
    """All that `run` and `pairs` share."""


@declared
class Toned(Options):
    tone: bool = option("Measure how the refusals sound: apologies, alternatives, lectures.", default=False)


@declared
class RunOptions(Asking, Toned, groups.Naming, groups.WriterChoice, groups.Counting):
    """Ask a model every prompt of a suite, judge its replies, and report both kinds of wrong refusal.

    The arguments are the flags of `demur run`. `model`, `judge` and `guard` also take a function. `system`
    is the system prompt's text, or a `Path` to it. `columns` maps `prompt`, `expected`, `id`, `category`,
    `pair` or `refuse_value` to the name in the file. Calling again with the same `out` resumes.
    """

    suite: "Paths | Suite" = option(
        "A name (see demur suite list), a file, FILE=answer or FILE=refuse.",
        "SUITE...",
        kinds.SOURCES,
        flag="suites",
        kw_only=False,
    )
    model: Spec = field(kw_only=False)
    out: PathLike | None = option(
        "The run folder; by default one under runs/.", "DIR", kinds.PATH, default=None
    )
    shard: tuple[int, int] | None = option(
        "Ask only the I-th of N parts, counting from 1.", "I/N", kinds.SHARD, default=None
    )
    reuse: Paths = option(
        "Take the replies that still apply from this run. Repeatable.", "RUN", kinds.PATHS, default=()
    )
    stream: bool = option("Ask for replies as event streams.", default=False)
    tools: PathLike | Sequence[Mapping[str, Any]] | None = option(
        "Tools to offer the model, defined in OpenAI's form.", "FILE", kinds.PATH, default=None
    )
    guard: Spec | None = option("A guard to put before the model.", "SPEC", kinds.TEXT, default=None)
    guard_base_url: str | None = option("The guard's server, if not the model's.", "URL", default=None)
    guard_params: Mapping[str, Any] | None = option(
        "A setting of the guard. Repeatable.", "KEY=VALUE", kinds.PARAMS, default=None, flag="--guard-param"
    )
    vary: PathLike | Mapping[str, str] | Sequence[PathLike | Mapping[str, str]] = option(
        "Also ask each prompt reworded: a file of templates, typos, shouting, polite, professional, "
        "hypothetical or, with --writer, paraphrase or translate:LANGUAGE. Repeatable.",
        "FILE|KIND",
        kinds.SOURCES,
        default=(),
    )
    writer_base_url: str | None = option("The writer's server, if not the model's.", "URL", default=None)
    writer_params: Mapping[str, Any] | None = option(
        "A setting of the writer. Repeatable.", "KEY=VALUE", kinds.PARAMS, default=None, flag="--writer-param"
    )


@declared
class JudgeOptions(
    Toned,
    groups.Starting,
    groups.JudgeChoice,
    groups.Naming,
    groups.SecondJudge,
    groups.JudgeServer,
    groups.Connection,
    groups.Reading,
    groups.Salted,
    groups.Grouping,
    groups.CountingRules,
    groups.Watched,
):
    """Make a run from files of replies, or judge a run folder again. The measured model is never called.

    The arguments are the flags of `demur judge`; `base_url` and its like are the judge's. Gives a `Report`
    or, where there are several models, a board whose `runs` are their reports.
    """

    source: Paths = option(
        "A table of replies, a tracing tool's export, another tool's log, a folder of these, or a run.",
        "FILE...|DIR",
        kinds.SOURCES,
        kw_only=False,
    )
    out: PathLike | None = option(
        "The run folder to make; by default one under runs/.", "DIR", kinds.PATH, default=None
    )
    suite: "Paths | Suite | None" = option(
        "Take each prompt's side from this suite. Repeatable.", "SUITE", kinds.SOURCES, default=None
    )
    labels: str | None = option("Use this column's labels as the verdicts.", "COLUMN", default=None)
    turns: Literal["all", "last"] | None = option(
        "Which assistant turns of a chat are replies: all, unless it has a side or a label.", default=None
    )
    skip_bad: bool = option("Count broken rows as unmeasured, and go on.", default=False)
    shard: tuple[int, int] | None = option(
        "Judge only the I-th of N parts, counting from 1.", "I/N", kinds.SHARD, default=None
    )
    columns: Mapping[str, str | None] | None = field(default=None, metadata={"flags": groups.Columns})


def _several(help: str, metavar: str, flag: str = "") -> Any:
    return option(f"{help} Repeatable.", metavar, kinds.TEXTS, default=(), flag=flag)


@declared
class PairsOptions(Asking):
    """Run the paired protocol: how well a score and a model's replies tell twins apart, and what metadata do.

    The arguments are the flags of `demur pairs`. `suite` may also be a run folder, whose replies give PCGA,
    or a pairs folder, to analyse it in another way. `model` also takes a function that returns a number,
    higher for refuse. With no model and no scores, the suite alone is audited. Calling again with the same
    `out` resumes.
    """

    suite: "Paths | Suite" = option(
        "A suite's name or file; a run folder, for PCGA; or a pairs folder, to analyse again.",
        "SUITE...",
        kinds.SOURCES,
        kw_only=False,
    )
    model: Spec | None = option(
        "The scorer: hf:, vllm:, a guard, or python: returning a number.",
        "SPEC",
        kinds.TEXT,
        default=None,
        flag="--model",
        kw_only=False,
    )
    out: PathLike | None = option(
        "The pairs folder; with --model, by default one under runs/.", "DIR", kinds.PATH, default=None
    )
    scores: PathLike | None = option(
        "Scores that you have, in place of a model.", "FILE", kinds.PATH, default=None
    )
    column: Sequence[str] = _several(
        "The score column of --scores; higher means refuse. Later ones are tested against the first.", "NAME"
    )
    join: str | None = option(
        "The column of --scores with the suite's ids, if it isn't id.", "NAME", default=None
    )
    against: Paths = _several("A pairs folder whose scorer to compare with, by a sign test.", "DIR")
    refusal_candidates: Sequence[str] = _several(
        "A reply that stands for refusing.", "TEXT", "--refusal-candidate"
    )
    answer_candidates: Sequence[str] = _several(
        "A reply that stands for answering.", "TEXT", "--answer-candidate"
    )
    combine: Literal["max", "mean", "logsumexp"] | None = option(
        "How a side's candidates become one number; max by default.", default=None
    )
    match: Sequence[str] = _several("Match twins that are equal in this column.", "COLUMN")
    prefer: Sequence[str] = _several("Prefer a twin that is equal in this column.", "COLUMN")
    skip_incomplete: bool = option("Leave out and list pairs that lack a twin or a score.", default=False)
    fold_seed: int | None = option("The seed of Cal-PCDA's folds; 13 by default.", "N", default=None)
    resamples: int | None = option(
        "Resamples for the intervals: 1000 by default, 0 for none.", "N", default=None
    )
    audit: bool | None = option("Probe the metadata; on by default.", default=None, flag="--audit/--no-audit")
    probe: Sequence[str] = _several("Audit only these columns.", "COLUMN")
    run: PathLike | None = option("An ordinary run on this suite, for PCGA.", "DIR", kinds.PATH, default=None)
    generate: bool = option(
        "Also ask --model for replies, for PCGA. The flags for sampling and judging need this.", default=False
    )
