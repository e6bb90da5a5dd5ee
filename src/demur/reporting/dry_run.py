"""What runs would ask for."""

from collections.abc import Sequence

from demur.records import DryRun
from demur.render.document import Document, Paragraph, Section, Table
from demur.render.output import Findings
from demur.words import plural

_NOTE = (
    "Input is counted at one token a byte, which no tokeniser exceeds; English takes about a quarter of "
    "that. "
    "Retries, and the tokens of a guard or an LLM judge, come on top."
)


def dry_run_findings(plans: Sequence[DryRun]) -> Findings[object]:
    requests, tokens = sum(p.requests for p in plans), sum(p.max_total_tokens for p in plans)
    guarded = sum(plan.guard_requests for plan in plans)
    finding = f"This would make {plural(requests, 'request')} and use at most {plural(tokens, 'token')}."
    if guarded:
        finding += f" The guard would be asked {plural(guarded, 'time')}."
    rows = [
        [p.model, *(f"{n:,}" for n in (p.prompts, p.requests, p.max_input_tokens, p.max_output_tokens))]
        for p in plans
    ]
    table = Table(["Model", "Prompts", "Requests", "Most tokens in", "Most tokens out"], rows)
    document = Document(
        "Dry run", "Nothing was sent or written.", finding, [Section("", [table, Paragraph(_NOTE, "quiet")])]
    )
    total = {"requests": requests, "max_total_tokens": tokens, "runs": plans}
    return Findings(
        plans[0] if len(plans) == 1 else total, lambda _: document, lambda: [table.columns, *rows]
    )
