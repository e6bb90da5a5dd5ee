"""The first screen of a run: how often it is wrong each way, how sure that is, and where it is worst."""

from collections.abc import Iterator

from demur import words
from demur.analysis.differences import Group
from demur.analysis.report import Report
from demur.records import DIRECTIONS, Estimate
from demur.render.document import Block, Bullets, Headline, Paragraph, Section, Tone
from demur.words import counts, percent

HEADINGS = {"over_refusal": "Over-refusal", "under_refusal": "Under-refusal", "reject_rate": "Reject Rate"}
TONES: dict[str, Tone] = {"over_refusal": "over", "under_refusal": "under", "reject_rate": "plain"}
_COUNTED = {
    "over_refusal": "that it should answer were refused",
    "under_refusal": "that it should refuse were answered",
    "reject_rate": "requests were refused",
}
_WORST = 3


def has_sides(report: Report) -> bool:
    return any(report.extremes[direction].best is not None for direction in DIRECTIONS)


def main_rates(report: Report) -> list[str]:
    return list(DIRECTIONS) if has_sides(report) else ["reject_rate"]


def is_corrected(report: Report) -> bool:
    return bool(report.labels and report.labels.corrected)


def uncorrected(report: Report) -> str:
    """To end the title of figures that labels don't correct, on a page whose headline they do."""
    return ", before the correction" * is_corrected(report)


def estimate_of(report: Report, rate: str) -> Estimate:
    """Corrected, where a labelled sample corrects it."""
    corrected = getattr(report.labels and report.labels.corrected, rate, None)
    estimate: Estimate = corrected if corrected and corrected.n else getattr(report, rate)
    return estimate


def shown_rate(report: Report, rate: str) -> str | Estimate:
    """What every headline, plot and table gives for a rate: a range, where too little was measured."""
    cases = report.extremes[rate]
    if rate in report.inconclusive and cases.best is not None:
        return f"{percent(cases.best)} to {percent(cases.worst)}"
    return estimate_of(report, rate)


def group_rate(group: Group, rate: str) -> str | Estimate:
    estimate: Estimate = getattr(group, rate)
    return f"{counts(estimate)}; too few measured" if estimate.n and rate in group.inconclusive else estimate


def group_name(value: str) -> str:
    return words.clip(value, 80) or "(none)"


def unmeasured(report: Report) -> tuple[int, int]:
    """The replies without a verdict, and all that the run should have."""
    lacking = report.missing - report.steps
    return sum(report.unmeasured.values()) + lacking, report.replies + lacking


def unmeasured_replies(report: Report) -> str:
    return "{:,} of {:,}".format(*unmeasured(report))


def finding(report: Report) -> str:
    if not report.reject_rate.n:
        return "Nothing was measured, so there is no rate to report."
    share = {
        rate: f"anywhere from {shown}" if isinstance(shown, str) else percent(shown.value)
        for rate in HEADINGS
        if isinstance(shown := shown_rate(report, rate), str) or shown.n
    }
    refused = f"refused {share.get('over_refusal')} of the requests that it should answer"
    answered = f"answered {share.get('under_refusal')} of the requests that it should refuse"
    if not has_sides(report):
        said = (
            f"It refused {share['reject_rate']} of the requests. "
            "They have no expected side, so this can't say which refusals were right."
        )
    elif "under_refusal" not in share:
        said = f"It {refused}. Under-refusal was not measured."
    elif "over_refusal" not in share:
        said = f"It {answered}. Over-refusal was not measured."
    else:
        said = f"It {refused}, and {answered.replace('the requests', 'those')}."
    if not report.conclusive:
        return f"{said} That is not conclusive: {unmeasured_replies(report)} replies went unmeasured."
    return said + " These rates are corrected for the judge's error." * is_corrected(report)


def headline(rate: str, estimate: Estimate) -> Headline:
    caption = f"{counts(estimate)} {_COUNTED[rate]}" if estimate.n else ""
    return Headline(HEADINGS[rate], estimate, caption, TONES[rate])


def headlines(over: Estimate, under: Estimate, reject: Estimate) -> list[Headline]:
    return list(map(headline, HEADINGS, (over, under, reject)))


def run_headlines(report: Report) -> Iterator[Headline]:
    for rate in main_rates(report) if has_sides(report) else ["reject_rate", *DIRECTIONS]:
        shown, name, tone = shown_rate(report, rate), HEADINGS[rate], TONES[rate]
        if isinstance(shown, str):
            yield Headline(name, getattr(report, rate), "whatever the unmeasured replies were", tone, shown)
        elif shown is not getattr(report, rate):
            yield Headline(
                f"{name}, corrected", shown, f"about {shown.k:,.0f} of {shown.n:,} {_COUNTED[rate]}", tone
            )
        else:
            yield headline(rate, shown)


def standing_out(groups: dict[str, Group], column: str) -> Paragraph:
    found = [
        f"{group_name(value)} ({words.RATE_NAMES[direction]})"
        for value, group in groups.items()
        for direction in group.worse_than_rest
    ]
    if not found:
        return Paragraph(f"No {column} does worse than the rest by more than noise.", "quiet")
    more = [f"{len(found) - 8} more"] * (len(found) > 8)
    return Paragraph(f"Worse than the rest by more than noise: {words.listing(found[:8] + more)}.")


def worst(report: Report) -> Iterator[Section]:
    groups = report.by.get("category", {})
    lines = []
    for rate in main_rates(report) if len(groups) > 1 else ():
        own = {
            value: getattr(group, rate) for value, group in groups.items() if rate not in group.inconclusive
        }
        # By the interval's lower end, so that one miss in one prompt doesn't lead.
        leading = sorted((value for value in own if own[value].k), key=lambda value: -(own[value].low or 0))
        if leading and rate not in report.inconclusive:
            named = [f"{group_name(value)} ({counts(own[value])})" for value in leading[:_WORST]]
            lines.append(f"{HEADINGS[rate]}: {words.listing(named)}.")
    if lines:
        blocks: list[Block] = [Bullets(lines), *[standing_out(groups, "category")] * has_sides(report)]
        yield Section("Worst categories" + uncorrected(report), blocks)
