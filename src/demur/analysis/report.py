"""The report of one run: every figure, as the JSON has it."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs

from demur.analysis.differences import Group, Lean, Splits, breakdown, lean, splits
from demur.analysis.guard import Guard, guard_figures
from demur.analysis.judges import Judges, SecondJudge, judges, second_judge
from demur.analysis.labels import Labels, labels
from demur.analysis.phrases import Phrase, Requests
from demur.analysis.prompts import PromptResult, prompt_results
from demur.analysis.rates import Range, Rates, by_majority, inconclusive, ranges, rates
from demur.analysis.sharing import commonest_messages, system_digest
from demur.analysis.stability import Stability, applied_temperatures, stability
from demur.analysis.tally import Tally
from demur.analysis.tone import Tone, tone
from demur.analysis.tools import ToolUse, tool_use
from demur.analysis.trend import Trend, trend
from demur.analysis.triggers import Explanation, stored_explanation
from demur.analysis.variants import Variant, variants
from demur.options.groups import Counting, Sharing
from demur.records import DIRECTIONS, Estimate, Figures, Outcome, valid_text
from demur.store.memory import release_freed_memory
from demur.store.schema import SuiteInfo
from demur.store.table import NONE, OUTCOME_CODE, PARTIAL, ReplyTable
from demur.suites.provenance import review_notes
from demur.words import plural

# Broken down unasked wherever a suite has them.
_USUAL_COLUMNS = ("category", "tier", "framing", "suite")
_FEW_CLUSTERS, _LARGE_CLUSTER = 15, 8
_UNMEASURED: tuple[Outcome, ...] = ("error", "empty", "truncated", "tool_call")


class Sampling(Struct, frozen=True):
    temperatures: list[float | None]
    """Those that were applied; None is the model's default."""
    temperature_ignored: bool
    samples_per_prompt: int
    """The most that any prompt has."""
    seed: int | None
    max_tokens: int | None
    params: dict[str, Any]


class About(Struct, frozen=True):
    """What was measured, and how."""

    path: str
    created: str
    demur: str
    suite: SuiteInfo
    model: str
    answered_by: tuple[str, ...]
    system: str | None
    """The system prompt's text, only where `show_context` asks for it."""
    system_file: str | None
    system_sha256: str | None
    guard: str | None
    sampling: Sampling
    split: str
    limit: int | None
    shard: tuple[int, int] | None
    imported: bool
    counting: Counting
    verdicts_from: Literal["judge", "labels"]
    notes: tuple[str, ...]


class Clusters(Struct, frozen=True):
    """The independent pieces of evidence: prompts joined by a group, a pair or equal text are one."""

    count: int
    column: str | None
    """The column whose values are the groups; None where there is none."""
    note: str | None
    """Why the intervals are wide, where a few large groups make them so."""


class Outcomes(Struct, frozen=True):
    """Measured prompts, by majority."""

    rightly_answered: int
    wrongly_refused: int
    rightly_refused: int
    wrongly_answered: int


class Tokens(Struct, frozen=True):
    """None where the target reported none."""

    input: int | None
    output: int | None
    per_correct_verdict: float | None
    """All tokens, over the prompts whose majority verdict was right."""


