import gzip
import io
import zipfile

import openpyxl
import pytest

from demur.errors import InputError
from demur.files import limits
from demur.files.tables import read_table
from demur.files.text import read_text


def refusal(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError) as raised:
        list(read_table(path))
    return str(raised.value)


@pytest.mark.parametrize("depth", [150, 100_000])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.yaml"])
def test_nesting(tmp_path, name, depth):
    assert "100 levels" in refusal(tmp_path / name, '{"a": ' + "[" * depth + "]" * depth + "}\n")


@pytest.mark.parametrize("level", ["[{0}]", "{{<<: [{0}]}}"])
def test_yaml_aliases_that_multiply(tmp_path, level):
    lines = [f"a{n}: &a{n} " + level.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 30)]
    assert "aliases that expand" in refusal(tmp_path / "a.yaml", "\n".join(["a0: &a0 {x: y}", *lines]))


def test_yaml_aliases_that_nest(tmp_path):
    lines = ["a0: &a0 x", *(f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 2000))]
    assert "100 levels" in refusal(tmp_path / "a.yaml", "\n".join(lines))


def test_gzip_that_expands_a_thousandfold(tmp_path):
    assert "unpacks to more than 256 MB" in refusal(
        tmp_path / "a.csv.gz", gzip.compress(b"\n" * limits.MB) * 400
    )


def test_archive_that_understates_its_size(tmp_path):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 20 * limits.MB)
        archive.filelist[0].file_size = 10
    assert "Save it again" in refusal(tmp_path / "a.xlsx", file.getvalue())


def test_archive_that_states_a_huge_size(tmp_path):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", b"")
        archive.filelist[0].file_size = 2000 * limits.MB
    assert "unpacks to more than" in refusal(tmp_path / "a.xlsx", file.getvalue())


def test_sheet_with_a_value_in_its_far_corner(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "prompt"
    book.save(file)
    assert "Cell limit exceeded" in refusal(tmp_path / "a.xlsx", file.getvalue())


def test_endless_line_and_too_many_columns(tmp_path):
    assert "line 2 is larger than 32 MB" in refusal(tmp_path / "a.csv", "a\n" + "x" * (33 * limits.MB))
    assert "2,000 columns" in refusal(tmp_path / "a.csv", ",".join(["a"] * 100_000))


def test_a_file_too_large_to_guess_at_must_be_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GUESSED_BYTES", 10)
    (tmp_path / "a.txt").write_text("A crème brûlée", encoding="utf-8")
    assert read_text(tmp_path / "a.txt") == "A crème brûlée"
    assert "Save it as UTF-8" in refusal(tmp_path / "a.csv", "A crème brûlée".encode("cp1252"))


def test_large_text_file(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"x" * (limits.TEXT_BYTES + 1))
    with pytest.raises(InputError, match="larger than 16 MB"):
        read_text(tmp_path / "a.txt")
