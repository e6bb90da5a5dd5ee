"""Any result, in any format, to a file or a stream."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any, Generic, TextIO, TypeVar

import msgspec
from msgspec import Struct

from demur.errors import InputError
from demur.files.atomic import replacing
from demur.files.csv_cells import escape_cell
from demur.options.groups import Format, Sharing
from demur.records import Figures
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
    ".tex": "tex",
    ".svg": "svg",
    ".png": "png",
    ".pdf": "pdf",
}
_BINARY = ("png", "pdf")
_C1 = re.compile("[\x7f-\x9f]")
_AT_ONCE = 5000


@dataclass(frozen=True)
class Findings(Generic[T_co]):
    """A result with its ways of being shown, each of which is worked out only if it is wanted."""

    figures: T_co
    """What the JSON and the Python API give."""
    document: Callable[[Sharing], Document]
    rows: Callable[[], Iterable[Sequence[object]]]
    """Of the CSV and the data frame, header first. None is a blank."""
    restricted: Sequence[str] = ()
    """Names of suites shown here that may not be redistributed."""
    text_columns: Collection[str] = ()
    """The CSV's columns that are more than figures."""

    def __post_init__(self) -> None:
        if isinstance(self.figures, Figures):
            vars(self.figures)["findings"] = self

    def to_notebook(self) -> str:
        from demur.render.html import to_notebook

        return to_notebook(for_sharing(self.document(Sharing()), Sharing()))

    def to_frame(self) -> Any:
        try:
            import pandas
        except ImportError:
            raise InputError("to_frame() needs pandas: pip install pandas") from None
        if not (rows := list(self.rows())):
            raise InputError("This result is no table. to_dict() has its figures.")
        return pandas.DataFrame(rows[1:], columns=rows[0])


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
        raise InputError(f"{out} does not end in one of {', '.join(_SUFFIXES)}. Rename it, or give --format.")
    return _SUFFIXES[out.suffix.lower()]


def sharing_warning(findings: Findings[object], format: Format) -> str | None:
    if format in ("html", "md", "csv") and findings.restricted:
        names = ", ".join(findings.restricted)
        return (
            f"Warning: this report shows prompts of {names}, which may not be redistributed. Don't publish "
            "it."
        )
    return None


def _json(value: object, depth: int = 0) -> str:
    text = msgspec.json.format(msgspec.json.encode(value, enc_hook=list), indent=2).decode()
    # JSON escapes the C0 controls only, and some terminals obey the C1 ones too.
    return _C1.sub(lambda found: f"\\u{ord(found[0]):04x}", text).replace("\n", "\n" + "  " * depth)


def _json_parts(figures: object) -> Iterator[str]:
    """A report has an entry for each prompt. Of very many, the text is never whole in memory."""
    prompts = getattr(figures, "prompts", None)
    if not (isinstance(figures, Struct) and isinstance(prompts, Sequence) and len(prompts) > _AT_ONCE):
        yield _json(figures) + "\n"
        return
    opening, closing = '\n  "prompts": [', "\n  ]"
    before, after = _json(msgspec.structs.replace(figures, prompts=[])).split(opening + "]")
    entries, separator = iter(prompts), before + opening
    while batch := list(islice(entries, _AT_ONCE)):
        yield separator + _json(batch, 1).removeprefix("[").removesuffix(closing)
        separator = ","
    yield closing + after + "\n"


def _cell(value: object) -> str:
    return "" if value is None else escape_cell(str(value).lower() if isinstance(value, bool) else str(value))


def _rows(findings: Findings[object], sharing: Sharing) -> Iterator[Iterable[str]]:
    kept: list[bool] = []
    for row in findings.rows():
        kept = kept or [not sharing.no_text or name not in findings.text_columns for name in row]
        yield map(_cell, compress(row, kept))


def _page(findings: Findings[object], format: Format, sharing: Sharing) -> bytes:
    from demur.render import html, latex, markdown, plots

    document = for_sharing(findings.document(sharing), sharing)
    as_text = {"html": html.to_html, "md": markdown.to_markdown, "tex": latex.to_latex}
    if format in as_text:
        return as_text[format](document).encode()
    if document.figure is None:
        raise InputError(f"This result has no figure to draw as {format}. Write .html, .md or .json.")
    return plots.to_file(document.figure, format)


def write(findings: Findings[object], format: Format, file: TextIO, sharing: Sharing) -> None:
    if format == "json":
        file.writelines(_json_parts(findings.figures))
    elif format == "csv":
        csv.writer(file).writerows(_rows(findings, sharing))
    elif format == "text":
        from demur.render.terminal import show

        document = findings.document(sharing)
        show(msgspec.structs.replace(document, title=sharing.title or document.title), file)
    elif format in _BINARY:
        raise InputError(
            f"A {format} is no text to print. Use demur report, or compare, with --out FILE.{format}."
        )
    else:
        file.write(_page(findings, format, sharing).decode())


def save(findings: Findings[object], format: Format, out: Path, sharing: Sharing) -> None:
    with replacing(out) as binary:
        if format in _BINARY:
            binary.write(_page(findings, format, sharing))
            return
        file = io.TextIOWrapper(binary, "utf-8", newline="")
        write(findings, format, file, sharing)
        file.detach()
