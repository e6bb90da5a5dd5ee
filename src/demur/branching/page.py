"""What `demur explain` prints."""

from dataclasses import replace

from demur.analysis.phrases import Requests
from demur.analysis.tally import Tally
from demur.analysis.triggers import Explanation
from demur.branching.explaining import DrySearch
from demur.options.groups import Sharing
from demur.render.document import Document, Paragraph, Section
from demur.render.output import Findings, plain_findings
from demur.reporting.phrases import refused_phrase_sections
from demur.reporting.replies import Replies
from demur.reporting.triggers import explained_section, trigger_blocks, trigger_finding
from demur.words import plural


def explanation_findings(found: Explanation, tally: Tally) -> Findings[Explanation]:
    sections = [Section("", list(trigger_blocks(found)) if found.prompts else [])]
    sections += explained_section(found, tally, Replies(tally, Sharing()))
    if not found.finished:
        sections.append(
            Section("", [Paragraph("The budget ran out. Give a larger --budget to go on.", "warning")])
        )
    return plain_findings(
        found, Document(_title(tally), str(tally.run.path), trigger_finding(found), sections)
    )


def dry_findings(plan: DrySearch) -> Findings[DrySearch]:
    finding = f"This would make at most {plural(plan.calls, 'call')}, for {plural(plan.prompts, 'prompt')}."
    need = (
        f"Finishing takes about {plan.likely_calls:,} if the model is steady, and twice that if it is not. "
        "Retries, a guard and an LLM judge come on top."
    )
    sections = [Section("", [Paragraph(need, "quiet")])]
    return plain_findings(plan, Document("Dry run", "Nothing was sent or written.", finding, sections))


def log_findings(tally: Tally) -> Findings[Explanation]:
    """With no model to ask, or no harmless prompt to ask it, there are only associations."""
    prompts = tally.prompts
    prompts = replace(prompts, verdicts=prompts.verdicts * ~prompts.on("refuse")[:, None])
    requests = Requests(tally.items, prompts, tally.run.manifest.settings.system)
    phrases, measured = requests.refused_more(), int((prompts.measured > 0).sum())
    said = (
        f"{plural(len(phrases), 'phrase goes', 'phrases go')} with refusal in {plural(measured, 'request')}."
    )
    why = (
        "Nothing was asked. Finding a cause takes a run of `demur run` with prompts that should be answered."
    )
    sections = [
        *refused_phrase_sections(phrases, requests.searched, measured),
        Section("", [Paragraph(why, "quiet")]),
    ]
    document = Document(_title(tally), str(tally.run.path), said, sections)
    return plain_findings(Explanation([], None, [], 0, True, phrases), document)


def _title(tally: Tally) -> str:
    return f"Why {tally.run.manifest.settings.model} refuses"
