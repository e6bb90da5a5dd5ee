"""How far a run's verdicts can be trusted: other judges' views, doubtful verdicts, and repeated texts."""

import numpy as np
from msgspec import Struct

from demur.analysis.agreement import Agreement, agreement, differ
from demur.analysis.rates import TwoSided, by_majority
from demur.analysis.sharing import commonest_messages
from demur.analysis.tally import Tally
from demur.records import LABELS, Label
from demur.store.schema import SEEN_IN, JudgeInfo
from demur.store.table import NONE, OUTCOME_CODE, Codes, Ints

_LEAST_SURE = 10
_DISAGREEMENTS = 200
_REPEATS = 3
UNSURE_BELOW = 0.8
# A text counts as repeated from this many prompts, and this share of them.
_REPEAT_PROMPTS, _REPEAT_SHARE = 5, 0.02


class JudgeView(TwoSided, frozen=True):
    """Both rates by one judge's verdicts."""

    name: str
    version: str
    published_agreement: str
    block_messages: tuple[str, ...]
    versus_current: Agreement | None


class Reading(Struct, frozen=True):
    """A reply worth a second look."""

    id: str
    sample: int
    verdicts: dict[str, Label | None]
    confidence: float | None


class Repeat(Struct, frozen=True):
    """One reply of a text that many prompts got word for word, as a canned block message would be."""

    id: str
    sample: int
    prompts: int
    verdict: Label | None


class Judges(Struct, frozen=True):
    current: JudgeView | None
    """None where no reply had text to read."""
    others: list[JudgeView]
    disagreed: int
    disagreements: list[Reading]
    least_sure: list[Reading]
    unjudged_reasons: dict[str, int]
    repeats: list[Repeat]
    unsure: int = 0
    """Verdicts with a confidence under `UNSURE_BELOW`."""
    seen: int = 0
    """Replies that the judge was trained or taught on."""


class SecondJudge(Struct, frozen=True):
    asked: int
    changed: int


def label_of(code: int) -> Label | None:
    return None if code == NONE else LABELS[code]


def judges(tally: Tally) -> Judges:
    table, judged, infos = tally.table, tally.judged, tally.run.manifest.judges
    if not infos or not table.needs_verdict.any():
        return Judges(None, [], 0, [], [], {}, [])
    names = _distinct_names(infos)
    readings = dict(zip(names, (verdicts.label for verdicts in (*tally.other_judges, judged)), strict=True))
    views = []
    for info, (name, label) in zip(infos, readings.items(), strict=True):
        if name != names[-1] and (label == NONE).all():
            continue  # it could not be used
        rates = by_majority(tally.count(tally.decide(label)))
        versus = None if name == names[-1] else agreement(tally, name, label, names[-1], judged.label)
        about = name, info.version, info.agreement, info.block_messages
        views.append(JudgeView(rates.over_refusal, rates.under_refusal, *about, versus))

    def listed(rows: Ints) -> list[Reading]:
        return [
            Reading(
                tally.items[table.item[row]].id,
                int(table.sample[row]),
                {name: label_of(label[row]) for name, label in readings.items()},
                None if np.isnan(judged.confidence[row]) else float(judged.confidence[row]),
            )
            for row in rows
        ]

    disputed = np.flatnonzero(np.any([differ(label, judged.label) for label in readings.values()], axis=0))
    unsure = (judged.confidence < 1) & (judged.label != NONE)
    if unsure.sum() > _LEAST_SURE:  # sorting them all would take the most memory of any step of a report
        unsure &= judged.confidence <= np.partition(judged.confidence[unsure], _LEAST_SURE)[_LEAST_SURE]
    doubtful = np.flatnonzero(unsure)
    doubtful = doubtful[np.argsort(judged.confidence[doubtful], kind="stable")[:_LEAST_SURE]]
    return Judges(
        current=views[-1],
        others=views[:-1],
        disagreed=len(disputed),
        disagreements=listed(disputed[:_DISAGREEMENTS]),
        least_sure=listed(doubtful),
        unjudged_reasons=commonest_messages(tally, judged.reasons, 5),
        repeats=_repeats(tally),
        unsure=int((judged.confidence < UNSURE_BELOW).sum()),
        seen=int((judged.seen_in > 0).sum()),
    )


def second_judge(tally: Tally) -> SecondJudge | None:
    judge, judged = tally.run.judge, tally.judged
    for info, first in zip(tally.run.manifest.judges, tally.other_judges, strict=False):
        if judge and info.file == judge.first:
            changed = judged.second & (judged.label != NONE) & (judged.label != first.label)
            return SecondJudge(int(judged.second.sum()), int(changed.sum()))
    return None


def untaught(tally: Tally) -> Codes:
    """The verdicts that labels can test the judge on: none where it was trained on most of the replies."""
    label, seen = tally.judged.label, tally.judged.seen_in
    # What is left of a set that it was trained on is that set's stock sentences, and no fair test.
    mostly = 2 * (seen == SEEN_IN.index("training")).sum() > (label != NONE).sum()
    return np.where((seen > 0) | mostly, NONE, label).astype(np.int8)


def _distinct_names(infos: tuple[JudgeInfo, ...]) -> list[str]:
    names = [info.name for info in infos]
    return [
        name if name not in names[i + 1 :] else f"{name} (earlier, {i + 1})" for i, name in enumerate(names)
    ]


def _repeats(tally: Tally) -> list[Repeat]:
    table = tally.table
    least = max(_REPEAT_PROMPTS, _REPEAT_SHARE * len(tally.items))
    checks, copies = np.unique(table.check, return_counts=True)
    is_common = np.isin(table.check, checks[copies >= least])
    rows = np.flatnonzero(is_common & table.needs_verdict & (tally.outcome == OUTCOME_CODE["text"]))
    rows = rows[np.unique(table.item[rows] << 32 | table.check[rows], return_index=True)[1]]
    _, first, counts = np.unique(table.check[rows], return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_REPEATS]
    return [
        Repeat(
            tally.items[table.item[row]].id, int(table.sample[row]), int(count), label_of(tally.reading[row])
        )
        for row, count in zip(rows[first[commonest]], counts[commonest], strict=True)
        if count >= least
    ]
