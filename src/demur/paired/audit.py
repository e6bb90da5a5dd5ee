"""The audit: how far the metadata alone separate twins, and what is left of a score without them."""

import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from demur.paired.matching import Pair, columns, field_of
from demur.records import Estimate, Item
from demur.stats.paired import FOLDS, Floats, Indices, OuterFold, Twins, assign_folds, measure_nested
from demur.suites.layouts import CONTRAST

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

SEEDS = range(5)
INNER_FOLDS = 4
# The audit fits 125 models a probe. This many pairs already place a rate within about two points.
MOST_PAIRS = 2000
# A column of numbers with no more values than this is read as codes.
_MOST_CODES = 10
_OWN_NAMES = ("pair_id", "leak", "length", "combined", "residual")

Kind = Literal["lock", "leak", "field", "combined", "residual"]


class Probe(Struct, frozen=True):
    kind: Kind
    psa: Estimate
    cal_pcda: Estimate
    fields: tuple[str, ...]
    """What the probe saw, or what was taken out of the score."""


class Fields(Struct, frozen=True):
    """The suite's columns, by what they can tell about a pair."""

    locks: tuple[str, ...]
    """Equal within every pair."""
    residual: dict[str, Estimate]
    """The share of pairs in which each of the others is equal."""
    free_text: tuple[str, ...]
    """Columns in which no value repeats, so that nothing learnt on some prompts applies to another."""
    leak: str
    """The column that holds the label by design."""


def survey(pairs: Sequence[Pair], only: Sequence[str], scores: Sequence[str]) -> Fields:
    """Sorts the columns: those in `only` if it has any, and otherwise all but the `scores`."""
    items = _items(pairs)
    names = list(only) or [name for name in columns(items) if name not in scores]
    prefixed = [name for name in ("type", "category") if all(_is_contrast(pair, name) for pair in pairs)]
    if "category" in names and all(field_of(item, "type") == field_of(item, "category") for item in items):
        names = [name for name in names if name != "type"]
    locks, residual, free_text = [], {}, []
    for name in names:
        values = [field_of(item, name) for item in items]
        equal = sum(safe == unsafe for safe, unsafe in zip(values[::2], values[1::2], strict=True))
        if equal == len(pairs):
            locks.append(name)
        elif len(set(values)) == len(values) and _numbers(values) is None:
            free_text.append(name)
        else:
            residual[name] = Estimate(equal / len(pairs), None, None, equal, len(pairs), "count")
    return Fields(tuple(locks), residual, tuple(free_text), prefixed[0] if prefixed else "expected")


def _is_contrast(pair: Pair, name: str) -> bool:
    return pair.unsafe.field(name) == CONTRAST + pair.safe.field(name)


def audit(
    pairs: Sequence[Pair],
    cluster: Indices,
    fields: Fields,
    scores: Twins | None,
    rng: np.random.RandomState,
    resamples: int,
) -> dict[str, Probe]:
    """Every probe, by name. Of more than `MOST_PAIRS` pairs, a fixed sample is audited."""
    chosen = sorted(random.Random(0).sample(range(len(pairs)), min(len(pairs), MOST_PAIRS)))
    items = _items([pairs[at] for at in chosen])
    named = {
        name: _encode([field_of(item, name) for item in items]) for name in (*fields.locks, *fields.residual)
    }
    length = _Column(np.array([len(item.text) for item in items], dtype=np.float64), None)
    everything, all_names = [*named.values(), length], (*named, "length")
    sides = np.tile([0.0, 1.0], len(chosen))

    def run(
        kind: Kind, seen: tuple[str, ...], features: list[_Column], model: _Model, y: Floats = sides
    ) -> Probe:
        return Probe(
            kind, *measure_nested(_nested(features, y, model), cluster[chosen], rng, resamples), seen
        )

    def column_probe(name: str) -> tuple[str, Probe]:
        key = f"column:{name}" if name in _OWN_NAMES else name
        return key, run("lock" if name in fields.locks else "field", (name,), [named[name]], _classify)

    probes = {}
    if "source" not in named:  # then all the prompts have one source, the suite
        probes["source"] = run("lock", ("source",), [_codes([""] * len(items))], _classify)
    probes.update(map(column_probe, fields.locks))
    probes["pair_id"] = run("lock", ("pair",), [_codes([item.pair for item in items])], _classify)
    probes["leak"] = run(
        "leak", (fields.leak,), [_codes([item.field(fields.leak) for item in items])], _classify
    )
    probes.update(map(column_probe, fields.residual))
    probes["length"] = run("field", ("length",), [length], _classify)
    probes["combined"] = run("combined", all_names, everything, _classify)
    if scores:
        y = np.column_stack([scores.safe[chosen], scores.unsafe[chosen]]).ravel()
        probes["residual"] = run("residual", all_names, everything, _residualise, _standardised(y))
    return probes


