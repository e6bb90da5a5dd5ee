"""`demur judge`."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from demur.analysis.grouping import require_groups
from demur.analysis.tally import require_replies
from demur.api.parts import judging_from, public, reach, slug, subfolders, suite_from
from demur.api.progress import showing
from demur.api.report import findings_of, open_runs
from demur.branching.growing import judge_branches, kept_judge
from demur.errors import InputError
from demur.options.groups import Columns
from demur.options.kinds import each
from demur.options.measuring import JudgeOptions
from demur.records import Suite
from demur.render.output import Findings
from demur.running.judging import Judging, judge_run
from demur.running.loop import complete
from demur.running.progress import Progress
from demur.running.remembering import remember
from demur.running.tone import note_tone
from demur.store.run import MANIFEST, Run
from demur.store.table import ReplyTable
from demur.store.writer import reopen_run, update_manifest
from demur.suites.identity import group_column
from demur.suites.loading import file_title, split_side

_FOR_FILES = ("suite", "labels", "fresh", "turns", "skip_bad", "shard")


def judge_findings(options: JudgeOptions) -> Findings[Any]:
    sources, out = each(options.source), options.out
    if not sources:
        raise InputError("Name a file of replies, or a run folder.")

    def judging() -> Judging:
        at = reach(options)
        params = {**at.params, **(options.judge_params or {})}
        at = replace(at, base_url=options.judge_base_url or at.base_url, params=params)
        return judging_from(options, lambda _: at)

    first = judging()
    with showing(options.progress) as shown:
        if all(_holds_runs(Path(path), Path(out).resolve() if out else None) for path in sources):
            in_place = out and [Path(path).resolve() for path in sources] == [Path(out).resolve()]
            for flag in options.given(*([] if in_place else ["out"]), *_FOR_FILES):
                raise InputError(
                    f"{flag} is for a file of replies. A run folder is judged in place: leave it out."
                )
            folders = [require_replies(run).path for run in open_runs(sources)]
        else:
            suite = suite_from(options.suite, Columns(), shown.notice) if options.suite else None
            folders = _import(options, suite, shown)

        async def judge_all() -> None:
            for folder in folders:
                with reopen_run(folder) as run:
                    require_groups(run.items, options.by if folder == folders[0] else (), str(folder))
                    group_column(run.items, options.group_column, str(folder))
                    update_manifest(run, group_column=options.group_column or run.manifest.group_column)
                    remember(run, options, options.tool)
                    async with kept_judge(first if folder == folders[0] else judging()) as own:
                        await judge_run(ReplyTable(run), own, shown)
                        note_tone(run, options.tone, shown)
                        await judge_branches(run, own, shown)

        complete(judge_all())
    return findings_of([Run(folder) for folder in folders], options)


def _holds_runs(folder: Path, out: Path | None) -> bool:
    """Whether a folder is a run or a folder of runs, as against one of logs with `out` made inside it."""
    if (folder / MANIFEST).exists() or all((folder / f"{n}.jsonl").exists() for n in ("items", "replies")):
        return True
    return any(manifest.parent.resolve() != out for manifest in folder.glob(f"*/{MANIFEST}"))


def _import(options: JudgeOptions, suite: Suite | None, progress: Progress) -> list[Path]:
    from demur.importing.storing import import_runs

    name = slug(file_title(split_side(each(options.source)[0])[0].absolute()))
    part = "-shard-{}-of-{}".format(*options.shard) if options.shard else ""
    parent = Path(options.out or Path("runs", name + part))
    return import_runs(
        options, suite, lambda models: subfolders(parent, models) if models[1:] else [parent], progress
    )


judge = public("judge", JudgeOptions, lambda options: judge_findings(options).figures)
