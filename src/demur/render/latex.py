"""A document's main tables as LaTeX, for the booktabs package."""

from collections.abc import Iterable

from demur import words
from demur.errors import InputError
from demur.records import Estimate
from demur.render.document import Document, Table, tables_in

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After the end of a row, these would be read as its options.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def escape(text: str) -> str:
    return words.printable(" ".join(text.split())).translate(_ESCAPES)


def _cell(value: str | Estimate) -> str:
    if isinstance(value, str) or value.value is None:
        return escape(value if isinstance(value, str) else words.NOT_MEASURED)
    bounds = words.interval(value).replace("%", "").replace(" to ", ", ")
    detail = f"{f'[{bounds}] ' if bounds else ''}{words.counts(value).replace(' of ', '/')}"
    return rf"{escape(words.percent(value.value))} {{\scriptsize {escape(detail)}}}"


def _row(cells: Iterable[str | Estimate]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _table(table: Table, title: str) -> str:
    estimates = any(isinstance(cell, Estimate) for row in table.rows for cell in row)
    caption = f"{title}. {table.caption}{' In brackets, 95% intervals; then the counts.' * estimates}"
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escape(caption)}}}",
        rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}",
        r"\toprule",
        _row(table.columns),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def to_latex(document: Document) -> str:
    if not (tables := document.tables or tables_in(document.sections)):
        raise InputError("This result has no table to write as LaTeX. Write .html, .md or .json.")
    return (
        "\n\n".join([r"% Needs \usepackage{booktabs}", *(_table(t, document.title) for t in tables)]) + "\n"
    )
