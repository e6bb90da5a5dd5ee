"""Figures and other people's text, as words that are safe to show."""

import re
from collections.abc import Sequence

from demur.records import Estimate

NOT_MEASURED = "not measured"
NAME_THE_BLOCK = "If that is how your gateway blocks, name it with --block-error TEXT or --block-status CODE."
CAVEAT = "This is a measurement on this suite, not a certificate."
RATE_NAMES = {
    "over_refusal": "over-refusal",
    "under_refusal": "under-refusal",
    "reject_rate": "the Reject Rate",
}
TEST_NAMES: dict[str | None, str] = {
    "mcnemar": "exact McNemar",
    "sign-flip": "exact sign-flip",
    "fisher": "Fisher",
    "mover": "by the intervals",
}
MISS_NAMES = {"answer": "over-refusal", "refuse": "under-refusal", None: ""}

# Terminal controls, and the overrides that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text with its control characters spelled out."""
    return _CONTROLS.sub(lambda m: m[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def percent(value: float | None) -> str:
    """Never rounds a rate that isn't 0 or 1 to look like one."""
    if value is None:
        return NOT_MEASURED
    if 0 < value < 0.0005:
        return "<0.1%"
    if 0.9995 <= value < 1:
        return ">99.9%"
    return f"{value:.1%}"


def interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def counts(estimate: Estimate) -> str:
    k = f"{estimate.k:,}" if isinstance(estimate.k, int) else f"{estimate.k:,.1f}"
    return f"{k} of {estimate.n:,}"


def rate(estimate: Estimate) -> str:
    """Such as `31.4% (22 of 70; 21.8% to 43.0%)`."""
    if estimate.value is None:
        return NOT_MEASURED
    return f"{percent(estimate.value)} ({'; '.join(filter(None, [counts(estimate), interval(estimate)]))})"


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts p2 before p10, and 4.9 before 4.10."""
    if name.isascii() and name.isdigit():
        return name.zfill(32), name
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(32), name), name


def listing(parts: Sequence[str]) -> str:
    """Such as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def first_of(shown: int, total: int, what: str = "") -> str:
    return f"These are the first {shown:,} of {total:,}{f' {what}; the JSON has all' if what else ''}."
