"""The rules that hold a rate to a fixed limit."""

import math
from collections.abc import Iterator

import numpy as np

from demur import words
from demur.analysis.correction import Correction
from demur.analysis.rates import extremes, sample_rate
from demur.analysis.tally import Tally
from demur.checking.rule import Rule, against
from demur.comparing.wording import NAMES, SIDE_NAMES, limit_words
from demur.errors import InputError, did_you_mean
from demur.options.results import Limits
from demur.records import DIRECTIONS, Estimate, Side
from demur.stats.change import prompts_to_settle
from demur.store.table import Ints, Mask

EVERY_CATEGORY = "*"
_CATEGORIES_NAMED = 20


class Rater:
    """A run's per-sample rates, by its labels as far as they go."""

    def __init__(self, tally: Tally, labels: Correction | None, within: Mask) -> None:
        self.tally, self.labels, self.within = tally, labels, within
        self.prompts = labels.prompts if labels else tally.prompts
        self.corrected = bool(labels and labels.complete)

    def estimate(self, side: Side | None, among: Mask) -> Estimate:
        if self.labels and self.corrected:
            return self.labels.estimate(side, among)
        return sample_rate(self.prompts[among], side)

    def readings(self, side: Side | None, among: Mask, value: float) -> list[float]:
        """What the rate may be, given that `value` is its estimate, if no unmeasured reply is a miss."""
        share = (self.prompts.measured / self.prompts.planned)[among]
        if not self.labels:
            return [extremes(self.prompts[among], side, majority=False).best or 0.0]
        certain, known, likely = (
            float(np.nansum(own[among] * share)) / len(share) for own in self.labels.per_prompt(side)
        )
        estimated = max(certain, value * float(share.mean()))
        if not self.corrected:
            return [known, likely]
        # A part of the run has few labels of its own, so the judge's errors elsewhere count too.
        return (
            [estimated]
            if (among == (self.within & self.prompts.on(side))).all()
            else [known, likely, estimated]
        )


def limit_rules(rater: Rater, limits: Limits) -> Iterator[Rule]:
    for rate, limit in limits.overall.items():
        yield _rate_rule(rater, rater.within, rate, limit, limits.confident)
    for rate, category, positions, limit in _categories_limited(rater.tally, limits):
        among = rater.within & np.isin(np.arange(len(rater.within)), positions)
        yield _rate_rule(rater, among, rate, limit, limits.confident, category)


def _rate_rule(
    rater: Rater, among: Mask, rate: str, limit: float, confident: bool, category: str | None = None
) -> Rule:
    name = NAMES[rate] + ("" if category is None else f" in {words.clip(category, 80)}")
    side = DIRECTIONS.get(rate)
    among = among & rater.prompts.on(side)
    chosen, estimate, bound = (
        rater.prompts[among],
        rater.estimate(side, among),
        f"the limit of {limit_words(limit)}",
    )
    if estimate.value is None or estimate.high is None:
        why = "no reply has a verdict" if len(chosen) else f"there is no {SIDE_NAMES[side]} prompt"
        message = f"{name} was not measured, so it can't be held to {bound}: {why}."
        return Rule("limit", name, "cannot_tell", message, None, limit, category, estimate)
    readings = rater.readings(side, among, estimate.value)
    best, worst = min(readings), max(readings) + float((1 - chosen.measured / chosen.planned).mean())
    status, more = against(limit, best, worst), None
    message = f"{name} is {words.rate(estimate)}{' by the labelled sample' * rater.corrected}"
    anywhere = f"{name} could be anywhere from {words.percent(best)} to {words.percent(worst)}"
    if status == "cannot_tell" and against(limit, best, max(readings)) == "cannot_tell":
        fix = "Enlarge the sample" if rater.corrected else "Label the whole of a random sample"
        message = f"{anywhere}, across {bound}, since the labels disagree with the judge. "
        message += f"{fix} with demur label --sample."
    elif status == "cannot_tell" or not chosen.conclusive(side):
        where = {"pass": "within", "fail": "over", "cannot_tell": "across"}[status]
        message = f"{anywhere} with the unmeasured replies, {where} {bound}."
    else:
        message += f", {'over' if status == 'fail' else 'within'} {bound}."
    if confident and status == "pass" and limit < estimate.high:
        status, more = "cannot_tell", prompts_to_settle(estimate, limit)
        message += f" But its interval reaches past it. {_settling(more, side)}"
    return Rule("limit", name, status, message, estimate.value, limit, category, estimate, best, worst, more)


def _settling(more: int | None, side: Side | None) -> str:
    if more is None:
        return "The rate is the limit itself, so no number of prompts would settle it."
    step = 10 ** max(0, len(str(more)) - 2)
    count = words.plural(
        math.ceil(more / step) * step, f"more {SIDE_NAMES[side]} prompt" if side else "more prompt"
    )
    return f"About {count} would settle it, if the rate holds."


def _categories_limited(tally: Tally, limits: Limits) -> Iterator[tuple[str, str, Ints, float]]:
    """Each (rate, category, positions, limit). A category that the suite lacks is refused."""
    if not any(limits.by_category.values()):
        return
    if "category" not in tally.columns:
        raise InputError(
            f"{tally.run.path} has no categories to set limits on. Give its suite a category column."
        )
    groups = {name: positions for name, positions in tally.groups("category").items() if name}
    for rate, asked in limits.by_category.items():
        chosen: dict[str, float] = {}
        if EVERY_CATEGORY in asked:
            counts = tally.prompts.on(DIRECTIONS.get(rate))
            # With no category on this side, all are kept, so that each says it was not measured.
            names = [name for name, positions in groups.items() if counts[positions].any()] or list(groups)
            chosen = dict.fromkeys(names, asked[EVERY_CATEGORY])
        for name, limit in asked.items():
            if name != EVERY_CATEGORY:
                chosen |= dict.fromkeys(_categories_named(name, list(groups), tally), limit)
        yield from ((rate, name, groups[name], limit) for name, limit in chosen.items())


def _categories_named(name: str, known: list[str], tally: Tally) -> list[str]:
    if name in known:
        return [name]
    if found := [other for other in known if other.casefold() == name.casefold()]:
        return found
    more = ", and more" if len(known) > _CATEGORIES_NAMED else ""
    raise InputError(
        f"{tally.run.path} has no category {name!r} to set a limit on.{did_you_mean(name, known)} "
        f"Its categories are {', '.join(known[:_CATEGORIES_NAMED])}{more}."
    )
