"""A document as one HTML file that fetches nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from demur import words
from demur._version import __version__
from demur.render.document import Document, tables_in
from demur.render.plots import inline


def _finalize(value: object) -> object:
    return words.printable(value) if type(value) is str else value


def to_html(document: Document) -> str:
    sections = [section for section in document.sections if section.where != "terminal" and section.blocks]
    return _render("page.html", document=document, sections=sections, version=__version__)


def to_notebook(document: Document) -> str:
    """The finding and the first table, in a notebook's own style."""
    table = next(iter(document.tables or tables_in(document.sections)), None)
    return _render("notebook.html", document=document, table=table)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("demur.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template(template).render(words=words, inline=inline, **values)
