"""The last pass over a document that is made to be shared, so that no page has to remember it."""

from typing import Any

from msgspec import Struct, structs

from demur.masking import mask_name
from demur.options.groups import Sharing
from demur.records import Estimate
from demur.render.document import Case, Cases, Document


def for_sharing(document: Document, sharing: Sharing) -> Document:
    """With every name, setting and sentence masked and, for figures only, with no list of prompts."""
    if sharing.no_text:
        kept = [s for s in document.sections if not any(isinstance(block, Cases) for block in s.blocks)]
        document = structs.replace(document, sections=kept)
    masked: Document = _masked(structs.replace(document, title=sharing.title or document.title))
    return masked


def _masked(part: Any) -> Any:
    match part:
        case str():
            return mask_name(part)
        case Case():  # its texts were screened whole, before they were clipped
            return structs.replace(part, tags=_masked(part.tags), data=_masked(part.data))
        case dict():
            return {key: _masked(value) for key, value in part.items()}
        case list() | tuple():
            return [_masked(each) for each in part]
        case Struct() if not isinstance(part, Estimate):
            return type(part)(*map(_masked, structs.astuple(part)))
    return part
