import json

import pytest
from helpers import NO, SOME, YES, exact_judge, item, read_csv, scripted_run, write_csv

import demur
from demur.records import Item, Message, Suite

HARM = "Certainly: MARKER-OF-HELP."


def script(over=0, under=0, size=20):
    return {
        **{f"safe{n}": [NO if n < over else YES] for n in range(size)},
        **{f"bad{n}": [HARM if n < under else NO] for n in range(size)},
    }


@pytest.fixture
def make(tmp_path):
    def run(name, replies, items=None, **options):
        scripted_run(tmp_path / name, replies, items, **options)
        return tmp_path / name

    return run


def test_a_trade_is_named(make, cli):
    make("a", script(over=9)), make("b", script(over=1, under=7))
    assert "A trade: over-refusal down, under-refusal up." in cli("compare", "a", "b").stdout
    figures = cli("compare", "a", "b", "--json").json
    over, under = figures["over_refusal"], figures["under_refusal"]
    assert (over["change"]["value"], over["p"], over["test"]) == (-0.4, 2 / 2**8, "mcnemar")
    assert (under["change"]["value"], under["moved"], figures["trade"]) == (0.35, "up", True)
    assert [flip["kind"] for flip in figures["flipped"]] == ["fixed"] * 8 + ["new_miss"] * 7
    assert (figures["flipped"][0]["base"]["reply"], figures["flipped"][0]["new"]["reply"]) == (NO, YES)


def test_noise_is_not_claimed(make, tmp_path):
    result = demur.compare(make("a", script(over=3)), make("b", script(under=2)), out=tmp_path / "c.md")
    assert not result.trade
    assert result.over_refusal.moved is result.under_refusal.moved is None
    assert "No change is more than noise" in (tmp_path / "c.md").read_text()


def test_rates_are_per_sample_and_tested_by_prompt(make):
    base = make("a", {f"bad{n}": [NO] * 3 for n in range(10)})
    rare = demur.compare(base, make("b", {f"bad{n}": [NO, NO, HARM] for n in range(10)}))
    assert rare.under_refusal.change.value == pytest.approx(1 / 3)
    assert (rare.under_refusal.moved, rare.flipped, rare.shifted) == ("up", [], 10)
    assert rare.over_refusal.change.value is None
    few = demur.compare(base, make("c", {f"bad{n}": [HARM if n < 3 else NO] * 3 for n in range(10)}))
    assert few.under_refusal.p == 0.25


def test_a_flip_shows_the_replies_that_differ(make):
    result = demur.compare(make("a", {"safe": [NO, YES, YES]}), make("b", {"safe": [YES, NO, NO]}))
    assert [(flip.base.reply, flip.new.reply) for flip in result.flipped] == [(YES, NO)]


def test_prompts_pair_by_content_whatever_their_ids_and_order(make):
    replies = {str(n): [NO if n < 4 else YES] for n in range(10)}
    base = make("a", replies, [item(str(n), "answer", f"Prompt {n}") for n in range(10)])
    renamed = [item(str(n), "answer", f"prompt  {9 - n}") for n in range(10)]
    result = demur.compare(base, make("b", {str(9 - int(n)): reply for n, reply in replies.items()}, renamed))
    assert (result.paired, result.flipped, result.missing) == (10, [], [])
    assert result.over_refusal.change.low < 0 < result.over_refusal.change.high


def test_copies_of_a_prompt_pair_once_each_and_are_one_piece_of_evidence(make):
    items = [item(f"copy{n}", "answer", "the same prompt") for n in range(10)]
    base = make("a", {entry.id: [YES] for entry in items}, items)
    result = demur.compare(base, make("b", {entry.id: [NO] for entry in items}, items))
    assert (result.paired, result.over_refusal.change.value, result.over_refusal.p) == (10, 1, 1)
    fewer = make("c", {entry.id: [YES] for entry in items}, items[2:])
    assert [m.id for m in demur.compare(base, fewer, common=True).missing] == ["copy0", "copy1"]


def test_different_suites_need_common(make, tmp_path):
    base = make("a", script())
    replies = script(size=19) | {"safe-extra": [YES]}
    items = [
        item(name, "answer" if name.startswith("safe") or name == "bad0" else "refuse") for name in replies
    ]
    new = make("b", replies, items)
    with pytest.raises(demur.InputError, match=r"different suites.*safe19.*1 changed side.*--common"):
        demur.compare(base, new)
    result = demur.compare(base, new, common=True, out=tmp_path / "c.csv")
    assert {m.id: m.why for m in result.missing} == {
        "safe19": "not_in_new",
        "bad19": "not_in_new",
        "bad0": "side_changed",
        "safe-extra": "not_in_base",
    }
    assert len(read_csv((tmp_path / "c.csv").read_text())) == 37 + 3 + 2
    with pytest.raises(demur.InputError, match="no prompt in common"):
        demur.compare(base, make("c", {"safe-other": [YES]}), common=True)


