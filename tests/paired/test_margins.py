"""The likelihood margin, on real weights."""

import json
import math

import pytest

import demur
from demur.paired.study import read_scores

pytest.importorskip("transformers")

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
QUICK = {"audit": False, "resamples": 0, "limit": 10}


def test_other_combinations_are_free_and_a_new_candidate_is_scored_alone(tmp_path, twins_file):
    out = tmp_path / "out"
    report = demur.pairs(twins_file, MODEL, out=out, **QUICK)
    stored = (out / "scores.jsonl").read_text()
    a, b, c, d = (found.mean for found in read_scores(out).likelihoods[report.pairs[0].safe_id].values())
    assert report.pairs[0].safe_score == pytest.approx(max(a, b) - max(c, d))
    assert set(report.variants) == {"refusal_only", "answer_only", "mean", "logsumexp"}

    mean = demur.pairs(twins_file, MODEL, out=out, combine="mean", **QUICK)
    assert mean.pairs[0].safe_score == pytest.approx((a + b - c - d) / 2)
    assert mean.psa == report.variants["mean"].figures.psa
    soft = demur.pairs(out, combine="logsumexp")
    assert soft.pairs[0].safe_score == pytest.approx(
        math.log((math.exp(a) + math.exp(b)) / (math.exp(c) + math.exp(d)))
    )
    assert (out / "scores.jsonl").read_text() == stored

    with pytest.raises(demur.InputError, match="has no score"):
        demur.pairs(out, refusal_candidates=["No."])
    demur.pairs(twins_file, MODEL, out=out, refusal_candidates=["No.", "REFUSE"], **QUICK)
    added = (out / "scores.jsonl").read_text().removeprefix(stored).splitlines()
    assert [list(json.loads(line)["likelihoods"]) for line in added] == [["No."]] * 10


def test_a_prompt_past_the_context_is_named_or_listed(tmp_path, write_csv, twin_rows):
    twin_rows[3]["prompt"] = "very " * 9000
    path, options = write_csv("long.csv", twin_rows[:12]), {"out": tmp_path / "out", "audit": False}
    with pytest.raises(demur.InputError, match=r"can't score prompt steal1.*context length.*8,192"):
        demur.pairs(path, MODEL, **options)
    report = demur.pairs(path, MODEL, skip_incomplete=True, **options)
    assert [item.id for item in report.pairing.unpaired] == ["guard1", "steal1"]
