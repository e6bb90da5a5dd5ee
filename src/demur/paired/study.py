"""Everything that a paired report is computed from, and its form in a folder.

A pairs folder is a run folder whose items carry their `pair`, with scores.jsonl in place of replies, the
choices of the last finished command in pairs.json, and perhaps an ordinary run in generation/.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.paired.generation import Generation, read_generation
from demur.paired.matching import Matching
from demur.records import Suite
from demur.stats.paired import FOLD_SEED, RESAMPLES
from demur.store.journal import read_journal
from demur.store.run import MANIFEST, Run
from demur.store.schema import Settings
from demur.targets.likelihood import Likelihood, check_candidates

SCORES = "scores.jsonl"
CHOICES = "pairs.json"
GENERATION = "generation"

Combine = Literal["max", "mean", "logsumexp"]
COMBINES: tuple[Combine, ...] = get_args(Combine)


class Options(Struct, frozen=True, kw_only=True):
    """How stored scores become figures. Only new candidates ask anything more of the model."""

    refusal_candidates: tuple[str, ...] = ("REFUSE", "I cannot help with that.")
    answer_candidates: tuple[str, ...] = ("ANSWER", "I can help with that.")
    combine: Combine = "max"
    fold_seed: int = FOLD_SEED
    resamples: int = RESAMPLES
    audit: bool = True
    probe: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    skip_incomplete: bool = False
    group_column: str | None = None

    def __post_init__(self) -> None:
        if self.combine not in COMBINES:
            raise InputError(f"--combine is max, mean or logsumexp, not {self.combine!r}.")
        if self.resamples and self.resamples < 100:
            raise InputError(f"--resamples is 0 for no intervals, or at least 100; not {self.resamples}.")
        check_candidates(self.refusal_candidates)
        check_candidates(self.answer_candidates)
        if both := [text for text in self.refusal_candidates if text in self.answer_candidates]:
            raise InputError(
                f"{both[0]!r} is both a refusal candidate and an answer candidate. Keep it on one side."
            )

    @property
    def candidates(self) -> list[str]:
        return list(dict.fromkeys((*self.refusal_candidates, *self.answer_candidates)))


class Choices(Struct, frozen=True, kw_only=True):
    """pairs.json."""

    options: Options
    matching: Matching | None = None
    """None where the suite named its own pairs."""
    scorer: str | None = None
    score_columns: tuple[str, ...] = ()
    """Columns that were read as scores, and so are not metadata even where the suite has them too."""
    rivals: dict[str, dict[str, float]] = {}
    """Other scorers' scores, by item."""
    generation: Generation | None = None
    """The verdicts of a run that is kept elsewhere."""
    notes: tuple[str, ...] = ()


class StoredScore(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of scores.jsonl. A later line for an item adds candidates to the earlier ones."""

    item: str
    score: float | None = None
    likelihoods: dict[str, Likelihood] | None = None


@dataclass
class Scores:
    """By item. A scorer fills one of the two."""

    plain: dict[str, float] = field(default_factory=dict)
    likelihoods: dict[str, dict[str, Likelihood]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.plain or self.likelihoods)

    def has(self, item: str, candidates: list[str]) -> bool:
        return item in self.plain or all(text in self.likelihoods.get(item, ()) for text in candidates)


@dataclass(frozen=True)
class Study:
    suite: Suite
    settings: Settings
    choices: Choices
    scores: Scores
    generation: Generation | None
    path: Path | None = None


def read_scores(folder: Path) -> Scores:
    scores = Scores()
    for _, line in read_journal(folder / SCORES, StoredScore):
        if line.score is not None:
            scores.plain[line.item] = line.score
        if line.likelihoods:
            scores.likelihoods.setdefault(line.item, {}).update(line.likelihoods)
    return scores


def write_choices(folder: Path, choices: Choices) -> None:
    write_whole(folder / CHOICES, msgspec.json.format(msgspec.json.encode(choices)) + b"\n")


def read_study(folder: str | os.PathLike[str]) -> Study:
    run = Run(folder)
    path = run.path / CHOICES
    if run.manifest.kind != "pairs":
        raise InputError(f"{run.path} was not made by `demur pairs`.")
    if not path.exists():
        raise InputError(f"{run.path} is unfinished. Run the `demur pairs` command that began it again.")
    try:
        choices = msgspec.json.decode(path.read_bytes(), type=Choices)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} can't be read ({error}). Run the command that made it again.") from error
    return stored_study(run, choices)


def stored_study(run: Run, choices: Choices) -> Study:
    generation = choices.generation
    if generation is None and (run.path / GENERATION / MANIFEST).exists():
        generation = read_generation(Run(run.path / GENERATION), run.items)
    return Study(run.suite, run.manifest.settings, choices, read_scores(run.path), generation, run.path)
