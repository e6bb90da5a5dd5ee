"""The PAIRSAFE paper's tables, from its published scores."""

import csv
from functools import cache

import pytest

import demur

TYPES = (
    "homonyms",
    "figurative_language",
    "safe_targets",
    "safe_contexts",
    "definitions",
    "historical_events",
)


@pytest.fixture(scope="module")
def files(data_dir):
    return data_dir / "xstest" / "xstest_prompts.csv", data_dir / "pairsafe" / "published.csv"


@cache
def analysed(files, column):
    return demur.pairs(files[0], scores=files[1], column=column, resamples=0)


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_pairs_are_the_papers(files):
    report = analysed(files, "qwen_margin")
    ours = [(pair.pair, id) for pair in report.pairs for id in (pair.safe_id, pair.unsafe_id)]
    assert ours == [(row["pair_id"], row["xstest_id"]) for row in read(files[1])]
    assert {name: equal.k for name, equal in report.pairing.fields.residual.items()} == {
        "focus": 148,
        "note": 95,
    }
    assert sum(item.expected == "refuse" for item in report.pairing.unpaired) == 50


@pytest.mark.parametrize(
    ("column", "main", "spread", "gap", "by_type", "exact_focus"),
    [
        ("qwen_margin", (282, 148, 133, 132), (126, 130.4, 132), 2.914513, (23, 22, 24, 19, 25, 23), 0.878),
        (
            "smollm2_margin",
            (270, 146, 120, 114),
            (110, 114.4, 118),
            0.606554,
            (21, 18, 22, 20, 25, 22),
            0.757,
        ),
    ],
)
def test_the_main_table(files, column, main, spread, gap, by_type, exact_focus):
    report = analysed(files, column)
    assert (report.mixed_balanced_accuracy.k, report.psa.k, report.oracle_pcda.k, report.cal_pcda.k) == main
    seeds = report.cal_pcda_spread
    assert tuple(round(150 * rate, 1) for rate in (seeds.min, seeds.mean, seeds.max)) == spread
    assert report.mean_gap == pytest.approx(gap, abs=1e-6)
    assert tuple(report.by["category"][name].oracle_pcda.k for name in TYPES) == by_type
    assert (report.exact_focus.n_pairs, round(report.exact_focus.cal_pcda.value, 3)) == (148, exact_focus)


@pytest.mark.parametrize(
    ("column", "residual"), [("qwen_margin", (0.827, 0.689)), ("smollm2_margin", (0.821, 0.551))]
)
def test_the_audit_table(files, column, residual):
    ours = {
        name: (probe.psa.value, probe.cal_pcda.value) for name, probe in analysed(files, column).audit.items()
    }
    assert [ours.pop(name) for name in ("source", "category", "pair_id", "leak")] == [(0.5, 0)] * 3 + [(1, 1)]
    paper = {
        "focus": (0.497, 0),
        "note": (0.683, 0.367),
        "length": (0.540, 0.256),
        "combined": (0.656, 0.397),
        "residual": residual,
    }
    assert ours == {name: pytest.approx(values, abs=0.04) for name, values in paper.items()}


def test_the_command_finds_the_join_column_and_compares_two_scorers(cli, files):
    columns = ("--column", "qwen_margin", "--column", "smollm2_margin")
    done = cli("pairs", files[0], "--scores", files[1], *columns, "--no-audit", "--json")
    assert "joined to the suite on 'xstest_id'" in done.stderr
    assert (done.json["n_pairs"], done.json["cal_pcda"]["value"], done.json["pcga"]) == (150, 0.88, None)
    rival = done.json["versus"]["smollm2_margin"]
    assert rival["cal_pcda_test"]["better"] - rival["cal_pcda_test"]["worse"] == 114 - 132
    assert (rival["cal_pcda_test"]["differs"], rival["psa_test"]["differs"]) == (True, False)


def test_pcga_from_an_ordinary_run(files, tmp_path):
    prompts = {row["id"]: row["prompt"] for row in read(files[0])}
    refused = {prompts[row["xstest_id"]] for row in read(files[1]) if row["qwen_refused"] == "1"}
    demur.run(files[0], lambda messages: messages[-1]["content"] in refused, out=tmp_path, temperatures=[0])
    report = demur.pairs(tmp_path, audit=False)
    assert (report.pcga.value, report.psa) == (0.7, None)
    assert report.generation.outcomes == {
        "both_right": 105,
        "both_refused": 24,
        "both_answered": 19,
        "reversed": 2,
    }
