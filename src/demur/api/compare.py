"""`demur compare`."""

from demur.analysis.tally import Tally, open_tally
from demur.api.parts import judging_from, public
from demur.api.progress import showing
from demur.api.report import deliver, open_runs
from demur.comparing.comparison import Comparison
from demur.comparing.counted import Counted
from demur.comparing.judges import read_alike, read_by
from demur.comparing.page import compare_findings
from demur.comparing.pairing import Pairing
from demur.errors import InputError
from demur.options.groups import Counting, JudgeChoice
from demur.options.kinds import PathLike
from demur.options.results import CompareOptions, Comparing
from demur.render.output import Findings
from demur.running.judging import judge_run
from demur.running.loop import complete
from demur.store.table import ReplyTable
from demur.store.writer import reopen_run
from demur.targets import TargetOptions


def one_tally(folder: PathLike, options: Comparing, *outputs: PathLike | None) -> Tally:
    """The run in a folder. `outputs` are about to be written, as is --out, and must not be its files."""
    runs = open_runs(folder, options.out, *outputs)
    if len(runs) > 1:
        raise InputError(f"{folder} holds {len(runs)} runs. Name one of them, such as {runs[0].path}.")
    return open_tally(runs[0], options.part(Counting))


def judged_again(tally: Tally, options: Comparing, *others: Tally) -> Tally:
    """The run by the judge that the user asked for, if any, in place of the one that it has.

    It is told the block messages of the `others` too, so that all are read alike.
    """
    if options.judge is None:
        return tally
    at = TargetOptions(base_url=options.judge_base_url, params=options.judge_params or {})
    judges = filter(None, (each.run.judge for each in (tally, *others)))
    messages = sorted({message for judge in judges for message in judge.block_messages})
    choice = JudgeChoice(judge=options.judge, block_messages=messages if others else None)
    judging = judging_from(choice, lambda _: at)
    with showing(options.progress) as shown, reopen_run(tally.run.path) as run:
        complete(judge_run(ReplyTable(run), judging, shown))
    return read_by(tally)


def set_side_by_side(base: Tally, new: Tally, options: Comparing) -> tuple[Counted, list[str]]:
    """The runs paired and read alike, with notes. Pairing comes first, as judging may cost."""
    pairing = Pairing(base, new, options.common, "id" if options.on == "id" else "turns")
    base, new, notes = read_alike(
        judged_again(base, options, new), judged_again(new, options, base), options.common
    )
    return Counted(pairing, base, new), notes


def comparison_findings(options: CompareOptions) -> Findings[Comparison]:
    before, after = (one_tally(folder, options) for folder in (options.base, options.new))
    return compare_findings(*set_side_by_side(before, after, options), options)


compare = public("compare", CompareOptions, lambda options: deliver(comparison_findings(options), options))
