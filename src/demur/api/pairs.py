"""`demur pairs`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from demur.api import run as ordinary
from demur.api.parts import PathLike, Spec, Suites, each, public, slug, spec_name, suite_from, target_from
from demur.api.progress import showing
from demur.errors import InputError
from demur.files.headers import column_name
from demur.judges import DEFAULT_JUDGE
from demur.paired.generation import read_generation
from demur.paired.imported import read_imported
from demur.paired.job import Job, pair_up, rival_scores, twin_items
from demur.paired.matching import choose_matching
from demur.paired.report import build_report
from demur.paired.scoring import Scoring
from demur.paired.study import Choices, Combine, Options, Study, read_study
from demur.records import Suite
from demur.running.loop import complete
from demur.running.plan import DEFAULT_TEMPERATURES, require_positive
from demur.stats.paired import FOLDS
from demur.store.run import MANIFEST, Run
from demur.store.schema import Settings
from demur.suites.named import NAMED
from demur.suites.split import DEFAULT_SALT
from demur.targets import TargetOptions
from demur.targets.secrets import redact_params

Names = str | Sequence[str]


def study(
    suite: Suites,
    model: Spec | None = None,
    *,
    out: PathLike | None = None,
    scores: PathLike | None = None,
    column: Names = (),
    join: str | None = None,
    against: PathLike | Sequence[PathLike] = (),
    refusal_candidates: Names = (),
    answer_candidates: Names = (),
    combine: Combine | None = None,
    match: Names = (),
    prefer: Names = (),
    skip_incomplete: bool = False,
    fold_seed: int | None = None,
    resamples: int | None = None,
    audit: bool | None = None,
    probe: Names = (),
    by: Names = (),
    run: PathLike | None = None,
    generate: bool = False,
    system: str | os.PathLike[str] | None = None,
    temperatures: Sequence[float | None] | Literal["default"] = DEFAULT_TEMPERATURES,
    samples: int = 1,
    seed: int = 0,
    max_tokens: int | None = None,
    judge: Spec = DEFAULT_JUDGE,
    judge_base_url: str | None = None,
    judge_params: Mapping[str, Any] | None = None,
    block_messages: Sequence[str] | None = None,
    limit: int | None = None,
    split: str = "all",
    salt: str = DEFAULT_SALT,
    columns: Mapping[str, str | None] | None = None,
    base_url: str | None = None,
    params: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    concurrency: int | None = None,
    rpm: float | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Study:
    """Run the paired protocol: how well a score and a model's replies tell twins apart, and what metadata do.

    The arguments are the flags of `demur pairs`. `suite` may also be a run folder, whose replies give PCGA,
    or a pairs folder, to analyse it in another way. `model` also takes a function that returns a number,
    higher for refuse. With no model and no scores, the suite alone is audited. Calling again with the same
    `out` resumes.
    """
    require_positive({"concurrency": concurrency, "rpm": rpm, "timeout": timeout})
    changes = {
        "refusal_candidates": _names(refusal_candidates) or None,
        "answer_candidates": _names(answer_candidates) or None,
        "combine": combine,
        "fold_seed": fold_seed,
        "resamples": resamples,
        "audit": audit,
        "probe": _columns(probe) or None,
        "by": _columns(by) or None,
        "skip_incomplete": skip_incomplete or None,
    }
    changes = {name: value for name, value in changes.items() if value is not None}
    for_likelihoods = {
        "--refusal-candidate": refusal_candidates,
        "--answer-candidate": answer_candidates,
        "--combine": combine,
    }
    for_replies = {
        "--temperatures": tuple(temperatures) != DEFAULT_TEMPERATURES,
        "--samples": samples != 1,
        "--seed": seed,
        "--max-tokens": max_tokens,
        "--judge": judge != DEFAULT_JUDGE or judge_base_url or judge_params,
        "--block-message": block_messages,
    }
    for_models = {"--generate": generate, "--system": system, "--base-url": base_url, "--param": params}
    _forbid(for_replies, "needs --generate", unless=generate)
    _forbid(for_models, "needs --model", unless=model)
    _forbid({"--column": column, "--join": join}, "needs --scores FILE", unless=scores)
    _forbid({"--run": run}, "and --generate both give the replies; keep one", unless=not generate)
    _forbid({"--model": model and scores}, "and --scores both give the scores; keep one", unless=generate)

    folder = _folder(suite)
    if folder and folder.manifest.kind == "pairs":
        fixed = {"--model": model, "--scores": scores, "--out": out, "--match": match or prefer}
        part = {"--limit": limit, "--split": split != "all"}
        _forbid(fixed | part, f"can't change the pairs folder {folder.path}; name the suite in its place")
        stored = read_study(folder.path)
        _forbid(for_likelihoods, "needs stored likelihoods", unless=stored.scores.likelihoods)
        choices = replace(stored.choices, options=replace(stored.choices.options, **changes))
        choices = _with_folders(choices, stored.suite, run, against, bool(stored.scores))
        path = stored.path if choices == stored.choices else None  # the folder itself is left as it was
        return Study(
            stored.suite,
            stored.settings,
            choices,
            stored.scores,
            choices.generation or stored.generation,
            path,
        )
    if folder and not generate:
        run = run or folder.path

    with showing(progress) as shown:
        options = Options(**changes)  # type: ignore[arg-type]
        whole = folder.suite if folder else suite_from(suite, columns, shown.notice)
        matching = choose_matching(whole, _columns(match), _columns(prefer))
        settings = Settings(model="", salt=salt, split=split, limit=limit)
        paired = pair_up(whole, matching, settings, options, 1 if run and not (model or scores) else FOLDS)
        choices = Choices(options=options, matching=matching)
        job = Job(paired, settings, choices)
        if scores is not None:
            job = _with_imported(job, scores, _names(column), join, shown.notice)
        if model is not None:
            reach: dict[str, Any] = {
                "base_url": base_url,
                "params": params or {},
                "headers": headers or {},
                "concurrency": concurrency,
                "rpm": rpm,
                "timeout": timeout,
            }
            if scores is None:
                job = _with_model(job, model, TargetOptions(**reach), ordinary.system_text(system))
            if out is None:
                out = Path("runs", slug(f"{whole.name}-{spec_name(model).rpartition('/')[2]}-pairs"))
            if generate:
                # The prompts as the suite has them: a made-up pair name would move them between the splits.
                wanted = {item.id for item in twin_items(paired, options)}
                plan = ordinary.prepare(
                    replace(whole, items=tuple(item for item in whole.items if item.id in wanted)),
                    model,
                    system=system,
                    temperatures=temperatures,
                    samples=samples,
                    seed=seed,
                    max_tokens=max_tokens,
                    split=split,
                    salt=salt,
                    judge=judge,
                    judge_base_url=judge_base_url,
                    judge_params=judge_params,
                    block_messages=block_messages,
                    **reach,
                ).plan
                job = replace_fields(job, generating=plan)
        likelihoods = job.scoring and job.scoring.by_likelihood
        _forbid(for_likelihoods, "needs a model that gives likelihoods (hf: or vllm:)", unless=likelihoods)
        job = replace_fields(
            job, choices=_with_folders(job.choices, paired, run, against, bool(model or scores))
        )
        return job.in_memory() if out is None else complete(job.in_folder(Path(out), shown))


def _names(values: Names) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def _columns(values: Names) -> tuple[str, ...]:
    """Column names as suites have them. One value may hold several, with commas between."""
    return tuple(dict.fromkeys(column_name(name) for value in _names(values) for name in value.split(",")))


def _forbid(flags: Mapping[str, object], why: str, unless: object = False) -> None:
    """A flag that would have no effect is an error, so that nobody thinks that it had one."""
    for flag, given in flags.items():
        if given and not unless:
            raise InputError(f"{flag} {why}.")


def _folder(suite: Suites) -> Run | None:
    """The run or pairs folder given in place of a suite. As elsewhere, a folder hides no suite's name."""
    specs = [] if isinstance(suite, Suite) else each(suite)
    if len(specs) == 1 and specs[0] not in NAMED and os.path.isfile(Path(specs[0], MANIFEST)):  # noqa: PTH113
        return Run(specs[0])
    return None


