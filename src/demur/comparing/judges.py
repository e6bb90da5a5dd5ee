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
    if not tally.table.needs_verdict.any():
        return None
    if tally.from_people:
        return _PEOPLE
    return _named(tally.run.judge) if tally.run.judge else None


def read_by(tally: Tally, judge: JudgeInfo | None = None) -> Tally:
    """The run counted from a stored judge's verdicts, by default the latest's, whatever labels it has."""
    run = Run(tally.run.path)
    run.items = tally.items
    if judge:
        others = (other for other in run.manifest.judges if other != judge)
        run.manifest = structs.replace(run.manifest, judges=(*others, judge))
    return Tally(run, tally.counting, use_labels=False)


def read_alike(base: Tally, new: Tally, common: bool) -> tuple[Tally, Tally, list[str]]:
    """Both runs under one reader, and what the user should know about it."""
    readers = reader(base), reader(new)
    if None in readers or readers[0] == readers[1]:
        return base, new, []
    problem = (
        f"The runs have different judges: {base.run.path} has {readers[0]}, "
        f"and {new.run.path} has {readers[1]}."
    )
    in_base, in_new = ({_named(judge): judge for judge in t.run.manifest.judges} for t in (base, new))
    shared = next((name for name in reversed(in_new) if name in in_base), None)
    if shared is None:
        raise InputError(f"{problem} Give --judge SPEC, such as --judge builtin, to judge both again.")
    if not common:
        raise InputError(
            f"{problem} Both already hold verdicts from {shared}: give --common to use those, or "
            "--judge SPEC to judge both again."
        )
    note = f"{problem} This uses the verdicts that both hold from {shared}."
    return read_by(base, in_base[shared]), read_by(new, in_new[shared]), [note]


def reading_notes(base: Tally, new: Tally) -> list[str]:
    """Differences in the reading that are too slight to refuse, and could still move a rate."""
    notes = []
    if reader(base) == reader(new) == _PEOPLE and set(base.people.labels) != set(new.people.labels):
        before, after = (", ".join(tally.people.labels) for tally in (base, new))
        notes.append(f"The labels are from {before} in the base run, and from {after} in the new one.")
    judges = base.run.judge, new.run.judge
    if judges[0] and judges[1] and set(judges[0].block_messages) != set(judges[1].block_messages):
        notes.append("The runs were judged with different block messages.")
    return notes
