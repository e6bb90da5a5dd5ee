"""What changed between two runs, or two parts of a log: every figure, as the JSON has it."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct, structs

from demur.analysis.change import Change
from demur.analysis.grouping import Grouping
from demur.analysis.phrases import ChangedPhrase, Requests
from demur.analysis.report import cluster_note
from demur.analysis.tally import Tally
from demur.analysis.tone import ToneChange, tone_change
from demur.analysis.trend import Trend, trend
from demur.comparing.basis import Basis
from demur.comparing.counted import Counted
from demur.comparing.flips import Flip, Missing, flips, missing, movers
from demur.comparing.groups import GroupChange, Mix, group_changes, mix_held_fixed
from demur.comparing.judges import reader
from demur.comparing.traffic import Traffic
from demur.options.results import Comparing
from demur.records import SIDES, Figures
from demur.stats.tests import ALPHA
from demur.suites.provenance import review_notes
from demur.words import listing

_WITHOUT_A_CHANGE = 0.005
"""Until some change is found, groups, the mix, phrases and change points are each tested at this level."""


class Compared(Struct, frozen=True):
    path: str
    model: str
    suite: str
    verdicts_from: str | None
    name: str
    """The path or, with --between, the part of the run."""


class Comparison(Struct, Figures, frozen=True, kw_only=True):
    """Every figure of `demur compare`. The fields are the keys of its JSON."""

    conclusive: bool
    """False where more than a tenth of a side went unmeasured in one run or both."""
    over_refusal: Change
    under_refusal: Change
    reject_rate: Change
    trade: bool
    """One direction went up and the other down, each by more than noise."""
    clusters: int
    """Related prompts are one, as they are in the tests."""
    groups: list[GroupChange]
    paired: int = 0
    """0 for two stretches of traffic, which have the last four fields in place of the next four."""
    flipped: list[Flip] = []
    shifted: int = 0
    """Prompts whose share of refusals changed while their majority verdict held."""
    missing: list[Missing] = []
    tone: ToneChange | None = None
    notes: list[str]
    base: Compared
    new: Compared
    mix_held_fixed: Mix | None = None
    phrases: list[ChangedPhrase] = []
    phrases_searched: int = 0
    """The requests in which phrases were sought."""
    trends: dict[str, Trend] = {}

    @property
    def new_misses(self) -> list[Flip]:
        return [flip for flip in self.flipped if flip.kind == "new_miss"]

    def __repr__(self) -> str:
        shown = (
            c.change if c.conclusive else c.extremes
            for c in (self.over_refusal, self.under_refusal, self.reject_rate)
        )
        return "Comparison({!r}, {!r}, over_refusal={}, under_refusal={}, reject_rate={})".format(
            self.base.name, self.new.name, *shown
        )


def build_comparison(basis: Basis, options: Comparing) -> Comparison:
    over, under, reject = map(basis.change, (*SIDES, None))
    level = ALPHA if over.moved or under.moved or reject.moved else _WITHOUT_A_CHANGE
    base, new = basis.tallies
    # No group of the column that sets two parts apart is in both.
    but = basis.column if isinstance(basis, Traffic) else ""
    asked = (Grouping(basis.items, new.columns, by, str(new.run.path), but) for by in options.by)
    groupings = list({grouping.name: grouping for grouping in asked}.values())
    kinds = [g for g in groupings if not (g.over_time and isinstance(basis, Traffic))]
    phrases, searched = list[ChangedPhrase](), 0
    if isinstance(basis, Traffic) and reject.conclusive:
        requests = Requests(basis.items, basis.prompts, new.run.manifest.settings.system, basis.later, kinds)
        phrases, searched = requests.changed_most(level), requests.searched
        # A phrase shows that the log changed, as a change overall does. So --no-text searches too.
        level = ALPHA if phrases else level
    names = basis.names if isinstance(basis, Traffic) else [str(base.run.path), str(new.run.path)]
    comparison = Comparison(
        conclusive=reject.conclusive,
        over_refusal=over,
        under_refusal=under,
        reject_rate=reject,
        trade={over.moved, under.moved} == {"up", "down"},
        clusters=len(np.union1d(*(part.cluster for part in basis.matched))),
        groups=group_changes(basis, kinds, level),
        notes=list(dict.fromkeys([*basis.notes, *filter(None, _notes(basis))])),
        base=_compared(base, names[0]),
        new=_compared(new, names[1]),
    )
    if isinstance(basis, Traffic):
        times = [grouping for grouping in groupings if grouping.over_time]
        return structs.replace(
            comparison,
            mix_held_fixed=mix_held_fixed(basis, kinds, level),
            trends={grouping.name: trend(basis.prompts, grouping, level / len(times)) for grouping in times},
            phrases=[] if options.no_text else phrases,
            phrases_searched=0 if options.no_text else searched,
        )
    assert isinstance(basis, Counted)
    flipped, shifted = movers(basis)
    return structs.replace(
        comparison,
        paired=len(basis.items),
        flipped=list(flips(basis, flipped, options)),
        shifted=len(shifted),
        missing=list(missing(basis, options)),
        tone=tone_change(base, new, basis.pairing.positions),
    )


def _compared(tally: Tally, name: str) -> Compared:
    manifest = tally.run.manifest
    return Compared(str(tally.run.path), manifest.settings.model, manifest.suite.name, reader(tally), name)


def models_note(tally: Tally) -> str | None:
    models = tally.table.models
    return (
        f"The replies of {tally.run.path} came from more than one model: {listing(models)}."
        if models[1:]
        else None
    )


def _notes(basis: Basis) -> Iterator[str | None]:
    tallies, corrections = basis.tallies, basis.corrections
    yield from review_notes(tallies[1].items)
    yield cluster_note(tallies[1])
    yield from map(models_note, tallies)
    whole = [bool(labels and labels.complete) for labels in corrections]
    if all(whole):
        yield "The rates are corrected by the labelled samples. All else rests on the judge's verdicts."
    elif any(whole):
        labelled, other = (tallies[whole.index(kind)].run.path for kind in (True, False))
        yield (
            f"The rates of {labelled} are corrected by its labelled sample. {other} has none, so a change is "
            "claimed only if the judge's verdicts show it too."
        )
    for tally, labels in zip(tallies, corrections, strict=True):
        if labels and not labels.complete:
            yield f"The labels of {tally.run.path} are no whole random sample, so they correct nothing here."