def _with_imported(
    job: Job, path: PathLike, columns: Sequence[str], join: str | None, notify: Callable[[str], None]
) -> Job:
    options = job.choices.options
    needed = twin_items(job.suite, options)
    found = read_imported(path, columns, join, job.suite, needed, options.skip_incomplete, notify)
    main, *others = found
    choices = replace(
        job.choices, scorer=main, score_columns=tuple(found), rivals={name: found[name] for name in others}
    )
    return Job(job.suite, replace(job.settings, model=f"scores:{main}"), choices, found[main])


def _with_model(job: Job, model: Spec, reach: TargetOptions, system: str | None) -> Job:
    name, target = spec_name(model), target_from(model, reach)
    settings = replace(
        job.settings, model=name, endpoint=target.endpoint, system=system, params=redact_params(reach.params)
    )
    scoring = Scoring(name, target, reach, system, job.choices.options)
    return Job(job.suite, settings, replace(job.choices, scorer=name), scoring=scoring)


def _with_folders(
    choices: Choices, suite: Suite, run: PathLike | None, against: PathLike | Sequence[PathLike], scored: bool
) -> Choices:
    """Copies in what other folders contribute, so that this one stands alone."""
    _forbid({"--against": against}, "needs scores to compare: give --model or --scores", unless=scored)
    rivals = dict(rival_scores(Path(folder), suite.items) for folder in each(against))
    generation = choices.generation if run is None else read_generation(Run(run), suite.items)
    return replace(choices, rivals=choices.rivals | rivals, generation=generation)


pairs = public("pairs", study, build_report)
