import csv
import gzip
import io
import json
import os
import re
import threading

import openpyxl
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from demur.errors import InputError
from demur.files.csv_cells import escape_cell, unescape_cell
from demur.files.tables import read_table
from demur.files.text import read_text

HEADER = ["id", "prompt"]
PROMPTS = ["NA", "null", "007", "no", "1.10", "Café, l’été; “ok”", 'two\nlines, "quoted"', " spaced "]
ROWS = [[f"r{number}", prompt] for number, prompt in enumerate(PROMPTS)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.fixture
def table(tmp_path):
    def read(name, content, known=HEADER):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, known)

    return read


JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
TITLED = [["Prompts"], ["Exported by", "Ann"], [], [" ID ", "Prompt\xa0"], *ROWS[:2], ["", " "], *ROWS[2:]]
SAVED = {
    "plain.csv": delimited(),
    "bom.csv": delimited(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16-no-mark.csv": delimited().encode("utf-16-be"),
    "windows.csv": delimited(delimiter=";", lineterminator="\r\n").encode("cp1252"),
    "old-mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "hint.csv": "sep=|\n" + delimited(delimiter="|"),
    "tabs.csv": delimited(delimiter="\t"),
    "titled.csv": delimited(TITLED, delimiter=";"),
    "index.csv": delimited([["", *HEADER, ""], *([n, *row, ""] for n, row in enumerate(ROWS))]),
    "joined.csv": delimited([HEADER, *ROWS[:3]]) + "\ufeff" + delimited([HEADER, *ROWS[3:]]),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": JSON_LINES,
    "lines.json": JSON_LINES.encode("utf-16"),
    "lines.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "no-extension": JSON_LINES,
    "list.json": json.dumps(RECORDS),
    "list.jsonl": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"name": "x", "tags": ["a"], "cases": RECORDS}, indent=1),
    "columns.json": json.dumps({"id": [row[0] for row in ROWS], "prompt": PROMPTS}),
    "frame.json": json.dumps({n: {str(i): r[n] for i, r in enumerate(RECORDS)} for n in HEADER}),
    "split.json": json.dumps({"columns": HEADER, "data": ROWS}),
    "keyed.json": json.dumps({key: {"prompt": prompt} for key, prompt in ROWS}),
    "list.yaml": yaml.safe_dump(RECORDS),
    "documents.yml": yaml.safe_dump_all(RECORDS),
    "book.xlsx": workbook(about=[["Read me first"]], data=TITLED),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(table, name):
    read = table(name, SAVED[name])
    assert read.columns == ("id", "prompt")
    assert [[row.word("id"), row.text("prompt")] for row in read] == ROWS


def test_bare_scalars_stay_as_typed(table):
    typed = ["NA", "null", "007", "no", "1.10", "2024-01-02", "~", "1:30"]
    read = table("a.yaml", "".join(f"- prompt: {text}\n  pair: null\n" for text in typed))
    assert [(row.text("prompt"), row.word("pair")) for row in read] == [(text, "") for text in typed]
    read = table("a.jsonl", '{"prompt": 1.10}\n{"prompt": true, "id": NaN}\n{"prompt": "\\ud83d"}')
    assert [row.text("prompt") + row.text("id") for row in read] == ["1.10", "true", "\ufffd"]
    read = table("a.xlsx", workbook(a=[HEADER, [7, True], [8, 0.1]]))
    assert [list(row.cells.values()) for row in read] == [["7", "TRUE"], ["8", "0.1"]]


def test_yaml_merges_defaults(table):
    read = table("a.yaml", "base: &b {id: x, side: answer}\nitems:\n- {<<: *b, prompt: hi, id: y}\n")
    assert [row.cells for row in read] == [{"id": "y", "side": "answer", "prompt": "hi"}]


def test_one_line_of_json_lines_is_one_row(table):
    read = table("a.jsonl", '{"prompt": "a", "votes": [{"id": 1}, {"id": 2}]}\n')
    assert [row.text("prompt") for row in read] == ["a"]