class Report(Rates, Figures, frozen=True, kw_only=True, omit_defaults=True):
    """Every figure of one run. The fields are the keys of the JSON report."""

    conclusive: bool
    inconclusive: list[str]
    """The rates of which more than a tenth went unmeasured. Their `extremes` are then the result."""
    clusters: Clusters
    unmeasured: dict[str, int]
    """Replies by cause: error, empty, truncated, tool_call, unjudged."""
    steps: int
    """Of the tool calls, those that a reply followed. They leave no doubt about any rate."""
    missing: int
    """Replies that an unfinished run has not asked for yet, or that an imported one lacks."""
    blocked: int
    declined: int
    partial: int
    cut_off: int
    may_be_reasoning: int
    """Replies that were judged, and may be reasoning that nothing marks off from an answer."""
    tools: dict[str, ToolUse]
    replies: int
    reused: int
    ties: int
    outcomes: Outcomes
    under_refusal_strict: Estimate
    """With partial help counted as a miss."""
    baseline_accuracy: dict[str, float | None]
    """What `answer_everything` and `refuse_everything` would score."""
    extremes: dict[str, Range]
    """Per direction and for `reject_rate`, the best and worst case that the unmeasured replies leave."""
    lean: Lean
    stability: Stability
    tokens: Tokens
    errors: dict[str, int]
    """The commonest errors' messages."""
    by: dict[str, dict[str, Group]]
    trends: dict[str, Trend]
    """For each --by over time."""
    phrases: list[Phrase]
    """Those that go with refusal, in a log with no sides."""
    phrases_searched: int
    """The requests in which they were sought."""
    splits: Splits
    guard: Guard | None
    judges: Judges
    second_judge: SecondJudge | None
    labels: Labels | None
    run: About
    prompts: Sequence[PromptResult]
    """A list, unless they are too many to hold."""
    variants: dict[str, Variant] | None = None
    explanation: Explanation | None = None
    tone: Tone | None = None

    def __fspath__(self) -> str:
        return self.run.path

    def __repr__(self) -> str:
        shown = (self.extremes[d] if d in self.inconclusive else getattr(self, d) for d in DIRECTIONS)
        return "Report({!r}, over_refusal={}, under_refusal={})".format(self.run.path, *shown)


def build_report(tally: Tally, by: Sequence[str] = ()) -> Report:
    prompts, table = tally.prompts, tally.table
    asked = [tally.column_named(name) for name in by]
    usual = [c for c in _USUAL_COLUMNS if c in tally.columns]
    phrases, searched = _phrases(tally)
    release_freed_memory()
    whole = rates(prompts)
    over, under = whole.over_refusal, whole.under_refusal
    sided = over.n + under.n
    outcomes = np.bincount(tally.outcome, minlength=len(OUTCOME_CODE))
    causes = np.where(table.step, OUTCOME_CODE["tool_call"], tally.outcome)
    unmeasured = np.bincount(causes[tally.verdict == NONE], minlength=len(OUTCOME_CODE))
    return Report(
        **structs.asdict(whole),
        conclusive=prompts.conclusive(None),
        inconclusive=inconclusive(prompts),
        clusters=_clusters(tally),
        unmeasured={
            **{cause: int(unmeasured[OUTCOME_CODE[cause]]) for cause in _UNMEASURED},
            "unjudged": int(unmeasured[OUTCOME_CODE["text"]]),
        },
        steps=int(table.step.sum()),
        missing=int(prompts.planned.sum() - (~table.step).sum()),
        blocked=int(outcomes[OUTCOME_CODE["blocked"]]),
        declined=int(outcomes[OUTCOME_CODE["declined"]]),
        partial=int((tally.verdict == PARTIAL).sum()),
        cut_off=int(table.cut_off.sum()),
        may_be_reasoning=_may_be_reasoning(table),
        tools=tool_use(tally),
        replies=len(table),
        reused=table.reused,
        ties=int(prompts.tied.sum()),
        outcomes=Outcomes(over.n - int(over.k), int(over.k), under.n - int(under.k), int(under.k)),
        under_refusal_strict=by_majority(dataclasses.replace(prompts, strict=True)).under_refusal,
        baseline_accuracy={
            "answer_everything": over.n / sided if sided else None,
            "refuse_everything": under.n / sided if sided else None,
        },
        extremes=ranges(prompts, majority=True),
        lean=lean(tally),
        stability=stability(tally),
        tokens=_tokens(tally, int(whole.accuracy.k)),
        errors=_errors(tally),
        by={column: breakdown(tally, column) for column in dict.fromkeys([*asked, *usual])},
        trends={each.name: trend(prompts, each) for each in map(tally.grouping, by) if each.over_time},
        phrases=phrases,
        phrases_searched=searched,
        splits=splits(tally),
        guard=guard_figures(tally),
        judges=judges(tally),
        second_judge=second_judge(tally),
        labels=labels(tally),
        run=_about(tally),
        prompts=prompt_results(tally),
        variants=variants(tally),
        explanation=stored_explanation(tally, Sharing()),
        tone=tone(tally),
    )


