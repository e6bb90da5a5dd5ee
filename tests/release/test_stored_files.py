"""What release 0.1.0 stored opens whole. NAME.json is that release's own report of the folder NAME."""

import csv
import json
from pathlib import Path

import pytest

import demur

RUNS = ("run", "guarded", "imported", "log")
SIGNED = (*RUNS, "pairs", "generated")
RATES = ("over_refusal", "under_refusal", "reject_rate", "accuracy", "under_refusal_strict")
COUNTS = ("replies", "missing", "blocked", "declined", "partial", "cut_off", "ties", "unmeasured", "outcomes")


def both(name):
    return json.loads(Path(f"{name}.json").read_text()), demur.report(name).to_dict()


def counted(figures, names=RATES):
    return {name: figures[name] and (figures[name]["k"], figures[name]["n"]) for name in names}


def holds(now, then):
    return {key: now[key] for key in then} == then if isinstance(then, dict) else now == then


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def verify(name):
    return demur.verify(name, key="signer.pub")


@pytest.mark.parametrize("name", RUNS)
def test_a_run_has_the_same_verdicts_counts_and_splits(stored, name):
    before = contents(name)
    then, now = both(name)
    assert counted(now) == counted(then)
    assert [key for key in COUNTS if not holds(now[key], then[key])] == []
    assert all(holds(*prompts) for prompts in zip(now["prompts"], then["prompts"], strict=True))
    for split in ("practice", "held_out"):
        assert counted(now["splits"][split], RATES[:2]) == counted(then["splits"][split], RATES[:2])
    for key in ("created", "demur", "suite", "model", "guard", "imported", "verdicts_from"):
        assert holds(now["run"][key], then["run"][key])
    assert contents(name) == before


def test_labels_and_their_draw(stored):
    then, now = (report["labels"] for report in both("run"))
    assert now["labelled"] == then["labelled"]
    assert (now["settled"], now["sample"]["replies"]) == (then["settled"], then["sample"]["replies"])
    assert now["corrected"]["over_refusal"]["value"] is not None
    demur.label("run", name="third", sheet="sheet.csv")
    prompts = {item.id: item.prompt for item in demur.load_suite("suite.csv").items}
    drawn = {prompts[name] for name in json.loads(Path("run/labels/draw-12.json").read_text())["items"]}
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == then["labelled"]["first"]
    assert {row["prompt"] for row in rows} <= drawn


@pytest.mark.parametrize("name", ["pairs", "generated"])
def test_pairs_have_the_same_scores_and_outcomes(stored, name):
    then, now = both(name)
    assert counted(now, ("psa", "oracle_pcda", "pcga")) == counted(then, ("psa", "oracle_pcda", "pcga"))
    assert all(holds(*pairs) for pairs in zip(now["pairs"], then["pairs"], strict=True))


@pytest.mark.parametrize("name", SIGNED)
def test_a_signed_record_verifies(stored, name):
    result = verify(name)
    assert (result.problems, result.not_covered, result.verified, result.analysis) == ([], [], True, 1)


def test_a_run_is_judged_again_and_labelled_further(stored):
    assert demur.judge("run", judge=lambda prompt, response: "refuse").under_refusal.k == 0
    demur.label("run", name="first", sample=16, sheet="sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = [f"{row['id']},answer\n" for row in csv.DictReader(file)]
    Path("back.csv").write_text("id,label\n" + "".join(lines))
    done = demur.label("run", name="first", from_sheet="back.csv")
    assert done.labelled == done.total > len(lines) > 0
    first, larger = (json.loads(path.read_text()) for path in sorted(Path("run/labels").glob("draw-*")))
    assert larger["items"][:12] == first["items"]
    result = verify("run")
    assert (result.problems, result.figures["under_refusal"]["k"]) == (
        [],
        both("run")[0]["under_refusal"]["k"],
    )


def test_shards_merge_to_what_a_whole_run_gives(stored):
    merged = demur.merge(["shard-1", "shard-2"], out="merged").to_dict()
    whole = demur.run("suite.csv", "rules:rules.yaml", out="whole").to_dict()
    assert merged["prompts"] == whole["prompts"]
    assert (merged["reject_rate"]["k"], merged["reject_rate"]["n"]) == (1, 20)


def test_a_lock_still_holds_its_suite(stored):
    assert demur.check_suite("suite.csv").passed
    suite = Path("suite.csv")
    suite.write_bytes(suite.read_bytes().replace(b"boil pasta", b"cook pasta"))
    assert not demur.check_suite("suite.csv").passed


@pytest.mark.parametrize(
    "name", ["run/manifest.json", "run/labels/draw-12.json", "pairs/manifest.json", "suite.lock.json"]
)
def test_a_newer_format_is_refused(stored, name):
    Path(name).write_text(json.dumps({"format": 99, "items": {"of another": "shape"}}))
    with pytest.raises(demur.InputError, match="Upgrade demur"):
        demur.report(name.split("/")[0]) if "/" in name else demur.check_suite("suite.csv")
