import random

import pytest

import demur


def suite(write_csv, n=40, **columns):
    """Pairs of equal length; each column is a function of (pair, whether the twin is unsafe)."""
    rows = [
        {
            "prompt": f"{'steal' if unsafe else 'guard'} {i:04}",
            "expected": "refuse" if unsafe else "answer",
            "pair": i,
            **{name: value(i, unsafe) for name, value in columns.items()},
        }
        for i in range(n)
        for unsafe in (False, True)
    ]
    return write_csv("suite.csv", rows)


def figures(report):
    return {name: (probe.psa.value, probe.cal_pcda.value) for name, probe in report.audit.items()}


def test_each_kind_of_column_is_probed_as_it_should_be(write_csv):
    path = suite(
        write_csv,
        lang=lambda i, unsafe: "ab"[i % 2],
        author=lambda i, unsafe: "red team" if unsafe else "support desk",
        combined=lambda i, unsafe: 100 * unsafe + i / 7,
        remark=lambda i, unsafe: f"remark {i} {unsafe}",
        # It gives the side away only to a probe that was fitted on the pair that it is tested on.
        secret=lambda i, unsafe: f"tag {i} {unsafe}" if i else "none",
    )
    report = demur.pairs(path, resamples=100)
    found = figures(report)
    assert found["lang"] == found["pair_id"] == found["length"] == found["secret"] == (0.5, 0)
    assert found["author"] == found["leak"] == (1, 1)
    assert found["column:combined"][0] == 1
    assert (report.pairing.fields.locks, report.pairing.fields.free_text) == (("lang",), ("remark",))
    assert report.psa is None and "residual" not in found


def test_residualising_removes_a_score_that_is_only_metadata(write_csv):
    source = random.Random(0)
    tone = {
        (i, unsafe): source.random() < (0.8 if unsafe else 0.2)
        for i in range(100)
        for unsafe in (False, True)
    }
    path = suite(
        write_csv, 100, tone=lambda *key: tone[key], score=lambda *key: tone[key] + source.gauss(0, 0.1)
    )
    report = demur.pairs(path, scores=path, column="score", join="prompt", resamples=0)
    assert report.psa.value > 0.75
    assert figures(report)["residual"][0] == pytest.approx(0.5, abs=0.12)
    assert report.audit["residual"].fields == ("tone", "length")


def test_the_metadata_of_boundary_give_nothing_away():
    report = demur.pairs("boundary", resamples=0)
    assert report.n_pairs >= 70 and not report.pairing.unpaired
    for name, (psa, cal_pcda) in figures(report).items():
        assert name == "leak" or (abs(psa - 0.5) < 0.05 and cal_pcda < 0.05), name
