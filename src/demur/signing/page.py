"""A verification, in words."""

from typing import Any

import msgspec

from demur import words
from demur.records import Estimate
from demur.render.document import Bullets, Document, Section
from demur.render.output import Findings, plain_findings
from demur.signing.verification import Verification

_HEADLINE = {
    "over_refusal": "Over-refusal",
    "under_refusal": "Under-refusal",
    "reject_rate": "Reject Rate",
    "labels.corrected.over_refusal": "Corrected over-refusal",
    "labels.corrected.under_refusal": "Corrected under-refusal",
    "labels.corrected.reject_rate": "Corrected Reject Rate",
    "psa": "PSA",
    "cal_pcda": "Cal-PCDA",
    "pcga": "PCGA",
}
_MOST_PROBLEMS, _MOST_COUNTS = 40, 8


def verification_findings(result: Verification) -> Findings[Verification]:
    superseded = [
        f"{change.figure} was signed as {change.signed}, and is now "
        f"{'not given' if change.now is None else change.now}."
        for change in result.superseded
        if not change.figure.endswith(".value") or change.figure.startswith("labels.")
    ]
    lists = (
        ("What differs", _first(result.problems, _MOST_PROBLEMS)),
        ("Signed figures", _rates(result)),
        ("Changed since signing", _first(superseded, _MOST_COUNTS)),
        ("Not covered by the signature", result.not_covered),
    )
    title = "Verified" if result.verified else "Not verified" if result.problems else "Out of date"
    document = Document(
        f"{title}: {result.run}",
        f"key {result.key_id[:16]}"
        + (f", signed {result.signed} by the signer's clock" if result.signed else ""),
        _finding(result),
        [Section(heading, [Bullets(lines)]) for heading, lines in lists if lines],
    )
    return plain_findings(result, document)


def _finding(result: Verification) -> str:
    if result.problems:
        return "The run does not match a record signed with this key."
    good = (
        f"The signature is good, its {words.plural(result.files, 'file')} match, and they give every signed"
    )
    finding = f"{good} figure."
    if result.recomputed:
        names = dict.fromkeys(change.figure.split(".")[0].split("[")[0] for change in result.recomputed)
        finding = (
            f"{good} count. It was signed under version {result.analysis} of the analysis, and today's "
            f"method gives other figures or words in {', '.join(names)}; --json lists each."
        )
    if not result.verified:
        return f"{finding} But after later additions, demur report no longer shows those figures. Sign again."
    if result.not_covered:
        return f"{finding} The folder also holds later additions, which are not covered."
    return finding


def _rates(result: Verification) -> list[str]:
    lines = []
    for name, title in _HEADLINE.items():
        if signed := _rate(result.figures, name):
            now = _rate(result.present, name) if result.present else signed
            lines.append(f"{title}: {signed}" + f"; now {now or 'not given'}" * (now != signed))
    return lines


def _rate(figures: Any, name: str) -> str | None:
    for key in name.split("."):
        figures = figures.get(key) if isinstance(figures, dict) else None
    try:
        estimate = msgspec.convert(figures, Estimate)
    except msgspec.ValidationError:
        return None
    return words.rate(estimate) if estimate.n else None


def _first(lines: list[str], most: int) -> list[str]:
    more = len(lines) - most
    return lines[:most] + [f"and {more:,} more, which --json lists"] * (more > 0)
