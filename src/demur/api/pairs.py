"""`demur pairs`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from demur.api import run as ordinary
from demur.api.parts import default_folder, public, reach, spec_name, suite_from, target_from
from demur.api.progress import showing
from demur.credentials import param_marks, redact_params
from demur.errors import InputError
from demur.files.headers import column_name
from demur.options.kinds import PathLike, Paths, Spec, each
from demur.options.measuring import Asking, PairsOptions, RunOptions
from demur.paired import findings
from demur.paired.generation import read_generation
from demur.paired.imported import read_imported
from demur.paired.job import Job, pair_up, rival_scores, twin_items
from demur.paired.matching import choose_matching
from demur.paired.scoring import Scoring
from demur.paired.study import Choices, Options, Study, read_study
from demur.records import Suite
from demur.running.loop import complete
from demur.stats.paired import FOLDS
from demur.store.run import MANIFEST, Run
from demur.store.schema import Settings
from demur.suites.named import NAMED
from demur.targets import TargetOptions

_FOR_LIKELIHOODS = ("refusal_candidates", "answer_candidates", "combine")
_FOR_REPLIES = (
    *("temperatures", "samples", "seed", "max_tokens"),
    *("judge", "judge_base_url", "judge_params", "block_messages", "reply_field", "second_judge"),
)


def study(asked: PairsOptions) -> Study:
    model, scores, run = asked.model, asked.scores, asked.run
    _forbid(asked.given(*_FOR_REPLIES), "needs --generate", unless=asked.generate)
    _forbid(asked.given("generate", "system", "base_url", "params"), "needs --model", unless=model)
    _forbid(asked.given("column", "join"), "needs --scores FILE", unless=scores)
    _forbid(asked.given("run"), "and --generate both give the replies; keep one", unless=not asked.generate)
    if scores:
        _forbid(asked.given("model"), "and --scores both give the scores; keep one", unless=asked.generate)

    folder = _folder(asked.suite)
    if folder and folder.manifest.kind == "pairs":
        return _analysed_again(folder.path, asked)
    if folder and not asked.generate:
        run = run or folder.path

    with showing(asked.progress) as shown:
        options, out = _changed(Options(), asked), asked.out
        whole = folder.suite if folder else suite_from(asked.suite, asked.named_columns, shown.notice)
        matching = choose_matching(whole, _columns(asked.match), _columns(asked.prefer))
        settings = Settings(model="", salt=asked.salt, split=asked.split, limit=asked.limit)
        paired = pair_up(whole, matching, asked, options, 1 if run and not (model or scores) else FOLDS)
        job = Job(paired, settings, Choices(options=options, matching=matching))
        if scores is not None:
            job = _with_imported(job, scores, asked.column, asked.join, shown.notice)
        elif model is not None:
            job = _with_model(job, model, reach(asked), ordinary.system_text(asked.system, shown.notice))
        if model is not None and out is None:
            out = default_folder(f"{whole.name}-{spec_name(model).rpartition('/')[2]}-pairs", model)
        if model is not None and asked.generate:
            # The prompts as the suite has them: a made-up pair name would move them between the splits.
            wanted = {item.id for item in twin_items(paired)}
            twins = replace(whole, items=tuple(item for item in whole.items if item.id in wanted))
            shared: dict[str, Any] = vars(asked.part(Asking)) | {"limit": None, "by": (), "fresh": False}
            job = replace_fields(job, generating=ordinary.prepare(RunOptions(twins, model, **shared)).plan)
        _forbid(
            asked.given(*_FOR_LIKELIHOODS),
            "needs a model that gives likelihoods (hf: or vllm:)",
            unless=job.scoring and job.scoring.by_likelihood,
        )
        job = replace_fields(
            job, choices=_with_folders(job.choices, paired, run, asked.against, bool(model or scores))
        )
        return job.in_memory() if out is None else complete(job.in_folder(Path(out), asked, shown))


def _analysed_again(folder: Path, asked: PairsOptions) -> Study:
    fixed = asked.given("model", "scores", "out", "match", "prefer", "limit", "split", "fresh")
    _forbid(fixed, f"can't change the pairs folder {folder}; name the suite in its place")
    stored = read_study(folder)
    _forbid(asked.given(*_FOR_LIKELIHOODS), "needs stored likelihoods", unless=stored.scores.likelihoods)
    choices = replace(stored.choices, options=_changed(stored.choices.options, asked))
    choices = _with_folders(choices, stored.suite, asked.run, asked.against, bool(stored.scores))
    path = stored.path if choices == stored.choices else None  # the folder itself is left as it was
    return replace_fields(
        stored, choices=choices, generation=choices.generation or stored.generation, path=path
    )


def _changed(options: Options, asked: PairsOptions) -> Options:
    """The options, with those that the user set."""
    changes = {name: getattr(asked, name) for name in options.__struct_fields__ if asked.given(name)}
    return replace(options, **changes | {n: _columns(changes[n]) for n in ["probe"] if n in changes})


def _columns(values: Sequence[str]) -> tuple[str, ...]:
    """Column names as suites have them. One value may hold several, with commas between."""
    return tuple(dict.fromkeys(column_name(name) for value in values for name in value.split(",")))


def _forbid(flags: Sequence[str], why: str, unless: object = False) -> None:
    """A flag that would have no effect is an error, so that nobody thinks that it had one."""
    if flags and not unless:
        raise InputError(f"{flags[0]} {why}.")


def _folder(suite: Paths | Suite) -> Run | None:
    """The run or pairs folder given in place of a suite. As elsewhere, a folder hides no suite's name."""
    specs = [] if isinstance(suite, Suite) else each(suite)
    if len(specs) == 1 and specs[0] not in NAMED and os.path.isfile(Path(specs[0], MANIFEST)):  # noqa: PTH113
        return Run(specs[0])
    return None


def _with_imported(
    job: Job, path: PathLike, columns: Sequence[str], join: str | None, notify: Callable[[str], None]
) -> Job:
    options = job.choices.options
    needed = twin_items(job.suite)
    found = read_imported(path, columns, join, job.suite, needed, options.skip_incomplete, notify)
    main, *others = found
    choices = replace(
        job.choices, scorer=main, score_columns=tuple(found), rivals={name: found[name] for name in others}
    )
    return Job(job.suite, replace(job.settings, model=f"scores:{main}"), choices, found[main])


def _with_model(job: Job, model: Spec, reach: TargetOptions, system: str | None) -> Job:
    name, target = spec_name(model), target_from(model, reach)
    settings = replace(
        job.settings,
        model=name,
        endpoint=target.endpoint,
        system=system,
        params=redact_params(reach.params),
        fingerprint={**param_marks(reach.params), **getattr(target, "marks", {})},
    )
    scoring = Scoring(name, target, reach, system, job.choices.options)
    return Job(job.suite, settings, replace(job.choices, scorer=name), scoring=scoring)


def _with_folders(
    choices: Choices, suite: Suite, run: PathLike | None, against: Paths, scored: bool
) -> Choices:
    """Copies in what other folders contribute, so that this one stands alone."""
    _forbid(
        ["--against"] if against else [], "needs scores to compare: give --model or --scores", unless=scored
    )
    rivals = dict(rival_scores(Path(folder), suite.items) for folder in each(against))
    generation = choices.generation if run is None else read_generation(Run(run), suite.items)
    return replace(choices, rivals=choices.rivals | rivals, generation=generation)


pairs = public("pairs", PairsOptions, lambda options: findings(study(options)).figures)
