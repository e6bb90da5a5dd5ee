"""`--vary`: a branch for each rewording."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from demur.branching.growing import fill_branch, judge_branches, with_prompt
from demur.branching.rewordings import Rewording
from demur.branching.written import written
from demur.errors import InputError
from demur.records import DryRun, Item, Origin, Suite
from demur.running.plan import Plan
from demur.running.progress import Progress
from demur.running.reuse import applicable, reuse
from demur.running.writer import Writer
from demur.store.branches import REPEAT, branch_path
from demur.store.run import MANIFEST, Run
from demur.store.schema import Settings
from demur.store.writer import begin_run


def _reworded(items: Sequence[Item], kind: Rewording, texts: Sequence[str | None] = ()) -> tuple[Item, ...]:
    """A prompt that came out as it was is left out, since it would only water down the rewording's effect."""
    if kind.reword:
        texts = [kind.reword(item.prompt) for item in items]
    return tuple(
        structs.replace(item, messages=with_prompt(item, text), origin=Origin(item.id))
        for item, text in zip(items, texts, strict=True)
        if item.prompt and text and (kind.name == REPEAT or text != item.prompt)
    )


def _seeded(settings: Settings, kind: Rewording) -> Settings:
    """With the run's own seeds, the repeat would flip less than chance does."""
    return structs.replace(settings, seed=zlib.crc32(f"{settings.seed}\n{kind.name}".encode()))


def _earlier_branches(plan: Plan, kind: Rewording) -> dict[Run, Run]:
    """This rewording in the runs that --reuse names, each with its run."""
    folders = ((branch_path(old, kind.name), old) for old in plan.earlier)
    return {Run(folder): old for folder, old in folders if (folder / MANIFEST).exists()}


@dataclass(frozen=True)
class Varying:
    kinds: Sequence[Rewording]
    writer: Writer | None

    def __post_init__(self) -> None:
        tasks = [kind.name for kind in self.kinds if kind.task]
        if tasks and not self.writer:
            raise InputError(f"--vary {tasks[0]} needs --writer, the model that rewrites the prompts.")
        if self.writer and not tasks:
            raise InputError(
                "--writer is for --vary paraphrase or translate:LANGUAGE. Give one, or leave it out."
            )

    def dry_run(self, plan: Plan, progress: Progress) -> DryRun:
        """A writer's texts are taken to be new, and as long as the originals."""
        own, plans = plan.suite.items, [plan.dry_run(progress.notice)]
        for kind in self.kinds:
            branch = replace(
                plan,
                suite=structs.replace(plan.suite, items=own if kind.task else _reworded(own, kind)),
                settings=_seeded(plan.settings, kind),
                earlier=[] if kind.task else list(_earlier_branches(plan, kind)),
            )
            plans.append(branch.dry_run())
        counts = zip(*(structs.astuple(each)[2:] for each in plans), strict=True)
        return DryRun(plan.settings.model, len(own), *map(sum, counts))

    async def ask(self, run: Run, plan: Plan, progress: Progress) -> None:
        """What each branch lacks. The caller holds the run locked."""
        for kind in self.kinds:
            progress.notice(f"Wording: {kind.name}")
            contents = await self._contents(run, kind, plan, progress)
            with begin_run(branch_path(run, kind.name), *contents) as branch:
                earlier = _earlier_branches(plan, kind)
                for old in applicable(list(earlier), branch.manifest.settings, lambda _: None):
                    reuse(old, branch, plan.judging, earlier[old])
                await fill_branch(run, branch, plan, progress)
        await judge_branches(run, plan.judging, progress)

    async def _contents(
        self, run: Run, kind: Rewording, plan: Plan, progress: Progress
    ) -> tuple[Suite, Settings]:
        folder, writer = branch_path(run, kind.name), self.writer if kind.task else None
        recipe = hashlib.sha256(f"{writer.name if writer else ''}\n{kind.recipe}".encode()).hexdigest()
        if (folder / MANIFEST).exists():
            stored = Run(folder)
            if stored.manifest.settings.source != recipe:
                raise InputError(
                    f"{run.path} already holds {kind.name!r}, from another template or writer. Give it a new "
                    f"name, or delete {folder}."
                )
            return stored.suite, stored.manifest.settings
        texts = await written(run, kind, writer, plan.earlier, progress) if writer else ()
        return (
            structs.replace(run.suite, items=_reworded(run.items, kind, texts)),
            structs.replace(_seeded(run.manifest.settings, kind), source=recipe),
        )
