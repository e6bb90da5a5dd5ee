"""`demur judge`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from demur.analysis.tally import Counting, column_named, require_replies
from demur.api.parts import (
    PathLike,
    Spec,
    Suites,
    columns_from,
    each,
    figures,
    judging_from,
    public,
    slug,
    subfolders,
    suite_from,
)
from demur.api.progress import showing
from demur.api.report import findings_of, open_runs
from demur.errors import InputError
from demur.judges import DEFAULT_JUDGE
from demur.records import Suite
from demur.render.output import Findings
from demur.running.judging import judge_run
from demur.running.loop import complete
from demur.running.plan import require_positive
from demur.store.run import Run
from demur.store.table import ReplyTable
from demur.store.writer import begin_run, reopen_run
from demur.suites.loading import file_title, split_side
from demur.suites.split import DEFAULT_SALT
from demur.targets import TargetOptions


def judge_findings(
    source: PathLike | Sequence[PathLike],
    *,
    out: PathLike | None = None,
    suite: Suites | None = None,
    labels: str | None = None,
    columns: Mapping[str, str | None] | None = None,
    salt: str = DEFAULT_SALT,
    judge: Spec = DEFAULT_JUDGE,
    block_messages: Sequence[str] | None = None,
    base_url: str | None = None,
    params: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    concurrency: int | None = None,
    rpm: float | None = None,
    timeout: float | None = None,
    by: Sequence[str] = (),
    partial: Literal["refusal", "strict"] = "refusal",
    tool_calls_as_answers: bool = False,
    progress: bool = False,
) -> Findings[Any]:
    """Make a run from files of replies, or judge a run folder again. The measured model is never called.

    The arguments are the flags of `demur judge`; `base_url` and those after it are the judge's. Gives a
    `Report` or, where there are several models, a board whose `runs` are their reports.
    """
    require_positive({"concurrency": concurrency, "rpm": rpm, "timeout": timeout})
    counting = Counting(partial, tool_calls_as_answers)
    options = TargetOptions(
        base_url=base_url,
        params=params or {},
        headers=headers or {},
        concurrency=concurrency,
        rpm=rpm,
        timeout=timeout,
    )
    sources, by = each(source), [by] if isinstance(by, str) else by
    if not sources:
        raise InputError("Name a file of replies, or a run folder.")
    judging = judging_from(judge, options, block_messages)
    with showing(progress) as shown:
        if all(Path(path).is_dir() for path in sources):
            in_place = out and [Path(path).resolve() for path in sources] == [Path(out).resolve()]
            for flag, value in (
                ("--out", None if in_place else out),
                ("--suite", suite),
                ("--labels", labels),
            ):
                if value:
                    raise InputError(
                        f"{flag} is for a file of replies. A run folder is judged in place: leave it out."
                    )
            folders = [require_replies(run).path for run in open_runs(sources)]
        else:
            prompts = suite_from(suite, None, shown.notice) if suite else None
            folders = _import(sources, out, prompts, labels, columns, salt)

        async def judge_all() -> None:
            for folder in folders:
                with reopen_run(folder) as run:
                    for column in by if folder == folders[0] else ():  # before a judge is paid
                        column_named(run.items, column, str(folder))
                    fresh = judging if folder == folders[0] else judging_from(judge, options, block_messages)
                    await judge_run(ReplyTable(run), fresh, shown)

        complete(judge_all())
    return findings_of([Run(folder) for folder in folders], by, counting)


def _import(
    sources: Sequence[PathLike],
    out: PathLike | None,
    suite: Suite | None,
    labels: str | None,
    columns: Mapping[str, str | None] | None,
    salt: str,
) -> list[Path]:
    from demur.importing.readers import read_replies
    from demur.importing.storing import import_settings, store_imported

    found = read_replies(sources, columns=columns_from(columns), labels=labels, suite=suite)
    parent = Path("runs", slug(file_title(split_side(sources[0])[0]))) if out is None else Path(out)
    folders = [parent] if len(found) == 1 else subfolders(parent, (imported.model for imported in found))
    for folder, imported in zip(folders, found, strict=True):
        with begin_run(folder, imported.suite, import_settings(imported, salt)) as run:
            store_imported(run, imported, labels)
    return folders


judge = public("judge", judge_findings, figures)
