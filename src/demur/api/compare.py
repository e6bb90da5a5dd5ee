"""`demur compare`."""

from demur.analysis.calls import counted_alike
from demur.analysis.grouping import require_groups
from demur.analysis.tally import Tally, open_tally
from demur.api.parts import judging_from, public
from demur.api.progress import showing
from demur.api.report import deliver, open_runs
from demur.comparing.basis import Basis
from demur.comparing.comparison import Comparison
from demur.comparing.counted import Counted
from demur.comparing.judges import read_alike, read_by
from demur.comparing.page import compare_findings
from demur.comparing.pairing import Pairing
from demur.comparing.traffic import Traffic, between, whole_logs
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
        both = f" To compare two models' parts of a log, name {runs[0].path} and {runs[1].path}." * bool(
            options.between
        )
        raise InputError(f"{folder} holds {len(runs)} runs. Name one of them, such as {runs[0].path}.{both}")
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


def set_side_by_side(base: Tally, new: Tally, options: Comparing) -> Basis:
    """The runs read alike; with --between both are one. What can be refused is, before a judge is paid."""
    require_groups(new.items, options.by if options.judge else (), str(new.run.path))
    if options.between:
        stretches, new = between(new, options.between), judged_again(new, options)
        return Traffic(new, new, stretches, [])
    if (counting := counted_alike([base.run, new.run], base.counting)) != base.counting:
        base, new = Tally(base.run, counting), Tally(new.run, counting)

    def read() -> tuple[Tally, Tally, list[str]]:
        return read_alike(judged_again(base, options, new), judged_again(new, options, base), options.common)

    if not options.given("common", "on") and (logs := whole_logs(base, new)):
        base, new, notes = read()
        return Traffic(base, new, logs, notes)
    return Counted(Pairing(base, new, options.common, "id" if options.on == "id" else "turns"), *read())


def comparison_findings(options: CompareOptions) -> Findings[Comparison]:
    base = one_tally(options.base, options)
    new = base if options.new is None else one_tally(options.new, options)
    return compare_findings(set_side_by_side(base, new, options), options)


compare = public("compare", CompareOptions, lambda options: deliver(comparison_findings(options), options))
