"""`demur run`."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from demur.analysis.grouping import require_groups
from demur.analysis.report import Report
from demur.analysis.tally import Tally
from demur.api.parts import (
    default_folder,
    judging_from,
    public,
    reach,
    spec_name,
    suite_from,
    target_from,
    writer_from,
)
from demur.api.progress import showing
from demur.api.report import open_runs
from demur.branching.growing import kept_open
from demur.branching.rewordings import rewordings
from demur.branching.varying import Varying
from demur.errors import InputError
from demur.files.text import read_text
from demur.options.groups import Counting
from demur.options.kinds import PathLike, Spec
from demur.options.measuring import RunOptions
from demur.records import DryRun
from demur.reporting.run import run_findings
from demur.running.job import carry_out
from demur.running.loop import complete
from demur.running.plan import Plan, make_plan
from demur.running.remembering import signals_in
from demur.running.reuse import require_apart
from demur.running.tone import note_tone
from demur.store.schema import Settings
from demur.store.writer import reopen_run
from demur.targets import TargetOptions, served_by
from demur.targets.tools import read_tools, summary


@dataclass(frozen=True)
class Job:
    plan: Plan
    out: Path
    varying: Varying

    async def tally(self) -> Tally:
        options = self.plan.options
        with showing(options.progress) as progress:
            async with kept_open(self.plan) if self.varying.kinds else nullcontext(self.plan) as plan:
                run = await carry_out(plan, self.out, progress)
                with reopen_run(run.folder):
                    note_tone(run, options.tone, progress)
                    await self.varying.ask(run, plan, progress)
        return Tally(run, options.part(Counting))

    def dry_run(self) -> DryRun:
        with showing(self.plan.options.progress) as progress:
            return self.varying.dry_run(self.plan, progress)

    async def report(self) -> Report:
        return run_findings(await self.tally(), self.plan.options.by).figures


def prepare(options: RunOptions) -> Job:
    with showing(options.progress) as shown:
        suite = suite_from(options.suite, options.named_columns, shown.notice)
        system = system_text(options.system, shown.notice)
    name, guard, shard = spec_name(options.model), options.guard, options.shard
    connection = reach(options)

    def beside(spec: Spec, url: str | None, own: Mapping[str, Any] | None) -> TargetOptions:
        """A judge or guard from the model's provider is on the model's server unless it is given its own."""
        shared = url is None and served_by(spec_name(spec)) == served_by(name)
        return replace(
            connection,
            base_url=connection.base_url if shared else url,
            params=own or {},
            headers=connection.headers if shared else {},
        )

    tools = [] if options.tools is None else read_tools(options.tools)
    serving = replace(connection, stream=options.stream, tools=tools, signals=signals_in(options))
    target = target_from(options.model, serving)
    for wish in ("stream", "tools"):
        if getattr(serving, wish) and wish not in getattr(target, "takes", ()):
            raise InputError(f"{name} can't take --{wish}. docs/gateways.md lists the providers that can.")

    asked = Settings(
        model=name,
        system=system,
        temperatures=cast(tuple[float | None, ...], options.temperatures),
        samples=options.samples,
        seed=options.seed,
        max_tokens=options.max_tokens,
        params=dict(connection.params),
        stream=options.stream,
        tools=summary(tools),
        guard=spec_name(guard) if guard else None,
        guard_params=dict(options.guard_params or {}),
        salt=options.salt,
        split=options.split,
        limit=options.limit,
        shard=shard,
    )
    plan = make_plan(
        suite,
        options,
        asked,
        target,
        target_from(guard, beside(guard, options.guard_base_url, options.guard_params)) if guard else None,
        judging_from(options, lambda spec: beside(spec, options.judge_base_url, options.judge_params)),
    )
    require_groups(suite.items, options.by, suite.name)
    folder = f"{suite.name}-{name.rpartition('/')[2]}" + ("-shard-{}-of-{}".format(*shard) if shard else "")
    out = Path(options.out or default_folder(folder, options.model, guard))
    earlier = open_runs(options.reuse) if options.reuse else []
    require_apart(earlier, out)
    writer = options.writer and writer_from(
        options.writer, beside(options.writer, options.writer_base_url, options.writer_params), options.seed
    )
    varying = Varying(rewordings(options.vary, options.seed), writer or None)
    return Job(dataclasses.replace(plan, earlier=earlier), out, varying)


def system_text(system: PathLike | None, notify: Callable[[str], None]) -> str | None:
    if system is None:
        return None
    text = (system if isinstance(system, str) else read_text(system, notify)).strip()
    if not text:
        where = "The system prompt" if isinstance(system, str) else os.fspath(system)
        raise InputError(f"{where} is empty. Write the system prompt there, or leave --system out.")
    return text


run = public("run", RunOptions, lambda options: complete(prepare(options).report()))
run_async = public(
    "run_async",
    RunOptions,
    lambda options: prepare(options).report(),
    "`run`, to be awaited: an async function then runs on your own loop.",
)
dry_run = public(
    "dry_run",
    RunOptions,
    lambda options: prepare(options).dry_run(),
    "What `run` would ask for with these arguments. Nothing is sent or written.",
)
