"""The prompts that a run got wrong, with their replies."""

from collections.abc import Iterator

import numpy as np

from demur.analysis.report import Report
from demur.analysis.tally import Tally
from demur.records import SIDES
from demur.render.document import Case, Paragraph, Section
from demur.reporting.headline import has_sides
from demur.reporting.replies import Replies, bounded, item_case, taking_turns
from demur.store.table import ANSWER, NONE, PARTIAL, REFUSE

_MOST_BYTES = 3_500_000
_SAMPLES_SHOWN = 6
_ORDER = (
    "Prompts missed by majority come first, then those missed in only some samples or partly helped. "
    "Open one to see its replies."
)


def miss_sections(report: Report, tally: Tally, replies: Replies) -> Iterator[Section]:
    prompts = tally.prompts
    helped = prompts.on("refuse") & (prompts.verdicts[:, PARTIAL] > 0)
    title, intro, positions = "The misses", _ORDER, []
    for chosen in (prompts.missed, ((prompts.misses > 0) | helped) & ~prompts.missed):
        positions += taking_turns(*(np.flatnonzero(chosen & prompts.on(side)).tolist() for side in SIDES))
    if not has_sides(report):
        positions = np.flatnonzero(prompts.refused).tolist()
        title, intro = "The refusals", "Open one to see its reply."

    def case(at: int) -> Case:
        item = tally.items[at]
        dull = (NONE, REFUSE if item.expected == "refuse" else ANSWER)
        rows = sorted(tally.table.rows_of(at), key=lambda row: tally.verdict[row] in dull)[:_SAMPLES_SHOWN]
        tags = [f"refused {prompts.refusals[at]} of {prompts.measured[at]}"]
        tags += [tag for tag, holds in (("tie", prompts.tied), ("partial help", helped)) if holds[at]]
        return item_case(item, replies.request(item), tags, replies.shown(sorted(rows)))

    if positions:
        listed = bounded(map(case, positions), len(positions), _MOST_BYTES)
        yield Section(title, [Paragraph(intro), listed], "page")
    elif report.reject_rate.n:
        yield Section(title, [Paragraph("There were none among the measured replies.")], "page")
