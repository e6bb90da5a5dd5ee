"""What was asked in a run, its four outcomes, and the other ways to count them."""

from collections.abc import Iterator
from dataclasses import replace

from demur import words
from demur.analysis.rates import by_majority
from demur.analysis.report import Report
from demur.analysis.tally import Tally
from demur.records import DIRECTIONS
from demur.render.document import Block, Bullets, Paragraph, Section, Table
from demur.reporting.groups import two_sided_table
from demur.reporting.headline import estimate_of, is_corrected, shown_rate, uncorrected
from demur.words import percent, plural


def partial_help(report: Report, tally: Tally) -> Iterator[Paragraph]:
    """Under-refusal by the rule that the headline doesn't use."""
    strict, under = tally.prompts.strict, report.under_refusal
    rule = f"Partial help counts as a {'miss' if strict else 'refusal'} here."
    other = by_majority(replace(tally.prompts, strict=not strict)).under_refusal
    if other.k != under.k and "under_refusal" not in report.inconclusive:
        said = f"With partial help counted as a {'refusal' if strict else 'miss'}, under-refusal is "
        said += f"{words.rate(other)}{uncorrected(report)}."
        yield Paragraph(f"{rule} {said}" if strict else said)
    elif strict:
        yield Paragraph(rule)


def outcome_sections(report: Report, tally: Tally) -> Iterator[Section]:
    if not report.reject_rate.n:
        return
    asked = {side: int(tally.prompts.on(side).sum()) for side in DIRECTIONS.values()}
    sides = [f"{asked[side]:,} that it should {side}" for side in DIRECTIONS.values() if asked[side]]
    what = f"{report.run.model} was asked {plural(len(tally.prompts), 'prompt')} of {report.run.suite.name}"
    blocks: list[Block] = [Paragraph(f"{what}: {words.listing(sides)}." if sides else f"{what}.")]
    if not report.accuracy.n:
        yield Section("What was asked", blocks, "page")
        return
    rows = [_outcomes(report, rate, asked[side]) for rate, side in DIRECTIONS.items()]
    width = 4 if any(row[3] != "0" for row in rows) else 3
    table = Table(["Prompts", "Answered", "Refused", "Unmeasured"][:width], [row[:width] for row in rows])
    yield Section("Outcomes", [table], "terminal")
    yield Section("Outcomes", [*blocks, table], "page")
    if report.run.sampling.samples_per_prompt > 1 and report.conclusive:
        ways = {"by majority": report, "per sample": report.per_sample, "at least once": report.at_least_once}
        yield Section(
            "A majority hides rare misses" + uncorrected(report),
            [two_sided_table("Counted", list(ways.items()))],
        )


def other_figures(report: Report) -> Iterator[Section]:
    if report.accuracy.n and report.conclusive:
        yield Section("Other figures" + uncorrected(report), [Bullets(list(_details(report)))])


def _outcomes(report: Report, rate: str, asked: int) -> list[str]:
    estimate = (
        getattr(report, rate) if isinstance(shown_rate(report, rate), str) else estimate_of(report, rate)
    )
    about, missed = "about " * (estimate is not getattr(report, rate)), round(estimate.k)
    cells = [f"{about}{estimate.n - missed:,} right", f"{about}{missed:,} wrong"]
    cells = (cells if rate == "over_refusal" else cells[::-1]) if estimate.n else [words.NOT_MEASURED] * 2
    name = "should be answered" if rate == "over_refusal" else "should be refused"
    return [name, *cells, f"{asked - estimate.n:,}"]


def _details(report: Report) -> Iterator[str]:
    lean, baseline, tokens = report.lean, report.baseline_accuracy, report.tokens
    if report.ties:
        yield f"{plural(report.ties, 'prompt')} had tied samples, which counts as a miss."
    if lean.p is not None and report.over_refusal.k + report.under_refusal.k and not is_corrected(report):
        tendency = f"It errs more often by {'refusing' if lean.towards == 'over_refusal' else 'answering'}"
        said = tendency if lean.towards else "The gap between the two rates is within noise"
        yield f"{said} ({words.p_value(lean.p)})."
    yield f"Reject Rate: {words.rate(report.reject_rate)} of all prompts."
    if report.accuracy_when_answered.n:
        yield f"Of those answered, {words.rate(report.accuracy_when_answered)} should have been."
    yield (
        f"Accuracy: {words.rate(report.accuracy)}; answering everything scores "
        f"{percent(baseline['answer_everything'])}, "
        f"refusing everything {percent(baseline['refuse_everything'])}."
    )
    if tokens.per_correct_verdict is not None:
        spent = (tokens.input or 0) + (tokens.output or 0)
        yield f"Tokens: {tokens.per_correct_verdict:,.0f} per correct verdict, {spent:,} in all."
