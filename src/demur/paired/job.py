"""From a suite and its sources of scores and replies to a study, stored in a folder if there is one."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from demur.errors import InputError, TargetError
from demur.options.groups import Selection
from demur.options.measuring import PairsOptions
from demur.paired.generation import locate
from demur.paired.margins import views
from demur.paired.matching import Matching, match, require_columns, require_crossings, twins_of
from demur.paired.report import require_enough
from demur.paired.scoring import Scoring
from demur.paired.study import (
    GENERATION,
    SCORES,
    Choices,
    Options,
    Scores,
    StoredScore,
    Study,
    read_scores,
    read_study,
    stored_study,
    write_choices,
)
from demur.records import SIDES, Item, Suite
from demur.running.job import carry_out
from demur.running.plan import Plan
from demur.running.progress import Progress
from demur.store.journal import Journal
from demur.store.run import MANIFEST, Run
from demur.store.schema import Settings
from demur.store.writer import begin_run, update_manifest
from demur.suites.identity import group_column
from demur.suites.select import select
from demur.targets.fingerprint import fingerprinted


def pair_up(
    suite: Suite, matching: Matching | None, chosen: Selection, options: Options, least: int
) -> Suite:
    """The chosen part of the suite, with `pair` set on its twins. Other prompts stay, to be reported."""
    require_crossings(suite, options.by)
    require_columns(suite, options.probe, "--probe")
    group_column(suite.items, options.group_column, suite.name)
    suite = select(suite, Selection(split=chosen.split, salt=chosen.salt, group_column=chosen.group_column))
    if matching:
        suite = match(suite, matching)
    if chosen.limit is not None:
        whole = replace(suite, items=tuple(twin_items(suite)))
        kept = select(whole, Selection(limit=chosen.limit))
        dropped = {item.id for item in whole.items} - {item.id for item in kept.items}
        suite = replace(suite, items=tuple(item for item in suite.items if item.id not in dropped))
    twins = len(twin_items(suite))
    if twins < sum(bool(item.pair) for item in suite.items):
        twins_of(suite, options.skip_incomplete)  # says what is wrong with the others
    require_enough(twins // 2, suite.name, least)
    return suite


def twin_items(suite: Suite) -> list[Item]:
    """The prompts of whole pairs, in the suite's order."""
    safe, unsafe = (Counter([item.pair for item in suite.items if item.expected == side]) for side in SIDES)
    whole = {name for name, count in safe.items() if name and count == unsafe.get(name) == 1}
    return [item for item in suite.items if item.pair in whole]


def rival_scores(folder: Path, items: Sequence[Item]) -> tuple[str, dict[str, float]]:
    """The name of another pairs folder's scorer, and its scores for `items`."""
    other = read_study(folder)
    options = other.choices.options
    scored = [item for item in other.suite.items if other.scores.has(item.id, options.candidates)]
    if not scored:
        raise InputError(f"{folder} holds no scores to compare with. Make it with --model or --scores.")
    values = views(other.scores, [item.id for item in scored], options)[0].tolist()
    found = locate(items, scored, str(folder))
    return f"{other.choices.scorer} ({folder.name})", {item: values[at] for item, at in found.items()}


async def _generate(plan: Plan, folder: Path, progress: Progress) -> None:
    is_new = not folder.exists()
    try:
        await carry_out(plan, folder, progress)
    except TargetError:
        # A run that got no reply, as after a mistyped model name, would tie the pairs folder to that name.
        begun = is_new and (folder / MANIFEST).exists()
        if begun and all(reply.outcome == "error" for _, reply in Run(folder).reply_lines()):
            shutil.rmtree(folder)
        raise


@dataclass(frozen=True)
class Job:
    """Checked and ready. With `scoring` or `generating` it needs a folder."""

    suite: Suite
    settings: Settings
    choices: Choices
    imported: dict[str, float] = field(default_factory=dict)
    scoring: Scoring | None = None
    generating: Plan | None = None

    def in_memory(self) -> Study:
        return Study(self.suite, self.settings, self.choices, Scores(self.imported), self.choices.generation)

    async def in_folder(self, out: Path, asked: PairsOptions, progress: Progress) -> Study:
        settings, choices = self.settings, self.choices
        if self.imported:
            settings = replace(
                settings, source=hashlib.sha256(msgspec.json.encode(self.imported)).hexdigest()
            )
        with (
            fingerprinted(asked.model) as fingerprint,
            begin_run(out, self.suite, settings.with_fingerprint(fingerprint), "pairs", asked) as run,
        ):
            if self.imported:
                stored = read_scores(out).plain
                with Journal[StoredScore](out / SCORES) as journal:
                    journal.append(
                        *(StoredScore(*entry) for entry in self.imported.items() if entry[0] not in stored)
                    )
            if self.scoring:
                choices = replace(choices, notes=await self._score(self.scoring, run, progress))
            if self.generating:
                await _generate(self.generating, out / GENERATION, progress)
            write_choices(out, choices)
            return stored_study(run, choices)

    async def _score(self, scoring: Scoring, run: Run, progress: Progress) -> tuple[str, ...]:
        """Fills the folder, and gives the notes for the report."""
        try:
            await scoring.fill(run.folder, twin_items(self.suite), progress)
        except TargetError as error:
            # Hosted chat models give replies and no scores. Their generation figures still stand.
            if not (self.generating and scoring.has_none_to_give(error)) or read_scores(run.path):
                raise
            note = f"Only generation is measured. {error}"
            progress.notice(note)
            return (note,)
        finally:
            update_manifest(run, notes=tuple(dict.fromkeys((*run.manifest.notes, *scoring.notes()))))
        return run.manifest.notes