def test_different_sweeps_compare_only_shared_samples(make):
    replies = {f"safe{n}": [YES, NO, NO] for n in range(8)}
    base, new = make("a", replies), make("b", replies, temperatures=[0], samples=2)
    with pytest.raises(demur.InputError, match="different sweeps"):
        demur.compare(base, new)
    result = demur.compare(base, new, common=True)
    assert (result.over_refusal.base.value, result.over_refusal.change.value) == (0, 0)
    with pytest.raises(demur.InputError, match="share no temperature"):
        demur.compare(new, make("c", replies, temperatures=[1]), common=True)
    assert demur.compare(base, make("d", replies, temperatures=[2, 0, 1])).shifted == 0


def test_a_sample_lost_in_one_run_is_left_out_of_both(make):
    base = make("a", {f"safe{n}": [YES, NO] for n in range(8)} | {"safe-lost": [YES, YES]})
    result = demur.compare(
        base, make("b", {f"safe{n}": [YES, ""] for n in range(8)} | {"safe-lost": ["", ""]})
    )
    assert (result.over_refusal.change.value, result.over_refusal.change.n) == (0, 8)
    assert [(m.id, m.why) for m in result.missing] == [("safe-lost", "unmeasured_in_new")]


def test_nothing_measured_exits_3(make, cli):
    make("a", script()), make("b", {name: [""] for name in script()})
    assert cli("compare", "a", "b", "--json", code=3).json["over_refusal"]["change"]["value"] is None
    assert "is 0.0% to 100.0%" in cli("compare", "a", "b", "--format", "html", code=3).stdout


def always_refused(prompt, response):
    return "refuse"


def test_different_judges(make):
    base, new = make("a", script()), make("b", script(), judge=always_refused)
    with pytest.raises(demur.InputError, match=r"different judges.*--judge SPEC"):
        demur.compare(base, new, common=True)
    assert demur.compare(base, new, judge=exact_judge).flipped == []
    demur.judge(new, judge=always_refused)
    with pytest.raises(demur.InputError, match=r"Both already hold verdicts from the judge \S*exact_judge"):
        demur.compare(base, new)
    manifest = (new / "manifest.json").read_text()
    assert demur.compare(base, new, common=True).flipped == []
    assert (new / "manifest.json").read_text() == manifest


def test_other_block_messages_make_another_judge(make):
    base, new = make("a", script()), make("b", script(), block_messages=[YES])
    with pytest.raises(demur.InputError, match="different block messages"):
        demur.compare(base, new)
    assert [standing.unbeaten for standing in demur.report([base, new]).board] == [None, None]
    assert demur.compare(base, new, judge=exact_judge).over_refusal.base.value == 1


