from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from demur.cli.config import ConfigFile
from demur.cli.flags import Json, takes
from demur.cli.printing import conclude, emit, resumable, tell
from demur.options.measuring import RunOptions

_NO_SYSTEM = "none"


@takes(RunOptions)
def run(
    model: Annotated[
        list[str], Option(metavar="SPEC", help="provider:model, such as ollama:qwen2.5:1.5b. Repeatable.")
    ],
    system: Annotated[
        list[str] | None, Option(metavar="FILE", help="A system prompt, or the word none. Repeatable.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the requests and tokens, and send nothing.")
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Ask a model, judge its replies, and report both rates.

    Each reply is stored as it arrives, and the same command resumes. Several models or system prompts give
    a run each, in folders under --out. The suites and flags can also stand under [run] in demur.toml.
    """
    from demur.api.parts import slug, subfolders, suite_from
    from demur.api.run import prepare
    from demur.reporting.board import board_findings
    from demur.reporting.dry_run import dry_run_findings
    from demur.reporting.run import run_findings
    from demur.running.loop import complete
    from demur.store.items import packed_if_large

    options = RunOptions(**flags, model=model[0], progress=True)
    suite = packed_if_large(suite_from(options.suite, options.named_columns, tell))
    systems = [None if name == _NO_SYSTEM else Path(name) for name in dict.fromkeys(system or [_NO_SYSTEM])]
    variants = list(product(dict.fromkeys(model), systems))
    folders = [options.out]
    if len(variants) > 1:
        names = (f"{spec}+{file.stem}" if file else spec for spec, file in variants)
        folders = list(subfolders(Path(options.out or Path("runs", slug(suite.name))), names))

    with resumable():
        jobs = [
            prepare(replace(options, suite=suite, model=spec, system=file, out=folder))
            for (spec, file), folder in zip(variants, folders, strict=True)
        ]
        tallies = [] if dry_run else [complete(job.tally()) for job in jobs]
    if dry_run:
        emit(dry_run_findings([job.dry_run() for job in jobs]), as_json)
    elif len(jobs) > 1:
        conclude(board_findings(tallies, options.by), as_json)
    else:
        conclude(run_findings(tallies[0], options.by), as_json)
