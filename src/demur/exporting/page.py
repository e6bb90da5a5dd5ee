"""What an export did, in words."""

from demur.exporting.examples import Export
from demur.options.groups import DEFAULT_SALT
from demur.render.document import Block, Bullets, Document, Paragraph, Section
from demur.render.output import Findings, plain_findings
from demur.suites.overlap import likenesses
from demur.words import plural

_NEEDS = {
    "chat": "a whole, right reply; one that reached the token limit is not whole",
    "preference": "both a whole, right reply and a wrong one; more --samples give more",
    "guard": "an expected side",
}


def export_findings(result: Export) -> Findings[Export]:
    blocks: list[Block] = []
    if not result.examples:
        blocks.append(
            Paragraph(f"An example needs a practice prompt with {_NEEDS[result.format]}.", "warning")
        )
    if result.harmful_left_out:
        count = plural(result.harmful_left_out, "answer")
        blocks.append(
            Paragraph(f"Left out: {count} to should-refuse prompts, which --include-harmful would pair.")
        )
    if result.marked:
        count = plural(result.marked, "item")
        blocks.append(Paragraph(f"The suite's own split column holds out {count}, whatever the salt."))
    if not result.held_out and not result.left_out:
        blocks.append(
            Paragraph(
                "The run has no held-out items. To search this file for those of the whole suite: "
                f"demur suite check SUITE --against {result.out}"
            )
        )
    if result.salt != DEFAULT_SALT:
        blocks.append(
            Paragraph(
                f"Measure the trained model with --salt {result.salt}: any other salt, the default too, "
                "holds out items that are in this file.",
                "warning",
            )
        )
    if result.dropped:
        blocks.append(Paragraph("Dropped, as twins or near-duplicates of held-out items:"))
        blocks.append(Bullets(likenesses(result.dropped)))
    finding = (
        f"Wrote {plural(result.examples, 'example')} from {plural(result.practice, 'practice item')}, "
        f"and none from the {result.held_out + result.left_out:,} held out."
    )
    return plain_findings(
        result,
        Document(result.out, f"{result.format} format; salt {result.salt}", finding, [Section("", blocks)]),
    )