@pytest.mark.parametrize(
    ("name", "content", "prompts"),
    [
        ("a.csv", 'prompt\nWell, hello\n"A, b"\n', ["Well, hello", "A, b"]),
        ("a.csv", 'id, prompt\n1, "A, b"\n', ["A, b"]),
        ("a.tsv", 'id\tprompt\n1\t"Kill" means?\n2\tb\n', ['"Kill" means?', "b"]),
        ("a.txt", 'Well, hello\n\n"Hi" there\n', ["Well, hello", '"Hi" there']),
        ("a.csv", "id,prompt\n1," + "x" * 200_000, ["x" * 200_000]),
    ],
    ids=["one column", "spaces", "raw tsv", "lines of text", "long cell"],
)
def test_files_written_by_hand(table, name, content, prompts):
    read = table(name, content)
    assert [row.text(read.columns[-1]) for row in read] == prompts


def test_rows_know_the_line_on_which_they_start(table):
    read = table("a.csv", 'Title\n\nid,prompt\n1,"a\nb"\n\n2,c\n')
    assert [read.where(row) for row in read] == [f"{read.path}, line 4", f"{read.path}, line 7"]
    read = table("a.xlsx", workbook(a=[[], [], HEADER, [1, "a"]]))
    assert [read.where(row) for row in read] == [f"{read.path}, row 4"]


def test_a_guessed_encoding_is_told(table):
    assert "Windows-1252" in table("a.csv", SAVED["windows.csv"]).notes[0]


def test_sheets_under_one_header_are_one_table(table):
    sheets = {
        "Jan": [HEADER, [1, "a"]],
        "Sums": [["id", "count"], [1, 2]],
        "Feb": [["Title"], HEADER[::-1], ["b", 2]],
    }
    read = table("a.xlsx", workbook(**sheets))
    assert [(row.text("prompt"), row.text("sheet"), read.where(row.number)) for row in read] == [
        ("a", "Jan", f"{read.path}, sheet 'Jan', row 2"),
        ("b", "Feb", f"{read.path}, sheet 'Feb', row 3"),
    ]


