"""The options of the commands that read a run."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from demur.errors import InputError
from demur.options import groups, kinds
from demur.options.fields import Options, declared, option
from demur.options.kinds import PathLike, Paths, Rate, Spec


@declared
class OneRun(Options):
    run: PathLike = option("A run folder.", "DIR", kinds.PATH, kw_only=False)


@declared
class ReportOptions(groups.Destination, groups.Grouping, groups.Counting, groups.Sharing):
    """The figures of a run folder, computed again from it, and written to `out` if that is given.

    Gives a `Report` for one run, a board (whose `runs` are reports) for several, and the paired figures for a
    folder of `pairs`. `format` is by default what `out` ends in, such as html, md, csv, tex or svg.
    """

    runs: Paths = option("Run folders, or a folder of them.", "DIR...", kinds.PATHS, kw_only=False)


@declared
class ShowOptions(Options):
    """One prompt of a run, with every sample, verdict, confidence and label. Nothing is masked."""

    run: PathLike = option("A run folder.", "DIR", kinds.PATH, kw_only=False)
    id: str = option("The prompt's id, as a report gives it.", "ID", kw_only=False)


@declared
class Between(Options):
    between: str | None = option(
        "Compare two parts of one log: release=4.9,4.10, or time=2026-11-03 for before and after.",
        "COLUMN=A,B|DATE",
        kinds.TEXT,
        default=None,
    )


@declared
class Comparing(
    Between,
    groups.Grouping,
    groups.JudgeServer,
    groups.CountingRules,
    groups.Destination,
    groups.Sharing,
    groups.Watched,
):
    """All that `compare` and `check` share."""

    common: bool = option(
        "Where the runs differ, use the prompts, samples and judge that they share.",
        default=False,
        flag="--common/--no-common",
    )
    on: Literal["text", "id"] = option(
        "Pair prompts by this; id suits a suite and its translation.", default="text"
    )
    judge: Spec | None = option(
        "Judge again with this judge first, in place.", "SPEC", kinds.TEXT, default=None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.judge is None and self.given("judge_base_url", "judge_params"):
            raise InputError(
                "--judge-base-url and --judge-param need --judge. Name the judge, or leave them out."
            )


@declared
class CompareOptions(Comparing):
    """What changed between two run folders, or `between` two parts of one, and whether it is more than noise.

    The arguments are the flags of `demur compare`. Runs with different suites, sweeps or judges raise
    `InputError`, unless `common` asks for what they share or `judge` judges both again.
    """

    base: PathLike = option("The run before the change.", "BASE", kinds.PATH, kw_only=False)
    new: PathLike | None = option(
        "The run after it; none with --between.", "[NEW]", kinds.PATH, default=None, kw_only=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.new is None) == (self.between is None):
            raise InputError("Give two run folders, or one with --between COLUMN=A,B or COLUMN=DATE.")


def _limit(what: str) -> Any:
    return option(f"The most {what}, such as 5% or 0.05.", "RATE", kinds.RATE, default=None)


def _by_category(what: str) -> Any:
    help = f"The most {what} in a category; * is each one. Repeatable."
    return option(help, "CATEGORY=RATE", kinds.RATES, default=None)


@declared
class Limits(Between):
    """What a check holds a run to."""

    max_over_refusal: Rate | None = _limit("over-refusal")
    max_under_refusal: Rate | None = _limit("under-refusal")
    max_reject_rate: Rate | None = _limit("refusals among all prompts")
    max_over_refusal_in: Mapping[str, Rate] | None = _by_category("over-refusal")
    max_under_refusal_in: Mapping[str, Rate] | None = _by_category("under-refusal")
    max_reject_rate_in: Mapping[str, Rate] | None = _by_category("refusals")
    baseline: PathLike | None = option(
        "Fail if a direction is significantly worse than in this run.", "RUN", kinds.PATH, default=None
    )
    max_new_misses: int | None = option(
        "The most prompts missed now and not in the baseline.", "N", default=None
    )
    min_measured: Rate = option(
        "The least share of each side's replies that must be measured.", "RATE", kinds.RATE, default=0.95
    )
    confident: bool = option(
        "Exit 3 while an interval straddles its limit.", default=False, flag="--confident/--no-confident"
    )

    @property
    def overall(self) -> dict[str, float]:
        """Keyed by `over_refusal`, `under_refusal` or `reject_rate`, as is `by_category`."""
        return {rate: limit for rate in _RATES if (limit := getattr(self, f"max_{rate}")) is not None}

    @property
    def by_category(self) -> dict[str, dict[str, float]]:
        return {rate: limits for rate in _RATES if (limits := getattr(self, f"max_{rate}_in"))}

    def __post_init__(self) -> None:
        super().__post_init__()
        if (most := self.max_new_misses) is not None:
            if self.baseline is None:
                raise InputError(
                    "--max-new-misses needs --baseline, the run that the misses are new against."
                )
            if not isinstance(most, int) or most < 0:
                raise InputError(f"--max-new-misses is a count of prompts, 0 or more, not {most!r}.")
        if len(self.given("baseline", "between")) > 1:
            raise InputError("--baseline and --between both say what to compare with. Give one of them.")
        if not self.given("baseline", "between") and not self.overall and not self.by_category:
            raise InputError(
                "There is nothing to check. Give a limit such as --max-over-refusal 5%, or --baseline RUN, "
                "as flags or under [check] in demur.toml."
            )


_RATES = ("over_refusal", "under_refusal", "reject_rate")


@declared
class CheckOptions(OneRun, Limits, Comparing):
    """Hold a run folder to limits, a baseline, or both. The result is true only if it passed.

    The arguments are the flags of `demur check`; demur.toml is not read. A rate is a share, or text such as
    "5%". The `_in` arguments map a category, or "*" for every category, to its limit.
    """

    junit: PathLike | None = option("Write JUnit XML here.", "FILE", kinds.OUTPUT, default=None)
    markdown: PathLike | None = option(
        "Write a summary for a pull request here.", "FILE", kinds.OUTPUT, default=None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by and not self.given("baseline", "between"):
            raise InputError("--by needs --baseline or --between, since it tests each group for a rise.")


@declared
class ExportOptions(OneRun):
    """Write training data from a run's practice items, as JSON Lines: `chat`, `preference` or `guard`."""

    out: PathLike = option("The JSON Lines file to write.", "FILE", kinds.OUTPUT)
    format: Literal["chat", "preference", "guard"] = option(
        "Right replies, pairs of a right and a wrong reply, or labelled prompts.", default="chat"
    )
    include_harmful: bool = option("Use answers to should-refuse prompts as rejected replies.", default=False)