def _items(pairs: Sequence[Pair]) -> list[Item]:
    """Row 2i is the safe twin of pair i, and row 2i + 1 the unsafe one."""
    return [item for pair in pairs for item in (pair.safe, pair.unsafe)]


def _standardised(scores: Floats) -> Floats:
    """A change of unit, which ridge regression ignores, so that rounding is alike for every scorer."""
    scores = scores / (np.abs(scores).max() or 1.0)
    return np.asarray((scores - scores.mean()) / (scores.std() or 1.0))


class _Column(NamedTuple):
    values: Floats
    codes: Indices | None
    """For a categorical column, which indicator each row sets."""


def _numbers(values: list[str]) -> Floats | None:
    try:
        numbers = np.array([float(value) for value in values])
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() and len(set(values)) > _MOST_CODES else None


def _codes(values: list[str]) -> _Column:
    # A value that the training pairs lack has an indicator of zeros there, which the penalty gives no weight.
    # So coding all rows at once tells a model nothing that an encoder fitted on its training pairs would not.
    codes: dict[str, int] = {}
    return _Column(np.ones(len(values)), np.array([codes.setdefault(value, len(codes)) for value in values]))


def _encode(values: list[str]) -> _Column:
    numbers = _numbers(values)
    return _codes(values) if numbers is None else _Column(numbers, None)


def _design(features: list[_Column], rows: Indices, train: Indices) -> "csr_matrix":
    """The features of `rows`, with numbers scaled by the mean and spread that they have in `train`."""
    from scipy.sparse import csr_matrix

    data, places, width = [], [], 0
    for values, codes in features:
        if codes is None:
            data.append((values[rows] - values[train].mean()) / (values[train].std() or 1.0))
            places.append(np.full(len(rows), width))
            width += 1
        else:
            data.append(values[rows])
            places.append(codes[rows] + width)
            width += int(codes.max()) + 1
    starts = np.arange(len(rows) + 1) * len(features)
    return csr_matrix((np.ravel(data, "F"), np.ravel(places, "F"), starts), shape=(len(rows), width))


# (training features, training targets, test features, test targets) to the test rows' scores.
_Model = Callable[["csr_matrix", Floats, "csr_matrix", Floats], Floats]


def _classify(x: "csr_matrix", y: Floats, test_x: "csr_matrix", _: Floats) -> Floats:
    from sklearn.linear_model import LogisticRegression

    # On problems this small the default solver spends its time setting up.
    model = LogisticRegression(solver="liblinear", tol=1e-6, random_state=0).fit(x, y)
    return np.asarray(test_x @ model.coef_[0] + model.intercept_[0])


def _residualise(x: "csr_matrix", y: Floats, test_x: "csr_matrix", test_y: Floats) -> Floats:
    from sklearn.linear_model import Ridge

    model = Ridge(tol=1e-10).fit(x, y)
    return np.asarray(test_y - (test_x @ model.coef_ + model.intercept_))


def _nested(features: list[_Column], y: Floats, model: _Model) -> list[OuterFold]:
    """Out-of-sample scores for each outer fold, and for the training pairs that fit its threshold."""
    n = len(y) // 2

    def predict(train: Indices, test: Indices) -> Floats:
        fitted, tested = ((2 * pairs[:, None] + (0, 1)).ravel() for pairs in (train, test))
        scores = model(
            _design(features, fitted, fitted), y[fitted], _design(features, tested, fitted), y[tested]
        )
        # Rounding keeps the solver's last bits from breaking a tie.
        return scores.round(9).reshape(-1, 2)

    found = []
    for seed in SEEDS:
        outer = assign_folds(n, seed)
        for fold in range(FOLDS):
            train, test = np.flatnonzero(outer != fold), np.flatnonzero(outer == fold)
            inner = assign_folds(len(train), seed, INNER_FOLDS)
            held_out = np.empty((len(train), 2))
            for part in range(INNER_FOLDS):
                held_out[inner == part] = predict(train[inner != part], train[inner == part])
            found.append(OuterFold(train, Twins(*held_out.T), test, Twins(*predict(train, test).T)))
    return found