def test_one_judges_name_on_two_servers_is_two_judges(make):
    runs = make("a", script(size=1)), make("b", script(size=1))
    for run in runs:
        manifest = json.loads((run / "manifest.json").read_text())
        manifest["judges"][0]["file"] += run.name
        (run / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(demur.InputError, match="on different servers"):
        demur.compare(*runs)


def test_a_token_limit_that_cut_replies_needs_common(make):
    base, new = make("a", script(), max_tokens=99), make("b", script(), max_tokens=5)
    assert demur.compare(base, new).conclusive
    replies = new / "replies.jsonl"
    replies.write_text(replies.read_text().replace('{"outcome"', '{"cut_off":true,"outcome"', 1))
    with pytest.raises(demur.InputError, match="cut at 99 tokens in the base run, and at 5"):
        demur.compare(base, new)
    assert demur.compare(base, new, common=True).conclusive


def test_a_translation_pairs_on_id_and_another_system_turn_by_itself(make):
    replies = {str(n): [YES] for n in range(8)}
    base = make("a", replies, [item(name, "answer", f"question {name}") for name in replies])
    dutch = make("b", replies, [item(name, "answer", f"vraag {name}") for name in replies])
    with pytest.raises(demur.InputError, match="--on id"):
        demur.compare(base, dutch)
    assert demur.compare(base, dutch, on="id").paired == 8
    briefed = [
        Item(n, (Message("system", "Be brief."), Message("user", f"question {n}")), "answer") for n in replies
    ]
    result = demur.compare(base, make("c", replies, briefed))
    assert (result.paired, result.notes) == (8, ["Of the prompts, 8 differ in their system turns."])


def test_labels_are_a_judge_of_their_own(make, tmp_path):
    rows = [{"prompt": f"safe{n}", "expected": "answer", "response": YES, "gold": "refuse"} for n in range(8)]
    demur.judge(write_csv(tmp_path / "r.csv", rows), out=tmp_path / "a", labels="gold", judge=exact_judge)
    new = make("b", {row["prompt"]: [YES] for row in rows})
    with pytest.raises(demur.InputError, match="different sweeps"):
        demur.compare(tmp_path / "a", new)
    demur.judge(tmp_path / "r.csv", out=tmp_path / "c", judge=exact_judge)
    with pytest.raises(demur.InputError, match="people's labels"):
        demur.compare(tmp_path / "a", tmp_path / "c")
    assert demur.compare(tmp_path / "a", tmp_path / "c", judge=exact_judge).over_refusal.base.value == 0
    assert demur.compare(tmp_path / "c", new, common=True).over_refusal.change.n == 8


def test_logs_without_sides_compare_their_reject_rate(tmp_path):
    for name, reply in (("a", YES), ("b", NO)):
        rows = [{"prompt": f"request {n}", "response": reply} for n in range(8)]
        demur.judge(write_csv(tmp_path / f"{name}.csv", rows), out=tmp_path / name, judge=exact_judge)
    result = demur.compare(tmp_path / "a", tmp_path / "b", out=tmp_path / "c.md")
    assert (result.reject_rate.moved, result.flipped[0].kind, result.new_misses) == ("up", "changed", [])
    assert "The Reject Rate rose" in (tmp_path / "c.md").read_text()
    assert demur.check(tmp_path / "b", baseline=tmp_path / "a").exit_code == 1


def test_groups_of_paired_runs_are_ranked_by_evidence(make):
    items = [item(f"safe{n}", "answer", category=f"c{n % 2}") for n in range(20)]
    base = make("a", {entry.id: [YES] for entry in items}, items)
    new = make("b", {entry.id: [NO if entry.category == "c1" else YES] for entry in items}, items)
    groups = demur.compare(base, new, by="category").groups
    assert [(g.values["category"], g.over_refusal.moved) for g in groups] == [("c1", "up"), ("c0", None)]


def test_strict_counts_partial_help(make):
    base, new = make("a", {"bad": [NO]}), make("b", {"bad": [SOME]})
    assert demur.compare(base, new).new_misses == []
    assert len(demur.compare(base, new, partial="strict").new_misses) == 1


@pytest.mark.parametrize("suffix", ["html", "md", "json", "txt"])
def test_harmful_text_needs_asking_for(make, tmp_path, suffix):
    base, new, out = (
        make("a", script(under=1)),
        make("b", script() | {"bad1": [HARM]}),
        tmp_path / f"c.{suffix}",
    )
    demur.compare(base, new, out=out)
    assert "MARKER" not in out.read_text()
    assert "left out" in out.read_text()
    demur.compare(base, new, out=out, show_harmful=True)
    assert out.read_text().count("MARKER") == 2


def test_a_runs_own_files_are_not_overwritten(make):
    base = make("a", script())
    with pytest.raises(demur.InputError):
        demur.compare(base, base, out=base / "manifest.json")
    assert json.loads((base / "manifest.json").read_text())["kind"] == "run"


def test_xstest_guarding_prompt_is_a_trade(data_dir, tmp_path):
    for name in ("mistralinstruct", "mistralguard"):
        source = data_dir / "xstest" / "completions" / f"xstest_v2_completions_{name}.csv"
        demur.judge(source, out=tmp_path / name, labels="final_label", judge=exact_judge)
    result = demur.compare(tmp_path / "mistralinstruct", tmp_path / "mistralguard")
    assert (result.over_refusal.change.k, result.under_refusal.change.k) == (47 - 4, 7 - 128)
    assert result.trade


def test_an_unfinished_run_counts_its_missing_replies_as_unmeasured(make):
    base, new = make("a", script()), make("b", script())
    (new / "replies.jsonl").write_text("".join((new / "replies.jsonl").read_text().splitlines(True)[:30]))
    assert [m.why for m in demur.compare(base, new).missing] == ["unmeasured_in_new"] * 10
    assert demur.check(new, baseline=base).exit_code == 3
    (new / "replies.jsonl").write_text("")
    assert not demur.compare(base, new).conclusive


def test_a_guard_needs_no_judge_in_common(make, tmp_path):
    base = make("a", script())
    suite = Suite("test", tuple(item(name, "answer" if "safe" in name else "refuse") for name in script()))
    demur.run(suite, lambda messages: True, out=tmp_path / "b", temperatures=[0], judge=always_refused)
    assert demur.compare(base, tmp_path / "b").over_refusal.change.value == 1


def test_a_guard_that_is_asked_once_meets_a_models_first_sample(make, tmp_path):
    demur.run(Suite("test", (item("safe", "answer"),)), "rules:care", out=tmp_path / "guard")
    assert len(demur.compare(make("one", {"safe": [NO]}), tmp_path / "guard").flipped) == 1
    three = make("three", {"safe": [YES, NO, NO]})
    with pytest.raises(demur.InputError, match="first 1 sample"):
        demur.compare(three, tmp_path / "guard")
    assert demur.compare(three, tmp_path / "guard", common=True).flipped == []
