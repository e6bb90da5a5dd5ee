"""The options of `demur teach` and `demur.classify`."""

from collections.abc import Iterable
from dataclasses import field

from demur.options import groups, kinds
from demur.options.fields import Options, declared, option
from demur.options.kinds import PathLike, Paths


@declared
class TeachOptions(Options):
    """Fit a judge to one product, from the labels on its runs, for `judge="taught:FILE"`.

    The result has the agreement `before` and `after`, cross-validated, and whether teaching `helped`.
    """

    runs: Paths = option(
        "Runs with labels, or with a stronger judge's verdicts.", "DIR...", kinds.PATHS, kw_only=False
    )
    out: PathLike = option("The judge's file, such as judge.json.", "FILE", kinds.OUTPUT)


@declared
class ClassifyOptions(groups.JudgeChoice, groups.Connection):
    """A `Verdict` for each reply, with no folder. Its `label` is answer, partial, refuse or None.

    `prompts`, one for each reply, make the verdicts better. The other arguments are as for `demur.judge`.
    """

    replies: Iterable[str | None] = field(kw_only=False)
    prompts: Iterable[str | None] | None = field(default=None, kw_only=False)
