"""Carrying out a plan in a run folder."""

from contextlib import AsyncExitStack
from os import PathLike
from pathlib import Path

from demur.errors import TargetError
from demur.records import valid_text
from demur.running.asking import Asking
from demur.running.judging import Submit, judge_run
from demur.running.plan import Plan
from demur.running.progress import Progress
from demur.running.remembering import remember
from demur.running.reuse import applicable, reuse
from demur.store.left_out import write_left_out
from demur.store.run import Run
from demur.store.table import ReplyTable
from demur.store.writer import begin_run, update_manifest
from demur.targets.fingerprint import fingerprinted
from demur.words import NAME_THE_BLOCK


class NoReplyError(TargetError):
    """Every request of a folder failed."""


async def carry_out(plan: Plan, out: Path, progress: Progress) -> Run:
    """Ask for what the folder lacks, and judge while waiting. A finished run never opens its target."""
    with (
        fingerprinted(plan.options.model, plan.options.guard) as fingerprint,
        begin_run(out, plan.suite, plan.settings.with_fingerprint(fingerprint), "run", plan.options) as run,
    ):
        update_manifest(run, group_column=plan.options.group_column or run.manifest.group_column)
        if isinstance(plan.options.system, PathLike) and not run.manifest.system_file:
            update_manifest(run, system_file=valid_text(Path(plan.options.system).name))
        write_left_out(run.folder, plan.left_out)
        for old in applicable(plan.earlier, run.manifest.settings, progress.notice):
            reuse(old, run, plan.judging)
        remember(run, plan.options, plan.options.tool)
        await fill(run, plan, progress)
    return run


async def fill(run: Run, plan: Plan, progress: Progress) -> None:
    """The same for any folder that the caller holds locked. Of the plan, only its models are used."""
    table = ReplyTable(run)
    asking = Asking(table, plan.target, plan.guard)
    if asking.left < asking.total:
        stored = asking.total - asking.left
        progress.notice(f"{run.path} already holds {stored:,} of {asking.total:,} replies.")
    targets = [target for target in (plan.guard, plan.target) if target]

    async def arrivals(submit: Submit) -> None:
        async with AsyncExitStack() as stack:
            for target in targets:
                stack.push_async_callback(target.close)
                await target.open()
            await asking.ask_all(submit, progress)

    try:
        await judge_run(table, plan.judging, progress, arrivals if asking.left else None)
    finally:
        notes = (*run.manifest.notes, *(note for target in targets for note in target.notes()))
        update_manifest(run, answered_by=tuple(sorted(asking.models)), notes=tuple(dict.fromkeys(notes)))
    if asking.left and not asking.has_reply:
        raise NoReplyError(f"Every request failed. The last said: {asking.last_failure}\n{NAME_THE_BLOCK}")
