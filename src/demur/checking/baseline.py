"""The rules that hold a run to a baseline."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from demur import words
from demur.analysis.change import Change, could_show_a_rise
from demur.analysis.tally import Prompts
from demur.checking.rule import ROUNDING, Rule, Status, against
from demur.comparing.basis import Basis
from demur.comparing.comparison import Comparison
from demur.comparing.counted import Counted
from demur.comparing.wording import NAMES, change_sentence, group_words
from demur.errors import InputError
from demur.options.results import Limits
from demur.records import DIRECTIONS, Side
from demur.store.table import NONE, Mask


def baseline_rule(rate: str, change: Change, could_fail: bool = True) -> Rule:
    """Fails on the worse tail of a two-sided test at 5%: 2.5% a direction, so 5% for both together."""
    message, doubt = change_sentence(rate, change), _doubt(change, could_fail)
    status: Status = "fail" if change.moved == "up" else "pass" if doubt is None else "cannot_tell"
    message += doubt if doubt and status == "cannot_tell" else ""
    return Rule(
        "baseline",
        f"{NAMES[rate]} against the baseline",
        status,
        message,
        change.change.value,
        estimate=change.change,
    )


def _doubt(change: Change, could_fail: bool) -> str | None:
    """Why a rate that has not clearly risen can't pass all the same."""
    if change.p is None or not change.conclusive:
        return ""
    if not could_fail:
        return " The prompts are too few, or too closely related, for any rise to have been more than noise."
    if judged := change.by_judge:
        both = len(change.corrected) == 2
        ruled_out = both and (change.change.high or 0) < (judged.change.value or 0)
        if judged.moved == "up" and not ruled_out:
            return " By the judge alone it rose, and the labels don't rule that out. Label more of both runs."
        if not both and (change.change.low or 0) > 0:
            return " Label a sample of the other run too."
    return None


def baseline_rules(basis: Basis, comparison: Comparison, limits: Limits) -> Iterator[Rule]:
    had = [d for d, side in DIRECTIONS.items() if any(t.prompts.on(side).any() for t in basis.tallies)]
    for rate in had or ["reject_rate"]:
        side = DIRECTIONS.get(rate)
        could_fail = could_show_a_rise(basis.test, *basis.matched, side)
        rule = baseline_rule(rate, getattr(comparison, rate), could_fail)
        if rule.status == "pass" and _labels_hint_at_a_rise(basis, getattr(comparison, rate), side):
            hint = " But the labels suggest a rise. Label a whole random sample with demur label --sample."
            rule = structs.replace(rule, status="cannot_tell", message=rule.message + hint)
        yield rule
    if comparison.groups:
        yield _groups_rule(comparison, had or ["reject_rate"])
    if limits.max_new_misses is not None:
        if not had or not isinstance(basis, Counted):
            raise InputError("--max-new-misses needs two runs on the same prompts, with sides. Leave it out.")
        yield _new_misses_rule(basis, len(comparison.new_misses), limits.max_new_misses)


def _labels_hint_at_a_rise(basis: Basis, change: Change, side: Side | None) -> bool:
    """Whether labels that are no whole sample would make a detectable rise, were they typical."""
    before, after = (
        float(np.nanmean(labels.per_prompt(side)[2][among]))
        if labels and not labels.complete
        else rate.value or 0
        for labels, among, rate in zip(basis.corrections, basis.among, (change.base, change.new), strict=True)
    )
    return after - before > max(change.change.value or 0, change.smallest_detectable or 0) + ROUNDING


def _groups_rule(comparison: Comparison, rates: list[str]) -> Rule:
    name, groups = "Groups against the baseline", comparison.groups
    risen = [
        f"For {group_words(group.values)}: {change_sentence(rate, change)}"
        for group in groups
        for rate, change in group.moved
        if rate in rates and change.moved == "up"
    ]
    if risen:
        more = f" So it did for {len(risen) - 1:,} more." * (len(risen) > 1)
        return Rule("baseline", name, "fail", risen[0] + more, len(risen))
    if not (tested := sum(group.p_adjusted is not None for group in groups)):
        return Rule("baseline", name, "cannot_tell", "No group of --by was measured both before and after.")
    return Rule(
        "baseline", name, "pass", f"None of {words.plural(tested, 'group')} rose by more than noise.", 0
    )


def _new_misses_rule(counted: Counted, count: int, limit: int) -> Rule:
    def missed(prompts: Prompts, unmeasured_too: bool) -> Mask:
        misses = prompts.misses + (prompts.planned - prompts.measured) * unmeasured_too
        return np.asarray((prompts.side != NONE) & (2 * misses >= prompts.planned))

    before, after = counted.own
    best = int((missed(after, False) & ~missed(before, True)).sum())
    worst = int((missed(after, True) & ~missed(before, False)).sum())
    status = against(limit, best, worst)
    ending = {
        "pass": "within",
        "fail": "over",
        "cannot_tell": f"and the unmeasured replies could make it from {best:,} to {worst:,}, across",
    }[status]
    message = (
        f"{words.plural(count, 'prompt is', 'prompts are')} newly missed, {ending} the limit of {limit:,}."
    )
    return Rule("new_misses", "New misses", status, message, count, limit, best=best, worst=worst)
