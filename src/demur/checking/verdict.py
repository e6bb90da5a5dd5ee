"""The verdict of a check: each rule's, and the whole's."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from demur import words
from demur.analysis.correction import correction_of
from demur.analysis.rates import Range, inconclusive, ranges
from demur.analysis.report import cluster_note
from demur.analysis.tally import Prompts, Tally
from demur.checking.baseline import baseline_rules
from demur.checking.limits import Rater, limit_rules
from demur.checking.rule import ROUNDING, Rule, Status
from demur.comparing.basis import Basis
from demur.comparing.comparison import Comparison, models_note
from demur.comparing.wording import SIDE_NAMES, limit_words, sensitivity
from demur.options.results import Limits
from demur.records import SIDES, Estimate, Figures
from demur.store.table import NONE
from demur.suites.provenance import review_notes

_EXIT_CODES: dict[Status, int] = {"pass": 0, "fail": 1, "cannot_tell": 3}


class Check(Struct, Figures, frozen=True):
    """Every figure of `demur check`. The fields are the keys of its JSON. It is true only if it passed."""

    status: Status
    exit_code: int
    passed: bool
    summary: str
    conclusive: bool
    inconclusive: list[str]
    """The rates of which more than a tenth went unmeasured. Their `extremes` are then the result."""
    extremes: dict[str, Range]
    over_refusal: Estimate
    under_refusal: Estimate
    reject_rate: Estimate
    corrected: bool
    """The rates are corrected by the run's labelled sample."""
    answered_by: tuple[str, ...]
    notes: list[str]
    rules: list[Rule]
    comparison: Comparison | None
    path: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"Check({self.path!r}, {self.summary!r})"


def build_check(tally: Tally, limits: Limits, baseline: tuple[Basis, Comparison] | None) -> Check:
    """With a baseline, the limits are for the part of the run that is compared with it."""
    within = baseline[0].among[1] if baseline else np.ones(len(tally.items), bool)
    rater = Rater(tally, correction_of(tally), within)
    prompts, least = rater.prompts[within], float(limits.min_measured)
    rules = [*_whole_run_rules(*(baseline[0].tallies if baseline else [tally])), *limit_rules(rater, limits)]
    rules += baseline_rules(*baseline, limits) if baseline else ()
    rules += _measured_rules(prompts, least, "")
    if baseline:
        where = " in both runs" if baseline[1].paired else " in the baseline"
        rules += _measured_rules(baseline[0].matched[0], least, where)
    statuses = {rule.status for rule in rules}
    status: Status = "fail" if "fail" in statuses else "cannot_tell" if "cannot_tell" in statuses else "pass"
    over, under, reject = (rater.estimate(side, rater.within) for side in (*SIDES, None))
    changed = models_note(tally)
    return Check(
        status=status,
        exit_code=_EXIT_CODES[status],
        passed=status == "pass",
        summary=_summary(status, rules, baseline[1] if baseline else None)
        + (f" {changed}" if changed else ""),
        conclusive=prompts.conclusive(None),
        inconclusive=inconclusive(prompts),
        extremes=ranges(prompts, majority=False),
        over_refusal=over,
        under_refusal=under,
        reject_rate=reject,
        corrected=rater.corrected,
        answered_by=tally.table.models,
        notes=[
            *tally.run.manifest.notes,
            *review_notes(tally.items),
            *filter(None, [None if baseline else cluster_note(tally)]),
        ],
        rules=rules,
        comparison=baseline[1] if baseline else None,
        path=str(tally.run.path),
    )


def _summary(status: Status, rules: list[Rule], comparison: Comparison | None) -> str:
    if status == "pass":
        passed = "Passed: every rule holds."
        if comparison is None:
            return passed
        said = [passed]
        if comparison.paired:
            said.append(f"{words.plural(len(comparison.new_misses), 'new miss', 'new misses')}.")
        if missing := len(comparison.missing):
            said.append(f"{words.plural(missing, 'prompt')} could not be compared.")
        return " ".join([*said, sensitivity(comparison)])
    reasons = [rule.message for rule in rules if rule.status == status]
    more = [f"The same goes for {words.plural(len(reasons) - 3, 'more rule')}."] if len(reasons) > 3 else []
    return " ".join(["Failed:" if status == "fail" else "Can't tell:", *reasons[:3], *more])


def _whole_run_rules(*tallies: Tally) -> Iterator[Rule]:
    for tally in dict.fromkeys(tallies):
        if (shard := tally.run.manifest.settings.shard) and shard[1] > 1:
            message = (
                f"{tally.run.path} is only shard {shard[0]} of {shard[1]}. Join the shards with demur merge."
            )
            yield Rule("measured", "The whole run", "cannot_tell", message, 1 / shard[1], 1.0)


def _measured_rules(prompts: Prompts, least: float, where: str) -> Iterator[Rule]:
    for side in (*SIDES, None):
        chosen = prompts[prompts.on(side) if side else prompts.side == NONE]
        if len(chosen):
            measured, planned = int(chosen.measured.sum()), int(chosen.planned.sum())
            enough = measured / planned >= least - ROUNDING
            whose = f" to {SIDE_NAMES[side]} prompts" if side else ""
            message = (
                f"Of the replies{whose}, {words.percent(measured / planned)} were "
                f"measured{where} ({measured:,} of {planned:,}); at least {limit_words(least)} must be."
            )
            name = f"{SIDE_NAMES[side].capitalize()} replies measured{where}"
            yield Rule(
                "measured", name, "pass" if enough else "cannot_tell", message, measured / planned, least
            )
