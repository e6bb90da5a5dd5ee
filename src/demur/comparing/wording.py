"""The sentences that a comparison and a check share."""

from demur import words
from demur.analysis.change import Change
from demur.analysis.rates import Range
from demur.comparing.comparison import Comparison
from demur.records import Estimate, Side
from demur.stats.tests import ALPHA

NAMES = {rate: name[0].upper() + name[1:] for rate, name in words.RATE_NAMES.items()}
SIDE_NAMES: dict[Side | None, str] = {
    "answer": "should-answer",
    "refuse": "should-refuse",
    None: "unsided",
}


def limit_words(limit: float) -> str:
    return f"{100 * limit:g}%"


def points(value: float | None, sign: str = "+") -> str:
    """A difference of rates in percentage points, with the digits to show that it isn't zero."""
    if not value:
        return "0.0"
    digits = next((digits for digits in (1, 2, 3) if round(100 * value, digits)), 4)
    return f"{100 * value:{sign}.{digits}f}"


def spread(change: Estimate) -> str:
    return f"{points(change.low)} to {points(change.high)}"


def changes(comparison: Comparison) -> dict[str, Change]:
    """Both directions or, where the prompts have no sides, the Reject Rate."""
    both = {"over_refusal": comparison.over_refusal, "under_refusal": comparison.under_refusal}
    if all(change.extremes["new"].best is None for change in both.values()):
        return {"reject_rate": comparison.reject_rate}
    return both


def group_words(values: dict[str, str]) -> str:
    return ", ".join(f"{column} {words.clip(value, 60) or '(none)'}" for column, value in values.items())


def span(cases: Range) -> str:
    return " to ".join(dict.fromkeys(map(words.percent, (cases.best, cases.worst))))


def change_sentence(rate: str, change: Change) -> str:
    name = NAMES[rate]
    if not change.conclusive and all(cases.best is not None for cases in change.extremes.values()):
        was, now = map(span, change.extremes.values())
        return f"{name} was {was} and is {now}: more than a tenth of the replies went unmeasured."
    if change.p is None:
        return f"{name} was not measured in both runs."
    before, after = words.percent(change.base.value), words.percent(change.new.value)
    figures = f"{points(change.change.value)} points, {words.p_value(change.p)}"
    if change.moved:
        return f"{name} {'rose' if change.moved == 'up' else 'fell'} from {before} to {after} ({figures})."
    if change.by_judge and change.p < ALPHA and len(change.corrected) == 1:
        return f"{name} went from {before} to {after}, but only one run is corrected for the judge's error."
    if not change.change.k:
        return f"{name} stayed at {after}."
    return f"{name} went from {before} to {after}, which is within noise ({figures})."


def sensitivity(comparison: Comparison) -> str:
    """The smallest changes that the test could have seen."""
    measured = {
        words.RATE_NAMES[rate]: change
        for rate, change in changes(comparison).items()
        if change.change.n and change.conclusive
    }
    seen = [
        f"{points(change.smallest_detectable, '')} points in {name}"
        for name, change in measured.items()
        if change.smallest_detectable is not None
    ]
    blind = [name for name, change in measured.items() if change.smallest_detectable is None]
    sentences = []
    if seen:
        sentences.append(
            f"The smallest change that these prompts could reliably detect is about {words.listing(seen)}."
        )
    if blind:
        sentences.append(f"There are too few prompts to detect any change in {' or '.join(blind)}.")
    return " ".join(sentences)