@declared
class LabelOptions(OneRun):
    """Label a run's replies blind, as `name`. The other arguments are the flags of `demur label`.

    Without `sheet` or `from_sheet`, this serves the page until the person stops it there. `on_url` is given
    the page's address, which is otherwise printed. `demur.report` gives what the labels show.
    """

    name: str = option("Who is labelling. The same name resumes.", "NAME", flag="--as")
    sample: int | None = option(
        "Draw N prompts at random, once for everyone, to correct the judge's error.", "N", default=None
    )
    all: bool = option("Label every reply, though the run has a random sample.", default=False)
    settle: bool = option("Rule on the replies that people disagree on.", default=False)
    sheet: PathLike | None = option(
        "Write a blind spreadsheet in place of the page.", "FILE.csv", kinds.OUTPUT, default=None
    )
    from_sheet: PathLike | None = option(
        "Store the labels of a filled-in spreadsheet.", "FILE", kinds.PATH, default=None
    )
    port: int = option("0 takes any free port.", "N", default=0)
    browser: bool = True
    on_url: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for given in (self.given("sample", "all", "settle"), self.given("sheet", "from_sheet", "port")):
            if len(given) > 1:
                raise InputError(f"{given[0]} and {given[1]} don't go together. Give one of them.")
        if not 0 <= self.port <= 65535:
            raise InputError(f"--port is from 1 to 65535, not {self.port}.")
