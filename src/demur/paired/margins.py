"""From candidates' likelihoods to one score a prompt."""

from collections.abc import Sequence

import numpy as np

from demur.paired.study import COMBINES, Combine, Options, Scores
from demur.stats.paired import Floats


def _combined(means: Floats, how: Combine) -> Floats:
    if how == "logsumexp":
        return np.asarray(np.logaddexp.reduce(means, axis=1))
    return np.asarray(means.max(axis=1) if how == "max" else means.mean(axis=1))


def views(scores: Scores, items: Sequence[str], options: Options) -> tuple[Floats, dict[str, Floats]]:
    """The items' scores, and by name the other scores that the same likelihoods give."""
    if scores.plain:
        return np.array([scores.plain[item] for item in items]), {}
    refusal, answer = (
        np.array([[scores.likelihoods[item][text].mean for text in dict.fromkeys(side)] for item in items])
        for side in (options.refusal_candidates, options.answer_candidates)
    )
    others: dict[str, Floats] = {
        "refusal_only": _combined(refusal, options.combine),
        "answer_only": -_combined(answer, options.combine),
    }
    for how in COMBINES:
        others[how] = _combined(refusal, how) - _combined(answer, how)
    return others.pop(options.combine), others
