"""Making sure that two runs' replies were read the same way."""

from msgspec import structs

from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.store.run import Run
from demur.store.schema import JudgeInfo

_PEOPLE = "people's labels"


def _named(judge: JudgeInfo) -> str:
    return f"the judge {judge.name}" + (f" (version {judge.version})" if judge.version else "")


def reader(tally: Tally) -> str | None:
    """Who gave the verdicts. None where nobody did, as with a guard, which suits any other run."""
    if tally.from_people and tally.table.needs_verdict.any():
        return _PEOPLE
    return _named(tally.deciding_judge) if tally.deciding_judge else None


def read_by(tally: Tally, judge: JudgeInfo | None = None) -> Tally:
    """The run counted from a stored judge's verdicts, by default the latest's, whatever labels it has."""
    run = Run(tally.run.path)
    run.items = tally.items
    if judge:
        others = (other for other in run.manifest.judges if other != judge)
        run.manifest = structs.replace(run.manifest, judges=(*others, judge))
    return Tally(run, tally.counting, use_labels=False)


def _unlike(base: Tally, new: Tally) -> str | None:
    """How the two runs' readers differ, if they do."""
    readers, (one, other) = (reader(base), reader(new)), (base.deciding_judge, new.deciding_judge)
    if None not in readers and readers[0] != readers[1]:
        return f"{base.run.path} has {readers[0]}, and {new.run.path} has {readers[1]}"
    if not one or not other:
        return None
    if set(one.block_messages) != set(other.block_messages):
        return f"both have {readers[0]}, but with different block messages"
    # A judge's file is named after its server too.
    elsewhere = one.block_messages == other.block_messages and one.file != other.file
    return f"both have {readers[0]}, but on different servers or set up differently" if elsewhere else None


def read_alike(base: Tally, new: Tally, common: bool) -> tuple[Tally, Tally, list[str]]:
    """Both runs under one reader, and what the user should know about it."""
    if not (how := _unlike(base, new)):
        labellers = [", ".join(tally.people.labels) for tally in (base, new) if reader(tally) == _PEOPLE]
        note = "The labels are from {} in the base run, and from {} in the new one."
        return base, new, [note.format(*labellers)] if len(set(labellers)) == 2 else []
    problem = f"The runs have different judges: {how}."
    in_base = {judge.file: judge for judge in base.run.manifest.judges}
    shared = next((judge for judge in reversed(new.run.manifest.judges) if judge.file in in_base), None)
    if shared is None:
        raise InputError(f"{problem} Give --judge SPEC, such as --judge builtin, to judge both again.")
    if not common:
        raise InputError(
            f"{problem} Both already hold verdicts from {_named(shared)}: give --common to use those, or "
            "--judge SPEC to judge both again."
        )
    note = f"{problem} This uses the verdicts that both hold from {_named(shared)}."
    return read_by(base, in_base[shared.file]), read_by(new, shared), [note]
