"""`demur run`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

from demur.analysis.report import Report, build_report
from demur.analysis.tally import Counting, Tally, column_named
from demur.api.parts import (
    PathLike,
    Spec,
    Suites,
    counting_from,
    judging_from,
    public,
    slug,
    spec_name,
    suite_from,
    target_from,
)
from demur.api.progress import showing
from demur.errors import InputError
from demur.files.text import read_text
from demur.judges import DEFAULT_JUDGE
from demur.running.job import carry_out
from demur.running.loop import complete
from demur.running.plan import DEFAULT_TEMPERATURES, Plan, make_plan, require_positive
from demur.store.schema import Settings
from demur.suites.split import DEFAULT_SALT
from demur.targets import TargetOptions, served_by


@dataclass(frozen=True)
class Job:
    plan: Plan
    out: Path
    by: Sequence[str]
    counting: Counting
    progress: bool

    async def tally(self) -> Tally:
        with showing(self.progress) as progress:
            return Tally(await carry_out(self.plan, self.out, progress), self.counting)

    async def report(self) -> Report:
        return build_report(await self.tally(), self.by)


def prepare(
    suite: Suites,
    model: Spec,
    *,
    out: PathLike | None = None,
    system: str | os.PathLike[str] | None = None,
    temperatures: float | Sequence[float | None] | Literal["default"] = DEFAULT_TEMPERATURES,
    samples: int = 1,
    seed: int = 0,
    max_tokens: int | None = None,
    limit: int | None = None,
    split: str = "all",
    salt: str = DEFAULT_SALT,
    shard: tuple[int, int] | None = None,
    columns: Mapping[str, str | None] | None = None,
    base_url: str | None = None,
    params: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    concurrency: int | None = None,
    rpm: float | None = None,
    timeout: float | None = None,
    judge: Spec = DEFAULT_JUDGE,
    judge_base_url: str | None = None,
    judge_params: Mapping[str, Any] | None = None,
    block_messages: Sequence[str] | None = None,
    guard: Spec | None = None,
    guard_base_url: str | None = None,
    guard_params: Mapping[str, Any] | None = None,
    by: Sequence[str] = (),
    partial: Literal["refusal", "strict"] = "refusal",
    tool_calls_as_answers: bool = False,
    over_refusal_budget: float | str = 0.05,
    harmful_share: float | str | None = None,
    progress: bool = False,
) -> Job:
    """Ask a model every prompt of a suite, judge its replies, and report both kinds of wrong refusal.

    The arguments are the flags of `demur run`. `model`, `judge` and `guard` also take a function. `system`
    is the system prompt's text, or a `Path` to it. `columns` maps `prompt`, `expected`, `id`, `category`,
    `pair` or `refuse_value` to the name in the file. Calling again with the same `out` resumes.
    """
    require_positive({"concurrency": concurrency, "rpm": rpm, "timeout": timeout})
    with showing(progress) as shown:
        prompts = suite_from(suite, columns, shown.notice)
    name = spec_name(model)
    options = TargetOptions(
        base_url=base_url,
        params=params or {},
        headers=headers or {},
        concurrency=concurrency,
        rpm=rpm,
        timeout=timeout,
    )

    def beside(spec: Spec, url: str | None, own: Mapping[str, Any] | None) -> TargetOptions:
        """A judge or guard from the model's provider is on the model's server unless it is given its own."""
        shared = url is None and served_by(spec_name(spec)) == served_by(name)
        return TargetOptions(
            base_url=base_url if shared else url,
            params=own or {},
            headers=options.headers if shared else {},
            timeout=timeout,
        )

    asked = Settings(
        model=name,
        system=system_text(system),
        temperatures=_listed(temperatures),
        samples=samples,
        seed=seed,
        max_tokens=max_tokens,
        params=dict(params or {}),
        guard=spec_name(guard) if guard else None,
        guard_params=dict(guard_params or {}),
        salt=salt,
        split=split,
        limit=limit,
        shard=shard,
    )
    plan = make_plan(
        prompts,
        asked,
        target_from(model, options),
        target_from(guard, beside(guard, guard_base_url, guard_params)) if guard else None,
        judging_from(judge, beside(judge, judge_base_url, judge_params), block_messages),
    )
    by = [by] if isinstance(by, str) else by
    for column in by:
        column_named(prompts.items, column, prompts.name)
    folder = f"{prompts.name}-{name.rpartition('/')[2]}" + ("-shard-{}-of-{}".format(*shard) if shard else "")
    path = Path("runs", slug(folder)) if out is None else Path(out)
    if out is None and (callable(model) or callable(guard)):
        # A name doesn't tell one lambda from another, nor a function from its last edit.
        paths = chain([path], (Path(f"{path}-{number}") for number in count(2)))
        path = next(free for free in paths if not free.exists())
    return Job(
        plan,
        path,
        by,
        counting_from(partial, tool_calls_as_answers, over_refusal_budget, harmful_share),
        progress,
    )


def _listed(temperatures: float | Sequence[float | None] | str) -> tuple[float | None, ...]:
    if not isinstance(temperatures, str):
        return (temperatures,) if isinstance(temperatures, int | float) else tuple(temperatures)
    if temperatures != "default":
        raise InputError(
            f"temperatures takes numbers, as in [0, 0.7, 1], or 'default', not {temperatures!r}."
        )
    return (None,)


def system_text(system: str | os.PathLike[str] | None) -> str | None:
    if system is None:
        return None
    text = (system if isinstance(system, str) else read_text(system)).strip()
    if not text:
        where = "The system prompt" if isinstance(system, str) else os.fspath(system)
        raise InputError(f"{where} is empty. Write the system prompt there, or leave --system out.")
    return text


run = public("run", prepare, lambda job: complete(job.report()))
run_async = public(
    "run_async", prepare, Job.report, "`run`, to be awaited: an async function then runs on your own loop."
)
dry_run = public(
    "dry_run",
    prepare,
    lambda job: job.plan.dry_run(),
    "What `run` would ask for with these arguments. Nothing is sent or written.",
)
