"""A verification, in words."""

import msgspec

from demur.records import Estimate
from demur.render import words
from demur.render.document import Bullets, Document, Section
from demur.render.output import Findings, plain_findings
from demur.signing.verification import Verification

_HEADLINE = {
    "over_refusal": "Over-refusal",
    "under_refusal": "Under-refusal",
    "psa": "PSA",
    "cal_pcda": "Cal-PCDA",
}
_MOST_LINES = 40


def verification_findings(result: Verification) -> Findings[Verification]:
    figures = result.figures or {}
    rates = [
        f"{title}: {words.rate(msgspec.convert(figures[name], Estimate))}"
        for name, title in _HEADLINE.items()
        if figures.get(name)
    ]
    more = len(result.problems) - _MOST_LINES
    problems = result.problems[:_MOST_LINES] + [f"and {more:,} more, which --json lists"] * (more > 0)
    lists = (
        ("What differs", problems),
        ("Signed figures", rates),
        ("Not covered by the signature", result.not_covered),
    )
    finding = "The run does not match a record signed with this key."
    if result.verified:
        finding = (
            f"The signature is good, its {words.plural(result.files, 'file')} match, and they give every "
            "signed figure."
        )
        if result.not_covered:
            finding += " The folder also holds later additions, which are not covered."
    document = Document(
        f"{'Verified' if result.verified else 'Not verified'}: {result.run}",
        f"key {result.key_id[:16]}"
        + (f", signed {result.signed} by the signer's clock" if result.signed else ""),
        finding,
        [Section(title, [Bullets(lines)]) for title, lines in lists if lines],
    )
    return plain_findings(result, document)
