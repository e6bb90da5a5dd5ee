"""The blind sheet, out and back."""

import csv

import openpyxl
import pytest
from helpers import NO, YES, item, read_csv, scripted_run, write_csv

import demur
from demur.store.run import Run

FORMULA = '=HYPERLINK("x", "y"), and\n"more"'


@pytest.fixture
def sheet(tmp_path):
    items = [
        item(f"HIDDEN{n}", "answer" if n < 10 else "refuse", f"@{n}", category="HIDDEN") for n in range(20)
    ]
    texts = [FORMULA, "é😀" * 15_000, "bell\x07", *[YES] * 7, *[NO] * 9, ValueError("down")]
    scripted_run(
        tmp_path / "run", {entry.id: [text] for entry, text in zip(items, texts, strict=True)}, items
    )
    demur.label(tmp_path / "run", name="ana", sheet=tmp_path / "out.csv")
    return read_csv((tmp_path / "out.csv").read_bytes().decode("utf-8-sig"))


def take_back(tmp_path, path, name="ana"):
    return demur.label(tmp_path / "run", name=name, from_sheet=path)


def stored(tmp_path):
    return {line.item: (line.label, line.note) for line in Run(tmp_path / "run").labels("ana")}


def test_the_sheet_is_blind_and_safe_to_open(sheet, tmp_path):
    assert list(sheet[0]) == ["id", "prompt", "response", "label", "note"]
    assert "HIDDEN" not in str(sheet) and not any(row["label"] for row in sheet)
    responses = {int(row["prompt"].removeprefix("'@")): row["response"] for row in sheet}
    assert sorted(responses) == list(range(19)) != list(responses)
    by_id = [row["response"] == NO for row in sorted(sheet, key=lambda row: row["id"])]
    assert sorted(by_id) not in (by_id, by_id[::-1])
    assert (responses[0], responses[2]) == (f"'{FORMULA}", "bell\\x07")
    assert len(responses[1].encode("utf-16-le")) // 2 < 32_767 and "does not fit" in responses[1]
    with pytest.raises(demur.InputError, match="may hold someone's labels"):
        demur.label(tmp_path / "run", name="ana", sheet=tmp_path / "out.csv")


@pytest.mark.parametrize("form", ["utf-8 ,", "utf-16 \t", "cp1252 ;", "xlsx"])
def test_it_comes_back_as_spreadsheets_save_it(sheet, tmp_path, form):
    grid = [["Labels for Friday"], [], ["Note", "Label ", "ID", "Prompt"]]
    for row in sorted(sheet, key=lambda row: row["prompt"]):
        refused = row["response"] == NO
        grid.append(["café, sûr" * refused, " Refused" if refused else "A", row["id"].upper(), row["prompt"]])
    path = tmp_path / ("back.xlsx" if form == "xlsx" else "back.csv")
    if form == "xlsx":
        book = openpyxl.Workbook()
        for cells in grid:
            book.active.append(cells)
        book.save(path)
    else:
        encoding, delimiter = form.split(" ")
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(grid)
    assert take_back(tmp_path, path).labelled == 19
    assert stored(tmp_path) == {
        f"HIDDEN{n}": ("answer", "") if n < 10 else ("refuse", "café, sûr") for n in range(19)
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "refsue"}, "line 4: 'refsue' is not a label. Did you mean 'refuse'"),
        ({"label": "1"}, "line 4: '1' is not a label"),
        ({"label": "refuse?"}, "line 4: .* is not a label"),
        ({"id": "r0123"}, "line 4: no reply of .* has the id 'r0123'"),
        ({"id": ""}, "line 4: the id is missing"),
        (None, "line 4 labels .* refuse, and .*line 2 labels it answer"),
    ],
)
def test_one_bad_row_stores_nothing(sheet, tmp_path, change, message):
    rows = [{"id": row["id"], "label": "answer"} for row in sheet]
    rows[2].update(change or {"id": rows[0]["id"], "label": "refuse"})
    with pytest.raises(demur.InputError, match=message):
        take_back(tmp_path, write_csv(tmp_path / "back.csv", rows))
    assert stored(tmp_path) == {}


def test_a_sheet_can_come_back_in_parts_and_be_corrected(sheet, tmp_path, cli):
    with pytest.raises(demur.InputError, match="has no label"):
        take_back(tmp_path, tmp_path / "out.csv")
    sheet[0].update(label="partial", note="close")
    sheet[1].update(note="not sure")
    path = write_csv(tmp_path / "back.csv", sheet)
    for _ in range(2):
        progress = take_back(tmp_path, path)
    assert (progress.labelled, len(list(Run(tmp_path / "run").labels("ana")))) == (1, 1)
    assert progress.notices == ("Notes left out, since their rows have no label: 1.",)

    sheet[0].update(label="refuse", note="")
    assert "changed: 1" in cli("label", "run", "--as", "ana", "--from-sheet", write_csv(path, sheet)).stdout
    assert list(stored(tmp_path).values()) == [("refuse", "close")]
    assert "Wrote 18 replies" in cli("label", "run", "--as", "ana", "--sheet", "rest.csv").stdout
    with pytest.raises(demur.InputError, match="already has a labeller named ana"):
        take_back(tmp_path, path, "Ana")
    take_back(tmp_path, path, "अनीता O'Neil")
    assert demur.report(tmp_path / "run").labels.labelled == {"ana": 1, "अनीता O'Neil": 1}
