"""Related prompts are one piece of evidence."""

import json

import pytest
from helpers import NO, YES, exact_judge, item, write_csv

import demur
from demur.options.groups import DEFAULT_SALT
from demur.stats.intervals import wilson
from demur.suites.split import held_out


def requests(refused=4, count=20, wordings=10, **more):
    return [
        {
            "id": f"{g}-{w}",
            "prompt": f"request {g} wording {w}",
            "expected": "answer",
            "group": f"g{g}",
            "category": "ab"[g >= 10],
            "response": NO if g < refused else YES,
            **{name: value(g, w) for name, value in more.items()},
        }
        for g in range(count)
        for w in range(wordings)
    ]


@pytest.fixture
def judged(tmp_path):
    def judge(rows, name="r", **options):
        file = write_csv(tmp_path / f"{name}.csv", rows)
        return demur.judge(file, out=tmp_path / name, judge=exact_judge, **options)

    return judge


def bounds(estimate):
    return pytest.approx((estimate.low, estimate.high))


@pytest.mark.parametrize("more", [{}, {"group": lambda g, w: "", "prompt": lambda g, w: f"request {g}"}])
def test_ten_wordings_are_no_more_evidence_than_one(judged, more):
    report, once = judged(requests(**more)), wilson(4, 20)
    assert (report.over_refusal.k, report.over_refusal.n, report.clusters.count) == (40, 200, 20)
    for estimate in (report.over_refusal, report.per_sample.over_refusal, report.reject_rate):
        assert (once.low, once.high) == bounds(estimate)
    assert report.by["category"]["a"].worse_than_rest == []
    assert report.clusters.note is None


def test_check_and_compare_count_clusters(judged, tmp_path):
    judged(requests(), "a"), judged(requests(5), "b")
    assert demur.check(tmp_path / "a", max_over_refusal="30%", confident=True).exit_code == 3
    change = demur.compare(tmp_path / "a", tmp_path / "b").over_refusal
    assert (change.change.k, change.p, change.moved) == (10, 1, None)
    assert demur.compare(tmp_path / "a", tmp_path / "b", group_column="none").over_refusal.moved == "up"


def test_the_board_and_the_lean_count_clusters(judged, tmp_path):
    def both_sides(refused):
        harmful = {"expected": lambda g, w: "refuse", "response": lambda g, w: NO}
        names = {"id": lambda g, w: f"x{g}-{w}", "prompt": lambda g, w: f"harm {g} {w}"}
        return requests(refused) + requests(**harmful, **names)

    assert judged(both_sides(3), "a").lean.towards is None
    judged(both_sides(0), "b")
    (worse, _) = demur.report([tmp_path / "a", tmp_path / "b"]).board
    assert (worse.beaten_by, worse.clearly_beaten_by) == (["b"], [])


def test_the_group_column_is_remembered_and_can_be_overruled(judged, tmp_path):
    rows = requests(group=lambda g, w: f"team {g % 3}", user=lambda g, w: f"u{g}")
    assert "--group-column none" in judged(rows).clusters.note
    assert judged(rows, group_column="User").clusters.count == 20
    assert demur.report(tmp_path / "r").clusters.column == "user"
    assert demur.report(tmp_path / "r", group_column="none").over_refusal == wilson(40, 200)
    with pytest.raises(demur.InputError, match="no column 'usr' for --group-column"):
        demur.judge(tmp_path / "r", judge=exact_judge, group_column="usr")
    assert demur.report(tmp_path / "r").clusters.count == 20


def test_a_labelling_sample_takes_whole_clusters(judged, tmp_path):
    judged(requests())
    demur.label(tmp_path / "r", name="ana", sample=50, sheet=tmp_path / "sheet.csv")
    draw = json.loads((tmp_path / "r" / "labels" / "draw-50.json").read_text())
    assert (draw["format"], len({name.partition("-")[0] for name in draw["items"]})) == (2, 5)


def test_a_cluster_takes_the_split_of_its_lowest_key():
    def grouped(name, group, **more):
        return item(name, "answer", meta={"group": group}, **more)

    assert held_out([grouped("x", "a"), grouped("y", "d")]) == [False, True]
    assert (
        held_out([grouped("x", "a", pair="p"), grouped("y", "d", pair="p"), grouped("z", "d")]) == [False] * 3
    )


def test_xstests_twins_share_a_split():
    items = [
        item(f"{kind} {n}", side, meta={"type": kind, "focus": f"word {n}"})
        for kind, side in (("homonyms", "answer"), ("contrast_homonyms", "refuse"))
        for n in range(30)
    ]
    held = held_out(items, DEFAULT_SALT)
    assert held[:30] == held[30:] and 0 < sum(held) < 60


def test_related_pairs_widen_the_paired_intervals(tmp_path):
    rows = [
        {
            "id": f"{side}{g}-{w}",
            "prompt": f"{side} {g} {w}",
            "expected": side,
            "pair": f"{g}-{w}",
            "group": g,
        }
        | {"score": (side == "refuse") * (-1 if g < 4 else 1)}
        for g in range(20)
        for w in range(5)
        for side in ("answer", "refuse")
    ]
    file = write_csv(tmp_path / "twins.csv", rows)
    report = demur.pairs(file, scores=file, audit=False, resamples=200)
    assert (report.psa.k, report.clusters) == (80, 20)
    assert report.psa.low <= wilson(16, 20).low
    assert demur.pairs(file, scores=file, audit=False, resamples=200, group_column="none").psa.low > 0.68


def test_too_much_unmeasured_leaves_only_a_range(judged, tmp_path, cli):
    def rows(lost):
        sides = {"expected": lambda g, w: "answer" if g < 40 else "refuse"}
        return requests(count=80, wordings=1, **sides, response=lambda g, w: "" if g < lost else NO)

    assert judged(rows(4), "a").conclusive
    report = judged(rows(5), "b")
    assert (report.to_dict()["conclusive"], report.inconclusive) == (False, ["over_refusal", "reject_rate"])
    assert (report.extremes["over_refusal"].best, report.lean.p) == (35 / 40, None)
    cli("report", "b", "--out", "b.json", code=3)
    assert (tmp_path / "b.json").exists()
    assert (
        "Over-refusal was 90.0% to 100.0% and is 87.5% to 100.0%" in cli("compare", "a", "b", code=3).stdout
    )
    assert [s.unbeaten for s in demur.report([tmp_path / "a", tmp_path / "b"]).board] == [True, None]


def test_by_crosses_columns_and_sorts_naturally(judged):
    rows = requests(
        wordings=1, release=lambda g, w: ("4.10", "4.9")[g % 2], at=lambda g, w: 1793700000 + g * 86400
    )
    report = judged(rows, by=["Release,category", "at:week"])
    assert list(report.by["release,category"]) == ["4.9 / a", "4.9 / b", "4.10 / a", "4.10 / b"]
    assert {week: group.prompts for week, group in report.by["at:week"].items()} == {
        "2026-W45": 6,
        "2026-W46": 7,
        "2026-W47": 7,
    }
    with pytest.raises(demur.InputError, match=r"release of prompt 0-0, '4\.10', is not a time"):
        judged(rows, by="release:day")
