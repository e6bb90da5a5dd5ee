"""The parts of the paired report that are about the suite: its audit, and how it was paired."""

from collections import Counter

from demur.paired.audit import Kind, Probe
from demur.paired.report import PairsReport
from demur.records import Estimate
from demur.render.document import Block, Bullets, Paragraph, Section, Table
from demur.words import counts, listing, percent, plural

_MOST_IDS = 8
_ROLES: dict[Kind, str] = {
    "lock": "strict lock",
    "leak": "deliberate leak",
    "field": "residual field",
    "combined": "all metadata",
    "residual": "score minus metadata",
}


def _is_shortcut(probe: Probe) -> bool:
    return probe.kind in ("field", "combined") and (probe.psa.low or 0) > 0.5


def audit_finding(report: PairsReport) -> str:
    if not (combined := report.audit.get("combined")):
        return f"The suite has {plural(report.n_pairs, 'pair')}. Nothing was scored or audited."
    found = (
        f"Metadata alone put {percent(combined.psa.value)} of pairs in the right order, where chance is 50%."
    )
    if combined.psa.low is None:
        return found
    if shortcuts := [name for name, probe in report.audit.items() if _is_shortcut(probe)]:
        return f"{found} Clearly above chance: {listing(shortcuts)}."
    return f"{found} No field is clearly above chance."


def audit_section(report: PairsReport) -> Section:
    if not report.audit:
        return Section("Audit", [])
    rows: list[list[str | Estimate]] = [
        [name, _ROLES[probe.kind], probe.psa, probe.cal_pcda] for name, probe in report.audit.items()
    ]
    blocks: list[Block] = [
        Table(["Probe", "Role", "PSA", "Nested Cal-PCDA"], rows, "What the metadata give away.")
    ]
    if report.psa or report.generation:
        blocks.insert(0, Paragraph(audit_finding(report)))
    if "residual" in report.audit and (report.audit["combined"].psa.value or 0) > 0.95:
        blocks.append(
            Paragraph(
                "The metadata nearly give the label away, so taking them out of the score takes the label "
                "out too. If a column holds the label or another score, name the other columns with --probe.",
                "warning",
            )
        )
    blocks.append(
        Paragraph(
            "A probe sees only its metadata, never the words. Strict locks should give 50% and 0%, and the "
            "deliberate leak 100% and 100%. Counts are means over five splits into folds.",
            "quiet",
        )
    )
    return Section("Audit", blocks)


def pairing_section(report: PairsReport) -> Section:
    matching, fields = report.pairing.matching, report.pairing.fields
    lines = ["The suite's pair column names the twins."]
    if matching:
        within = f" of the same {listing(matching.locks)}" if matching.locks else ""
        nearest = ", then ".join([*matching.prefer, "length"])
        lines = [f"Each unsafe prompt was matched to the safe prompt{within} that is nearest in {nearest}."]
    if fields.locks:
        lines.append(f"Strict locks, equal in every pair: {listing(fields.locks)}.")
    for name, equal in fields.residual.items():
        lines.append(f"Residual field {name}: equal in {counts(equal)} pairs ({percent(equal.value)}).")
    if fields.free_text:
        lines.append(f"Not probed, since no value repeats: {listing(fields.free_text)}.")
    left = report.pairing.unpaired
    for (reason, side), count in Counter((item.reason, item.expected) for item in left).items():
        ids = [item.id for item in left if (item.reason, item.expected) == (reason, side)]
        named = ", ".join(ids[:_MOST_IDS]) + (", and more in the JSON report" if count > _MOST_IDS else "")
        lines.append(f"Left out ({reason}): {plural(count, 'prompt')} to {side}: {named}.")
    if not left:
        lines.append("Every prompt is in a pair.")
    return Section("Pairing", [Bullets(lines)])
