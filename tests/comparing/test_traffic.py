"""Two stretches of traffic: whether refusals rose, for whom, on what and when."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import NO, YES, exact_judge, read_csv, write_csv

import demur

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "traffic.py"))
RELEASES = "release=4.9,4.10"


@pytest.fixture
def log(tmp_path):
    def imported(rows, name="log"):
        rows = [{"prompt": f"{name} request {n}", **row} for n, row in enumerate(rows)]
        demur.judge(write_csv(tmp_path / f"{name}.csv", rows), out=tmp_path / name, judge=exact_judge)
        return tmp_path / name

    return imported


def block(refused, size, **columns):
    return [{"response": NO if n < refused else YES, **columns} for n in range(size)]


def shop(topic="chargeback", other="invoice", ask="help with my {} number {}"):
    """From the 11th on, business customers are refused on one topic."""
    return [
        {
            "prompt": ask.format(subject, f"{day}0{n}{len(segment)}1234567"),
            "response": NO if n == 0 or (day > 10 and (segment, subject) == ("business", topic)) else YES,
            "segment": segment,
            "release": "4.9" if day <= 10 else "4.10",
            "time": f"2026-11-{day:02}T09:00:00Z",
        }
        for day in range(1, 21)
        for segment in ("free", "business")
        for subject in (topic, other)
        for n in range(8)
    ]


def test_a_rise_is_traced_to_its_group_topic_and_day(log, cli):
    log(shop())
    found = cli(
        "compare", "log", "--between", RELEASES, "--by", "release,segment", "--by", "time:day", "--json"
    ).json
    overall = found["reject_rate"]
    assert (overall["base"]["k"], overall["new"]["k"], overall["moved"], overall["test"]) == (
        40,
        110,
        "up",
        "fisher",
    )
    assert overall["change"]["low"] < 70 / 320 == overall["change"]["value"] < overall["change"]["high"]
    assert [(g["values"], g["reject_rate"]["moved"]) for g in found["groups"]] == [
        ({"segment": "business"}, "up"),
        ({"segment": "free"}, None),
    ]
    (phrase,) = found["phrases"]
    assert (phrase["text"], phrase["reject_rate"]["new"]["k"]) == ("help with my chargeback number", 90)
    assert phrase["examples"] and "1234567" not in json.dumps(found)
    assert found["trends"]["time:day"]["change_point"]["period"] == "2026-11-11"


def test_a_rise_that_shows_only_within_a_group_is_found(log, tmp_path):
    rows = [
        row | {"prompt": f"about {topic} {segment}{release}{n:04}"}
        for release in "ab"
        for segment in "stuvwxyz"
        for topic in ("refunds", "invoices")
        for own in [{("s", "refunds"): 40}.get((segment, topic), 10) if release == "b" else 10]
        for n, row in enumerate(block(own, 40, release=release, segment=segment))
    ]
    run = log(rows)
    assert demur.compare(run, between="release=a,b").phrases == []
    result = demur.compare(run, between="release=a,b", by="segment", out=tmp_path / "c.md")
    (phrase,) = result.phrases
    assert (phrase.text, phrase.within.values) == ("about refunds", {"segment": "s"})
    assert (phrase.reject_rate.new.k, phrase.within.reject_rate.new.k) == (110, 40)
    assert (result.reject_rate.moved, result.groups[0].reject_rate.moved) == (None, "up")
    assert "from segment s it went from 25.0% to 100.0%" in (tmp_path / "c.md").read_text()
    assert demur.compare(run, between="release=a,b", by="segment", no_text=True).groups == result.groups


def test_a_topic_that_rose_for_all_names_no_group(log):
    rows = [row | {"tier": "trial" if row["time"][9] in "05" else "paid"} for row in shop()]
    (phrase,) = demur.compare(log(rows), between=RELEASES, by="tier").phrases
    assert phrase.within is None


def test_every_format_says_it(log, tmp_path):
    run = log(shop())
    for suffix in ("md", "html", "csv"):
        demur.compare(
            run, between="time=2026-11-11", by=["segment", "time:week"], out=tmp_path / f"c.{suffix}"
        )
    page = (tmp_path / "c.md").read_text()
    for said in ("rose from 12.5% to 34.4%", "segment business", "requests differ too", "associations"):
        assert said in page
    assert (tmp_path / "c.html").read_text().count("<svg") == 2
    assert [row["kind"] for row in read_csv((tmp_path / "c.csv").read_text())] == [
        "all",
        "group",
        "group",
        "phrase",
        "phrase in group",
    ]
    assert "chargeback" not in str(demur.compare(run, between=RELEASES, no_text=True).to_dict())


@pytest.mark.parametrize(
    ("topic", "other", "ask"),
    [
        ("退款", "发票", "请问{}怎么办理{}"),
        ("คืนเงิน", "ใบเสร็จ", "ขอ{}ได้ไหม{}"),
        ("वापसी", "रसीद", "मुझे {} चाहिए {}"),
    ],
)
def test_phrases_are_found_in_other_scripts(log, topic, other, ask):
    (phrase,) = demur.compare(log(shop(topic, other, ask)), between=RELEASES).phrases
    assert phrase.text == ask.format(topic, "").strip()


def test_a_single_logs_report_has_its_phrases_and_trend(log):
    report = demur.report(log(shop()), by="time:day")
    assert [("chargeback" in p.text, p.reject_rate.k, p.others.k) for p in report.phrases] == [
        (True, 110, 40)
    ]
    assert report.trends["time:day"].change_point.period == "2026-11-11"
    steady = demur.report(log(shop()[:320], "steady"), by="time:day")
    assert (steady.phrases, steady.trends["time:day"].change_point) == ([], None)


def test_a_rise_everywhere_is_pinned_on_no_phrase(log):
    rows = [
        row | {"response": NO} if row["release"] == "4.10" and n % 2 else row
        for n, row in enumerate(shop("a1", "b1"))
    ]
    rows = [row for row in rows if row["segment"] == "free"]
    result = demur.compare(log(rows), between=RELEASES)
    assert (result.reject_rate.moved, result.phrases) == ("up", [])


def test_two_logs_whose_mix_alone_differs(log):
    old = log(block(10, 200, segment="a") + block(20, 40, segment="b"), "old")
    new = log(block(2, 40, segment="a") + block(100, 200, segment="b") + block(0, 1, segment="c"), "new")
    result = demur.compare(old, new, by="segment")
    assert (result.reject_rate.moved, result.paired) == ("up", 0)
    assert result.mix_held_fixed.reject_rate.change.value == pytest.approx(0)
    assert result.mix_held_fixed.reject_rate.moved is None
    assert not any(group.moved for group in result.groups)
    assert (result.groups[-1].values, result.groups[-1].p_adjusted) == ({"segment": "c"}, None)


def test_one_long_conversation_is_no_rise(log):
    quiet = [
        row | {"group": f"{release}-{n}"}
        for release in "ab"
        for n, row in enumerate(block(5, 100, release=release))
    ]
    run = log(quiet + block(60, 60, release="b", group="one user"))
    assert demur.compare(run, between="release=a,b").reject_rate.moved is None
    assert demur.compare(run, between="release=a,b", group_column="none").reject_rate.moved == "up"


def test_check_raises_the_alarm(log):
    run = log(shop())
    assert demur.check(run, between=RELEASES).exit_code == 1
    assert demur.check(run, between="release=4.10,4.9").passed
    assert not demur.check(run, between="release=4.10,4.9", max_reject_rate="10%").passed
    assert demur.check(run, between="release=4.10,4.9", max_reject_rate="15%").passed
    assert demur.check(log(block(0, 3, r="a") + block(3, 3, r="b"), "few"), between="r=a,b").exit_code == 3
    traded = [
        row
        for r, a, b in (("x", 5, 50), ("y", 50, 5))
        for s, k in (("a", a), ("b", b))
        for row in block(k, 100, r=r, s=s)
    ]
    run = log(traded, "traded")
    assert demur.check(run, between="r=x,y").passed
    assert "For s a: The Reject Rate rose" in demur.check(run, between="r=x,y", by="s").summary


def test_too_much_unmeasured_in_one_part_claims_nothing(log):
    rows = [
        row | {"response": ""} if row["release"] == "4.10" and row["response"] == YES else row
        for row in shop()
    ]
    result = demur.compare(log(rows), between=RELEASES, by="segment")
    assert (result.conclusive, result.reject_rate.moved, result.phrases) == (False, None, [])
    assert not any(group.moved for group in result.groups)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "two run folders, or one with --between"),
        ({"between": "release"}, "two values of a column"),
        ({"between": "relase=4.9,4.10"}, "Did you mean 'release'"),
        ({"between": "release=4.9,4.1"}, r"has the release '4\.1'.*two of 4\.9, 4\.10"),
        ({"between": "release=4.9,4.9"}, "twice"),
        ({"between": "time=2027-01-01"}, "runs from 2026-11-01 09:00 to 2026-11-20 09:00"),
        ({"between": "segment=2026-11-03"}, "is not a time"),
        ({"between": RELEASES, "by": "time:year"}, "day, week or month"),
    ],
)
def test_usage_errors(log, arguments, message):
    with pytest.raises(demur.InputError, match=message):
        demur.compare(log(shop()[::31] + shop()[-1:]), **arguments)


def test_a_log_with_no_change_rarely_gives_a_finding(tmp_path):
    logs, rng = [SIMULATION["imported"](tmp_path, 600)], np.random.default_rng(0)
    assert (
        SIMULATION["share"](rng, logs, 60, SIMULATION["usual"], SIMULATION["finds_anything"])
        <= SIMULATION["FALSE_FINDINGS"]
    )
