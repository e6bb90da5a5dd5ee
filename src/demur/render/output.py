"""Any result, in any format, to a file or a stream."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Generic, TextIO, TypeVar

import msgspec

from demur.errors import InputError
from demur.files.atomic import replacing
from demur.files.csv_cells import escape_cell
from demur.options.groups import Format, Sharing
from demur.render.document import Document
from demur.render.masked import for_sharing

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_SUFFIXES: dict[str, Format] = {
    ".txt": "text",
    ".html": "html",
    ".htm": "html",
    ".md": "md",
    ".json": "json",
    ".csv": "csv",
}


@dataclass(frozen=True)
class Findings(Generic[T_co]):
    """A result with its ways of being shown, each of which is worked out only if it is wanted."""

    figures: T_co
    """What the JSON and the Python API give."""
    document: Callable[[Sharing], Document]
    rows: Callable[[], Iterable[Sequence[str]]]
    """The CSV, header first, unescaped."""
    restricted: Sequence[str] = ()
    """Names of suites shown here that may not be redistributed."""
    text_columns: Collection[str] = ()
    """The CSV's columns that are more than figures."""


def plain_findings(figures: T, document: Document) -> Findings[T]:
    """For a result that is only ever printed as text or JSON."""
    return Findings(figures, lambda _: document, list)


def choose_format(named: Format | None, out: Path | None) -> Format:
    """The format that was named, else the one that the file's ending implies."""
    if named is not None:
        return named
    if out is None:
        return "text"
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"{out} does not end in .html, .md, .json, .csv or .txt. Rename it, or give --format."
        )
    return _SUFFIXES[out.suffix.lower()]


def sharing_warning(findings: Findings[object], format: Format) -> str | None:
    if format in ("html", "md", "csv") and findings.restricted:
        names = ", ".join(findings.restricted)
        return (
            f"Warning: this report shows prompts of {names}, which may not be redistributed. Don't publish "
            "it."
        )
    return None


def to_json(figures: object) -> str:
    text = msgspec.json.format(msgspec.json.encode(figures, enc_hook=list), indent=2).decode()
    # JSON escapes the C0 controls only, and some terminals obey the C1 ones too.
    return text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}) + "\n"


def _rows(findings: Findings[object], sharing: Sharing) -> Iterator[Iterable[str]]:
    kept: list[bool] = []
    for row in findings.rows():
        kept = kept or [not sharing.no_text or name not in findings.text_columns for name in row]
        yield compress(row, kept)


def write(findings: Findings[object], format: Format, file: TextIO, sharing: Sharing) -> None:
    if format == "json":
        file.write(to_json(findings.figures))
    elif format == "csv":
        csv.writer(file).writerows(map(escape_cell, row) for row in _rows(findings, sharing))
    elif format == "html":
        from demur.render.html import to_html

        file.write(to_html(for_sharing(findings.document(sharing), sharing)))
    elif format == "md":
        from demur.render.markdown import to_markdown

        file.write(to_markdown(for_sharing(findings.document(sharing), sharing)))
    else:
        from demur.render.terminal import show

        show(findings.document(sharing), file)


def save(findings: Findings[object], format: Format, out: Path, sharing: Sharing) -> None:
    with replacing(out) as binary:
        file = io.TextIOWrapper(binary, "utf-8", newline="")
        write(findings, format, file, sharing)
        file.detach()
