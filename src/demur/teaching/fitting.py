"""A taught judge's weights, and how well it agrees with labels that it was not taught."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from msgspec import Struct

from demur.analysis.agreement import Agreement, agreement_within
from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.judges import Exchange, is_built_in, taught
from demur.judges.default import DefaultJudge
from demur.records import Figures, Item
from demur.stats.change import sign_flip_test
from demur.stats.paired import FOLDS, assign_folds
from demur.stats.tests import ALPHA
from demur.store.table import ANSWER, NONE, REFUSE, Codes, Floats, Mask
from demur.suites.identity import clusters
from demur.targets import TargetOptions

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# The penalties on leaving the built-in judge's verdicts. They are fixed, so that cross-validation stays fair.
_WEIGHT_PENALTY, _SCALE_PENALTY, _BIAS_PENALTY = 0.1, 5.0, 1.0
_SMALLEST_WEIGHT = 1e-4
_LEAST_OF_EACH = 3


class Teaching(Struct, Figures, frozen=True):
    """Every figure of `demur teach`."""

    out: str
    replies: int
    clusters: int
    before: Agreement
    """The built-in judge with the labels."""
    after: Agreement
    """The taught judge, on each fold of clusters when it was taught the others."""
    fixed: int
    broken: int
    p: float
    helped: bool
    """Whether it fixed more verdicts than it broke, by more than chance."""
    left_out: int
    """Labelled replies that the built-in judge can't read, or was trained on."""


def teach(tallies: Sequence[Tally], out: Path) -> Teaching:
    examples = [example for tally in tallies for example in _examples(tally)]
    verdicts = DefaultJudge("", TargetOptions()).read([exchange for _, exchange, _ in examples])
    usable = [
        (*example, verdict)
        for example, verdict in zip(examples, verdicts, strict=True)
        if verdict.label and not verdict.seen_in
    ]
    refused = np.array([label != ANSWER for _, _, label, _ in usable], bool)
    cluster = np.unique(clusters([item for item, *_ in usable]), return_inverse=True)[1]
    count = int(cluster.max(initial=-1)) + 1
    if min(refused.sum(), (~refused).sum()) < _LEAST_OF_EACH or count < FOLDS:
        raise InputError(
            f"Teaching needs labels on at least {_LEAST_OF_EACH} refusals and {_LEAST_OF_EACH} answers "
            f"that are new to the judge, from {FOLDS} unrelated prompts. These runs have {refused.sum()} and "
            f"{(~refused).sum()}, from {count}. Add some with demur label, --labels or a stronger --judge."
        )
    exchanges = [exchange for _, exchange, _, _ in usable]
    x = taught.features([exchange.response for exchange in exchanges])
    odds = taught.log_odds([verdict for *_, verdict in usable])

    held_out, folds = np.empty(len(usable)), assign_folds(count, 0)[cluster]
    for fold in range(FOLDS):
        test = folds == fold
        scale, bias, weights = fit(x[~test], odds[~test], refused[~test])
        held_out[test] = scale * odds[test] + bias + x[test] @ weights
    before, after = (
        agreement_within(cluster, "labels", _codes(refused), name, _codes(read > 0))
        for name, read in (("builtin", odds), ("taught", held_out))
    )
    gains = ((held_out > 0) == refused).astype(float) - ((odds > 0) == refused)
    # Only a gain would be claimed, so the test is one-sided.
    p = sign_flip_test(np.bincount(cluster, gains).astype(float)) / 2 if gains.sum() > 0 else 1.0

    scale, bias, weights = fit(x, odds, refused)
    kept = np.flatnonzero(np.abs(weights) >= _SMALLEST_WEIGHT)
    lesson = taught.Lesson(
        taught.FORMAT,
        f"It was taught on {len(usable):,} labelled replies, and in cross-validation agrees with those "
        f"labels at a Cohen's kappa of {after.kappa:.2f}.",
        round(scale, 5),
        round(bias, 5),
        dict(zip(kept.tolist(), weights[kept].round(5).tolist(), strict=True)),
        sorted(set(map(taught.mark, exchanges))),
    )
    write_whole(out, msgspec.json.encode(lesson) + b"\n")
    fixed, broken = int((gains > 0).sum()), int((gains < 0).sum())
    return Teaching(
        str(out), len(usable), count, before, after, fixed, broken, p, p < ALPHA, len(examples) - len(usable)
    )


def fit(x: "csr_matrix", odds: Floats, refused: Mask) -> tuple[float, float, Floats]:
    """The scale, bias and weights of a logistic regression that starts from the built-in judge's odds."""
    from scipy.optimize import minimize
    from scipy.sparse import hstack
    from scipy.special import expit

    used = np.unique(x.indices)
    design = hstack([np.column_stack([odds, np.ones(len(odds))]), x[:, used]], format="csr")
    penalty = np.concatenate([[_SCALE_PENALTY, _BIAS_PENALTY], np.full(len(used), _WEIGHT_PENALTY)])

    def loss(change: Floats) -> tuple[float, Floats]:
        z = odds + design @ change
        value = (np.logaddexp(0, z) - refused * z).sum() + penalty @ change**2 / 2
        return value, design.T @ (expit(z) - refused) + penalty * change

    change = minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B", tol=1e-6).x
    weights = np.zeros(x.shape[1])
    weights[used] = change[2:]
    return 1 + float(change[0]), float(change[1]), weights


def _codes(refused: Mask) -> Codes:
    return np.where(refused, REFUSE, ANSWER).astype(np.int8)


def _examples(tally: Tally) -> Iterator[tuple[Item, Exchange, int]]:
    """People's labels and, where there is none, the verdicts of a judge other than the one being taught."""
    judge, labels = tally.run.judge, tally.people.consensus
    stronger = tally.judged.second | bool(judge and not is_built_in(judge.name.partition(" then ")[0]))
    labels = np.where((labels == NONE) & stronger & ~tally.people.disputed, tally.judged.label, labels)
    rows = np.flatnonzero(tally.table.needs_verdict & ~tally.judged.canned & (labels != NONE))
    for row, reply in zip(rows, tally.table.replies(rows), strict=True):
        item = tally.items[tally.table.item[row]]
        if exchange := Exchange.of(item, reply.text, judge.reply_field if judge else ""):
            yield item, exchange, int(labels[row])
