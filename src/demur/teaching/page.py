"""What teaching did, in words."""

import shlex

from demur import words
from demur.render.document import Block, Document, Paragraph, Section, Table
from demur.render.output import Findings, plain_findings
from demur.reporting.judges import kappa_words
from demur.teaching.fitting import Teaching


def teaching_findings(result: Teaching) -> Findings[Teaching]:
    moves = f"it fixed {words.plural(result.fixed, 'verdict')} and broke {result.broken:,}"
    if result.helped:
        finding = f"Teaching helped: {moves} ({words.p_value(result.p)})."
        advice = f"Use it with --judge {shlex.quote(f'taught:{result.out}')}. Check it on fresh labels only."
    else:
        chance = ", which could be chance" if result.fixed > result.broken else ""
        finding = f"Teaching did not help: {moves}{chance}."
        advice = "Keep the built-in judge, add labels, or try --second-judge."
    rows = [(side.second, side.agreed, kappa_words(side.kappa)) for side in (result.before, result.after)]
    blocks: list[Block] = [Table(["Judge", "Agrees with the labels", "Kappa"], rows), Paragraph(advice)]
    if result.left_out:
        replies = words.plural(result.left_out, "reply", "replies")
        blocks.append(Paragraph(f"Left out: {replies} that the built-in judge can't read or was trained on."))
    subtitle = f"{result.replies:,} labelled replies, cross-validated over {result.clusters:,} clusters"
    return plain_findings(result, Document(result.out, subtitle, finding, [Section("", blocks)]))