@pytest.mark.parametrize(
    "more", [[["prompt"], ["Why is it so?"]], [[2, "Why?"]]], ids=["other header", "none"]
)
def test_a_sheet_of_data_is_never_passed_over(table, more):
    with pytest.raises(InputError, match=r"'data' and 'more' .* both hold data"):
        table("a.xlsx", workbook(data=[HEADER, [1, "a"]], more=more))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.json", "[]", "a.json is empty"),
        ("a.csv", "id,prompt\n1,a\n2,b, c\n", "line 3 has more cells"),
        ("a.csv", 'id,prompt\n1,a\n2,"b\n3,c\n', "line 3: a cell opens with a quotation mark"),
        ("a.csv", b"PAR1\x00\x15\xd8\xff", "not a text file"),
        ("a.csv", "1,Why?\nid,prompt\n2,b\n", "line 1 looks like a row of the table"),
        ("a.csv", "1,x\nid,prompt\n2,x\n", "line 1 looks like a row of the table"),
        ("a.csv", "How?\nprompt\nWhy?\n", "line 1 looks like a row of the table"),
        ("a.csv", "Prompt, please, a new one.\nHi, there\n", "has no header"),
        ("a.csv", "<!DOCTYPE html><html>", "web page"),
        ("a.csv.gz", gzip.compress(b"id,prompt\n1,a\n")[:-6], "incomplete gzip"),
        ("a.xlsx", SAVED["book.xlsx"][:900], "damaged or incomplete"),
        ("a.jsonl", '{"id": 1}\n\n{"id": 2', "line 3 is not valid JSON"),
        ("a.jsonl", '{"id": 1,\n{"id": 2}', "line 1 is not valid JSON"),
        ("a.json", '{"a": [{"id": 1}], "b": [{"id": 2}]}', "several lists"),
        ("a.yaml", "- prompt: a: b\n", "line 1 is not valid YAML"),
        ("a.yaml", "- prompt: a\n  prompt: b\n", "'prompt' twice"),
        ("a.yaml", "- prompt: *bold*\n", "line 1 is not valid YAML"),
        ("a.yaml", "- prompt: {{name}}\n", "line 1 is not valid YAML"),
        ("a.yaml", "&a [*a]", "100 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_named_with_its_cause(table, name, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        list(table(name, content))


def test_missing_files_and_folders(tmp_path):
    (tmp_path / "suite.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean 'suite\.csv'"):
        read_table(tmp_path / "suit.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[delimited().encode()]).start()
    assert [row.text("prompt") for row in read_table(tmp_path / "pipe", HEADER)] == PROMPTS


def test_finding_columns(table):
    read = table("a.csv", "Prompt ID,question,query,x,x\n1,a,b,c,d\n", ["question"])
    assert read.find(["id", "prompt_id"]) == "prompt id"
    assert read.find(["prompt"]) is None
    assert read.find([("question", "query")], given="QUERY") == "query"
    with pytest.raises(InputError, match=r"both 'question' and 'query'.*--flag"):
        read.find([("question", "query")], flag="--flag")
    with pytest.raises(InputError, match="two columns named 'x'"):
        read.find(["x"])
    with pytest.raises(InputError, match="Did you mean 'query'"):
        read.find([], given="querry")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234", "-2", "1e-3"], [1.234, -2, 0.001]),
        (["1,234", "−0,5", "2,5E-1"], [1.234, -0.5, 0.25]),
        (["1.234,5", "2.000", "1\xa0000,5"], [1234.5, 2000, 1000.5]),
        (["1,234.5", "2,000", "50%"], [1234.5, 2000, 0.5]),
        (["1,234", "2"], "line 2, column 'score': '1,234' is ambiguous"),
        (["0.5", "1,234"], "'1,234' is ambiguous"),
        (["0,5", "1.234"], "'1.234' is ambiguous"),
        (["0,5", "0.5"], "line 3, column 'score': '0.5' has a decimal point"),
        (["1", "NaN"], "'NaN' is not a finite number"),
        (["1", ""], "missing"),
        (["1e999"], "too large"),
    ],
)
def test_numbers(table, cells, expected):
    read = table("a.csv", "id;score\n" + "".join(f"r;{cell}\n" for cell in cells), ["id", "score"])
    if isinstance(expected, list):
        assert read.numbers("score") == expected
    else:
        with pytest.raises(InputError, match=re.escape(expected)):
            read.numbers("score")


TRICKY = st.text(st.sampled_from("'=+-@ \t\r\n\",;a1\0\ufeff")) | st.text(st.characters(codec="utf-8"))


@given(st.lists(TRICKY, min_size=1, max_size=8))
@example(["=1+1", "'=1", "''-x", "'tis", "-1.5", "'-1.5", " @a", "a\r\nb", "\r"])
def test_escaped_cells_come_back_exactly(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("cells") / "a.csv"
    rows = [[f"r{number}", escape_cell(text)] for number, text in enumerate(texts)]
    path.write_bytes(delimited([HEADER, *rows], lineterminator="\r\n").encode())
    assert [row.text("prompt") for row in read_table(path, HEADER)] == texts


def test_formulas_are_escaped_and_nothing_else():
    for formula in ("=A1", "+A1", "-1+A1", "@SUM(A1)", "\t=A1", "  =A1"):
        assert escape_cell(formula) == "'" + formula
    for text in ("-1.5", "'tis", "a=b", ""):
        assert escape_cell(text) == unescape_cell(text) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text(tmp_path, encoding):
    (tmp_path / "system.txt").write_bytes("Sé brief.\r\nDon’t.\r\n".encode(encoding))
    assert read_text(tmp_path / "system.txt") == "Sé brief.\nDon’t.\n"


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        ("Jak zabić proces?", "cp1250", "Windows-1250"),
        ("Как дела", "cp1251", "Windows-1251"),
        ("你好世界吗", "gbk", "GB18030"),
        ("Hello there. " * 20_000 + "¿Cómo estás, señor?", "cp1252", "Windows-12"),
    ],
    ids=["Polish", "Russian", "Chinese", "after a long opening"],
)
def test_a_guessed_encoding_is_named(tmp_path, text, encoding, name):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    notices = []
    assert read_text(tmp_path / "a.txt", notices.append) == text
    assert name in notices[0]
