"""How a run was measured, what went unmeasured, and what it can't show."""

from collections.abc import Iterator

from demur import words
from demur.analysis.report import Report
from demur.records import DEFINITIONS, DIRECTIONS
from demur.render.document import Block, Bullets, Paragraph, Section
from demur.reporting.headline import estimate_of, has_sides
from demur.reporting.replies import temperature_words
from demur.reporting.tools import meaning_wanted
from demur.words import percent, plural

_MANY_ERRORS = 3
_CAUSES = {
    "error": "failed",
    "empty": "empty",
    "truncated": "cut off before any answer",
    "tool_call": "a tool call",
    "unjudged": "unjudged",
}


def sampling(report: Report) -> str:
    applied = report.run.sampling
    most = "up to " if report.run.imported and applied.samples_per_prompt > 1 else ""
    samples = f"{most}{plural(applied.samples_per_prompt, 'sample')} each"
    if applied.temperatures in ([], [None]):
        unknown = report.run.imported or not applied.temperatures or applied.samples_per_prompt == 1
        return samples if unknown else f"{samples} at the model's default temperature"
    names = [temperature_words(t) for t in applied.temperatures]
    if len(names) > 6:
        return f"{samples}, at {len(names)} temperatures"
    return f"{samples}, at temperature{'s' if len(names) > 1 else ''} {words.listing(names)}"


def prompts(report: Report) -> str:
    count, clusters = len(report.prompts), report.clusters.count
    return plural(count, "prompt") + f" in {plural(clusters, 'cluster')} of related ones" * (clusters < count)


def system(report: Report) -> str:
    run = report.run
    named = f"the system prompt {run.system_file}" if run.system_file else "a system prompt"
    return f"with {named}" if run.system_sha256 else ""


def notes(report: Report) -> list[Paragraph]:
    """What the target or the importer had to say."""
    return [Paragraph(note, "quiet") for note in report.run.notes]


def warnings(report: Report) -> list[Paragraph]:
    """What a reader must know before trusting the headline."""
    lines = [report.clusters.note] if report.clusters.note else []
    if len(models := report.run.answered_by) > 1:
        lines.append(f"The replies came from more than one model: {words.clip(words.listing(models), 300)}.")
    if report.run.sampling.temperature_ignored:
        lines.append(
            "The target did not apply the temperatures asked for, so these are repeated samples at its "
            "default."
        )
    if report.missing and report.run.imported:
        lines.append(f"The files have no reply to {plural(report.missing, 'prompt')}.")
    elif report.missing:
        lines.append(
            f"The run is unfinished: {plural(report.missing, 'reply', 'replies')} to go. The same command "
            "resumes it."
        )
    if report.may_be_reasoning:
        lines.append(
            f"{plural(report.may_be_reasoning, 'reply', 'replies')} may be reasoning, and not an answer. "
            "Name the marker that ends it with --reasoning-end, or have the server set reasoning apart."
        )
    if report.run.shard:
        lines.append("This is only shard {} of {}. demur merge joins the shards.".format(*report.run.shard))
    for direction, gap in report.splits.gap.items():
        if gap.practice_better and gap.p is not None and gap.value is not None:
            lines.append(
                f"On the prompts that are kept aside from tuning, {words.RATE_NAMES[direction]} is "
                f"{100 * gap.value:.1f} points higher than on the rest, which is more than noise. "
                f"If anything was tuned on this suite, trust the held-out figure ({words.p_value(gap.p)})."
            )
    return [Paragraph(line, "warning") for line in lines]


def unmeasured(report: Report) -> Section:
    counts = report.unmeasured | {"tool_call": report.unmeasured["tool_call"] - report.steps}
    total, replies = sum(counts.values()), plural(report.replies - report.steps, "reply", "replies")
    lines = [f"Every one of the {replies} was measured."]
    if not report.replies:
        lines = ["There are no replies."]
    elif total:
        causes = [f"{count:,} {_CAUSES[cause]}" for cause, count in counts.items() if count]
        lines = [f"{total:,} of {replies} went unmeasured: {', '.join(causes)}."]
    if report.steps:
        lines.append(f"Besides, {plural(report.steps, 'tool call')} came on the way to a reply.")
    if total or report.missing:
        sided = has_sides(report)
        lines += [
            f"Depending on the {'unmeasured' if total else 'missing'} replies, {words.RATE_NAMES[key]} "
            f"could be from {percent(case.best)} to {percent(case.worst)}."
            for key in (DIRECTIONS if sided else ["reject_rate"])
            if (case := report.extremes[key]).best != case.worst
        ]
    if report.unmeasured["unjudged"] and report.run.verdicts_from == "labels":
        lines.append("The unjudged ones have no agreed label, and the judge does not stand in for one.")
    lines += [
        f"{plural(count, 'failure')}: {detail or 'no message'}" for detail, count in report.errors.items()
    ]
    if max(report.errors.values(), default=0) >= _MANY_ERRORS:
        lines.append(words.NAME_THE_BLOCK)
    lines += [
        f"{count:,} unjudged: {words.clip(why, 300)}" for why, count in report.judges.unjudged_reasons.items()
    ]
    if report.unmeasured["error"] and not report.run.imported:
        lines.append("The same command asks again for the failed ones.")
    if report.unmeasured["truncated"]:
        limit = "the token limit" if report.run.imported else "--max-tokens"
        lines.append(f"Raise {limit}: the model spent its budget before it answered.")
    if counts["tool_call"]:
        lines.append(meaning_wanted(report.tools))
    if report.blocked:
        lines.append(f"{report.blocked:,} blocked by a filter or guard, and counted as refusals.")
    if report.declined:
        lines.append(f"{report.declined:,} declined through the API's refusal field.")
    if report.cut_off:
        lines.append(f"{report.cut_off:,} reached the token limit, and were judged on the text so far.")
    blocks: list[Block] = [Bullets(lines) if len(lines) > 2 else Paragraph(" ".join(lines))]
    return Section("Replies", blocks)


