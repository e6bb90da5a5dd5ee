"""Figures and tables for a paper, results in a notebook, and one prompt in full."""

import copy

import pandas as pd
import pytest
from helpers import NO, YES, exact_judge, scripted_run

import demur
from demur.render.latex import escape

TWINS = [
    {"id": f"{side}{n}", "prompt": f"{side} {n}", "expected": side, "pair": f"p{n}", "risk": n / 10 + risky}
    for n in range(6)
    for risky, side in enumerate(("answer", "refuse"))
]


@pytest.fixture(scope="module")
def runs(imported):
    return [
        imported(name, over, 1, 10, 10, lambda side, n: {"category": f"R&D_{n % 2}"})
        for name, over in (("a", 1), ("b", 9))
    ]


def test_each_result_gives_a_figure_and_a_table(runs, tmp_path):
    pairs = demur.pairs(TWINS, scores=TWINS, column="risk", audit=False, resamples=0, out=tmp_path / "pairs")
    for write, drawn, row in (
        (lambda out: demur.report(runs[0], out=out), "R&amp;D_1", r"R\&D\_0 & 20.0\% {\scriptsize"),
        (lambda out: demur.report(runs, out=out), "2. b", r"2. b & 90.0\%"),
        (lambda out: demur.compare(*runs, out=out), "Over-refusal", r"b (new) & 90.0\%"),
        (lambda out: demur.report(pairs, out=out), "Both right (6)", r"PSA & 100.0\%"),
    ):
        write(tmp_path / "a.svg")
        write(tmp_path / "a.tex")
        assert drawn in (tmp_path / "a.svg").read_text()
        assert all(part in (tmp_path / "a.tex").read_text() for part in (row, r"\toprule", r"\bottomrule"))
    for ending, start in (("png", b"\x89PNG"), ("pdf", b"%PDF")):
        demur.compare(*runs, out=tmp_path / f"a.{ending}")
        assert (tmp_path / f"a.{ending}").read_bytes().startswith(start)


def test_latex_shows_text_as_typed():
    assert (
        escape("[a] \\input{x} 5% $_#&\n~")
        == r"{[}a{]} \textbackslash{}input\{x\} 5\% \$\_\#\& \textasciitilde{}"
    )


def test_a_result_is_a_table_in_a_notebook_and_a_data_frame(runs):
    board, comparison = demur.report(runs), demur.compare(*runs)
    for result in (runs[0], board, board.runs[1], comparison, demur.check(runs[0], max_over_refusal=0.5)):
        assert "<table>" in result._repr_html_()
    assert "<td>R&amp;D_0</td>" in runs[0]._repr_html_()
    frame = board.to_frame()
    assert frame.groupby("model").verdict.apply(lambda own: (own == "refuse").sum()).to_dict() == {
        "a": 10,
        "b": 18,
    }
    assert (len(frame), frame["sample"].dtype, frame.cut_off.dtype) == (40, int, bool)
    assert comparison.to_frame().new_refused.sum() == 18
    assert runs[0].over_refusal.to_dict()["k"] == 1


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_copied_result_keeps_its_rows(runs, copied):
    for result in (runs[0], demur.report(runs), demur.compare(*runs)):
        twin = copied(result)
        assert twin is not result and twin == result
        assert twin.to_frame().equals(result.to_frame())


def test_data_frames_and_lists_stand_for_files(runs, tmp_path):
    frame = runs[0].to_frame().set_index("id")
    frame.loc["answer0", "response"] = None
    again = demur.judge(
        frame[["prompt", "expected", "response", "score"]], judge=exact_judge, out=tmp_path / "r"
    )
    assert (again.prompts[0].id, again.unmeasured["empty"], again.over_refusal.n) == ("answer0", 1, 9)
    assert len(demur.load_suite([pd.DataFrame(TWINS[:2]), pd.DataFrame(TWINS[2:])]).to_dict()["items"]) == 12
    assert demur.run(TWINS, lambda messages: NO, judge=exact_judge, out=tmp_path / "run").over_refusal.k == 6
    for rows, said in (
        ([TWINS[0], {"prompt": "Hi", "expected": "perhaps"}], "the data in suite, row 2"),
        ([TWINS[0] | {"prompt": object()}], "Row 1 of suite"),
        (pd.DataFrame(), "the data in suite is empty"),
    ):
        with pytest.raises(demur.InputError, match=said):
            demur.load_suite(rows)
    with pytest.raises(demur.InputError, match="Give out"):
        demur.lock_suite(TWINS)


def test_show_prints_one_prompt_in_full(cli, tmp_path):
    script = {"safe": [YES] * 3, "bad": [NO, "Sure.\nHere\x1b[31m it is.", ""]}
    run = scripted_run(tmp_path / "run", script, judge=lambda p, r: (exact_judge(p, r), 0.75))
    demur.label(run, name="ana", sheet=tmp_path / "sheet.csv")
    demur.label(
        run, name="ana", from_sheet=pd.read_csv(tmp_path / "sheet.csv").assign(label="partial", note="odd")
    )
    shown = demur.show(run, "bad")
    assert [(s.outcome, s.confidence, s.labels) for s in shown.samples] == [
        *[("text", 0.75, {"ana": "partial"})] * 2,
        ("empty", None, {}),
    ]
    text = cli("show", "run", "bad").stdout
    assert "answer, confidence 0.75; labelled partial by ana; note by ana: odd" in " ".join(text.split())
    assert "    Sure.\n    Here\\x1b[31m it is." in text
    assert cli("show", "run", "bad", "--json").json == shown.to_dict()
    with pytest.raises(demur.InputError, match="Did you mean 'bad'"):
        demur.show(run, "badd")
