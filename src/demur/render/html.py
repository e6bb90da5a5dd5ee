"""A document as one HTML file that fetches nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from demur import words
from demur._version import __version__
from demur.render.document import Document


def _finalize(value: object) -> object:
    return words.printable(value) if type(value) is str else value


def to_html(document: Document) -> str:
    environment = Environment(
        loader=PackageLoader("demur.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    sections = [section for section in document.sections if section.where != "terminal" and section.blocks]
    page = environment.get_template("page.html")
    return page.render(document=document, sections=sections, words=words, version=__version__)