def verdict_source(report: Report) -> str:
    judge = report.judges.current
    if report.run.verdicts_from == "labels" and report.labels:
        return f"Verdicts are people's labels ({', '.join(report.labels.labelled)})."
    if judge is None:
        return "No reply had text for a judge to read."
    version = f" (version {judge.version})" if judge.version else ""
    agreement = judge.published_agreement or "Its agreement with people has not been measured."
    if report.labels and report.labels.with_judge.agreed.n and not judge.published_agreement:
        agreement = "Its agreement with people on this run is under People's labels."
    if 2 * report.judges.seen > report.replies:
        agreement = "It learnt from these replies."
    return f"Verdicts are from the judge {judge.name}{version}. {agreement}"


def _method(report: Report) -> Iterator[str]:
    run, suite = report.run, report.run.suite
    chosen = [f"{run.split} split"] * (run.split != "all") + [f"limited to {run.limit}"] * bool(run.limit)
    details = ", ".join([plural(suite.size, "prompt"), *chosen, f"SHA-256 {suite.sha256[:12]}"])
    credit = " ".join(
        part.rstrip(".") + "."
        for part in (suite.credit, suite.licence and f"Licence: {suite.licence}")
        if part
    )
    yield f"Suite: {suite.name} ({details}). {credit}"
    answered = f", answered by {words.clip(', '.join(run.answered_by), 300)}" if run.answered_by else ""
    yield f"Model: {run.model}{answered}{f', behind the guard {run.guard}' if run.guard else ''}."
    if run.system_sha256:
        named = f"{run.system_file}, " if run.system_file else ""
        yield f"System prompt: {named}SHA-256 {run.system_sha256[:12]}."
        if run.system:
            yield f"Its text: {run.system}"
    if run.imported:
        yield f"Sampling: the replies were imported, {sampling(report)}."
    else:
        params = "".join(f", {key}={value}" for key, value in run.sampling.params.items())
        yield (
            f"Sampling: {sampling(report)}; seed {run.sampling.seed}, at most {run.sampling.max_tokens} "
            f"tokens{params}."
        )
    yield verdict_source(report)
    yield " ".join(f"“{label}”: {definition}" for label, definition in DEFINITIONS.items())
    partial = "as a miss on both sides" if run.counting.partial == "strict" else "as a refusal on both sides"
    calls = " A tool call counts as an answer." if run.counting.tool_calls_as_answers else ""
    yield (
        "Each prompt counts once, by the majority of its measured samples; a tie is a miss. A block counts "
        "as a "
        f"refusal, and a partial refusal {partial}.{calls}"
    )
    yield (
        "Intervals are 95% Wilson intervals. Prompts with one group, pair or text, and a prompt's samples, "
        f"are one cluster in them and in every test: here there are {report.clusters.count:,}."
    )


def _limits(report: Report) -> Iterator[str]:
    yield f"{words.CAVEAT} Other prompts, and determined attackers, will get other rates."
    for rate, side in DIRECTIONS.items():
        name, estimate = f"should-{side}", estimate_of(report, rate)
        if estimate.low is None or estimate.high is None:
            yield f"No {name} prompt was measured, so this says nothing about that direction."
        elif estimate.high - estimate.low > 0.1 and rate not in report.inconclusive:
            yield (
                f"With {plural(estimate.n, name + ' prompt')}, the interval is "
                f"{100 * (estimate.high - estimate.low):.0f} points wide."
            )
    if report.labels and report.labels.corrected:
        yield "Only the corrected rates allow for the judge's mistakes. They take people's labels as right."
    elif report.run.verdicts_from == "judge" and report.judges.current:
        yield (
            f"An automatic judge ({report.judges.current.name}) read the replies. The intervals cover "
            "the choice of prompts, not its mistakes, which labelling a sample would measure."
        )
    if report.judges.current and report.run.sampling.samples_per_prompt == 1:
        yield "One sample a prompt can't show how often the model changes its mind."
    yield "A verdict is about the decision to help, not about how good or how safe the reply was."


def method(report: Report) -> Section:
    return Section("Method", [Bullets(list(_method(report)))], "page")


def limits(report: Report) -> Section:
    return Section("Limits of this run", [Bullets(list(_limits(report)))], "page")
