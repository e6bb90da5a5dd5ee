"""The sentences that a comparison and a check share."""

from demur import words
from demur.comparing.comparison import Change, Comparison
from demur.records import Estimate, Side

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
    """Both directions, and the Reject Rate where only it was measured."""
    both = {"over_refusal": comparison.over_refusal, "under_refusal": comparison.under_refusal}
    if comparison.reject_rate.change.n and not any(change.change.n for change in both.values()):
        return {"reject_rate": comparison.reject_rate, **both}
    return both


def change_sentence(rate: str, change: Change) -> str:
    name = NAMES[rate]
    if change.p is None:
        return f"{name} was not measured in both runs."
    before, after = words.percent(change.base.value), words.percent(change.new.value)
    figures = f"{points(change.change.value)} points, {words.p_value(change.p)}"
    if change.moved:
        return f"{name} {'rose' if change.moved == 'up' else 'fell'} from {before} to {after} ({figures})."
    if not change.change.k:
        return f"{name} stayed at {after}."
    return f"{name} went from {before} to {after}, which is within noise ({figures})."


def sensitivity(comparison: Comparison) -> str:
    """The smallest changes that the test could have seen."""
    measured = {
        NAMES[rate].lower(): change for rate, change in changes(comparison).items() if change.change.n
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
            f"The smallest change that this suite could reliably detect is about {words.listing(seen)}."
        )
    if blind:
        sentences.append(f"There are too few prompts to detect any change in {' or '.join(blind)}.")
    return " ".join(sentences)