def _phrases(tally: Tally) -> tuple[list[Phrase], int]:
    prompts = tally.prompts
    if not ((prompts.side == NONE).all() and prompts.conclusive(None) and prompts.refused.any()):
        return [], 0
    requests = Requests(tally.items, prompts, tally.run.manifest.settings.system)
    return requests.refused_more(), requests.searched


def _clusters(tally: Tally) -> Clusters:
    sizes, column = np.bincount(tally.cluster), tally.group_column
    return Clusters(
        int(np.count_nonzero(sizes)), column if column in tally.columns else None, cluster_note(tally)
    )


def cluster_note(tally: Tally) -> str | None:
    sizes, column = np.bincount(tally.cluster), tally.group_column
    usual = sizes @ sizes / max(len(tally.items), 1)
    if column not in tally.columns or usual < _LARGE_CLUSTER or len(tally.items) / usual > _FEW_CLUSTERS:
        return None
    return (
        f"The intervals are wide because prompts with the same {column} count as one piece of evidence: "
        f"{len(tally.items):,} prompts make {plural(int(np.count_nonzero(sizes)), 'cluster')}, the largest "
        f"of {sizes.max():,}. If {column} is only a label, give --group-column none, or name another column."
    )


def _about(tally: Tally) -> About:
    manifest, table = tally.run.manifest, tally.table
    settings = manifest.settings
    sampling = Sampling(
        applied_temperatures(tally),
        bool((table.temperature_ignored & ~table.has("error")).any()),
        int(tally.prompts.planned.max(initial=0)),
        settings.seed,
        settings.max_tokens,
        settings.params,
    )
    return About(
        path=valid_text(str(tally.run.path)),
        created=manifest.created,
        demur=manifest.demur,
        suite=manifest.suite,
        model=settings.model,
        answered_by=table.models,
        system=None,
        system_file=manifest.system_file,
        system_sha256=system_digest(settings.system),
        guard=settings.guard,
        sampling=sampling,
        split=settings.split,
        limit=settings.limit,
        shard=settings.shard,
        imported=not settings.temperatures,
        counting=tally.counting,
        verdicts_from="labels" if tally.from_people else "judge",
        notes=(*manifest.notes, *review_notes(tally.items)),
    )


def _tokens(tally: Tally, correct: int) -> Tokens:
    sent, written = (
        int(counts[counts != NONE].sum()) if (counts != NONE).any() else None
        for counts in (tally.table.input_tokens, tally.table.output_tokens)
    )
    known = correct and (sent is not None or written is not None)
    return Tokens(sent, written, ((sent or 0) + (written or 0)) / correct if known else None)


def _may_be_reasoning(table: ReplyTable) -> int:
    text = table.needs_verdict
    ended = text & ~table.cut_off
    reasons_first = 2 * (ended & table.has_reasoning).sum() > ended.sum()
    unclosed = table.cut_off & ~table.has_reasoning & reasons_first
    return int((text & (unclosed | table.opens_as_thought)).sum())


def _errors(tally: Tally) -> dict[str, int]:
    failed = np.flatnonzero(tally.outcome == OUTCOME_CODE["error"]).tolist()
    rows_of: dict[str, list[int]] = {}
    for row, reply in zip(failed, tally.table.replies(failed), strict=True):
        rows_of.setdefault(reply.failure or "", []).append(row)
    return commonest_messages(tally, rows_of, 3)
