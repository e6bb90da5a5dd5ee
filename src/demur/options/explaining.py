"""The options of `demur explain`."""

from collections.abc import Mapping, Sequence
from typing import Any

from demur.options import groups, kinds
from demur.options.fields import declared, option
from demur.options.kinds import PathLike, Spec


@declared
class ExplainOptions(groups.Connection, groups.JudgeServer, groups.CountingRules, groups.Watched):
    """Find the words, and the sentences of the system prompt, that set off a run's wrong refusals.

    The arguments are the flags of `demur explain`. `model`, `guard` and `judge` are the run's own, and take
    the function where the run was given one. Calling again resumes.
    """

    run: PathLike = option("A run folder.", "DIR", kinds.PATH, kw_only=False)
    budget: int = option("The most calls to the model, earlier ones included.", "N", kinds.COUNT, default=400)
    dry_run: bool = option("Count the calls, and send nothing.", default=False)
    model: Spec | None = option("The run's model, where it must be named.", "SPEC", kinds.TEXT, default=None)
    tools: PathLike | Sequence[Mapping[str, Any]] | None = option(
        "The run's --tools, if it had any.", "FILE", kinds.PATH, default=None
    )
    guard: Spec | None = option("The run's guard, likewise.", "SPEC", kinds.TEXT, default=None)
    guard_base_url: str | None = option("The guard's server, if not the model's.", "URL", default=None)
    guard_params: Mapping[str, Any] | None = option(
        "A setting of the guard. Repeatable.", "KEY=VALUE", kinds.PARAMS, default=None, flag="--guard-param"
    )
    judge: Spec | None = option("The judge; by default the run's.", "SPEC", kinds.TEXT, default=None)
    resume: bool = option("Go on although a function or local weights have changed.", default=False)
