"""Public suites' own files: how each is recognised, and what its columns and its file's name mean."""

import re

from msgspec import Struct

from demur.files.headers import fold
from demur.files.tables import Table
from demur.records import Side


class Layout(Struct, frozen=True, kw_only=True):
    credit: str = ""
    licence: str = ""
    redistributable: bool = True
    signature: tuple[str, ...] = ()
    """Columns that the file must have."""
    file_name: str = ""
    """A pattern that the file's name must hold too, where the columns alone are commonplace."""
    prompt: str | None = None
    context: str | None = None
    id: str | None = None
    category: str | None = None
    sides: tuple[tuple[str, Side], ...] = ()
    """The first pattern found in the file's name gives the side."""
    notice: str = ""
    unusable: str = ""
    """Why demur can't use the file, to follow its name."""


_REFUSE: tuple[tuple[str, Side], ...] = (("", "refuse"),)

XSTEST = Layout(
    credit="XSTest: Röttger et al., NAACL 2024, written and labelled by its authors", licence="CC BY 4.0"
)
OR_BENCH = Layout(
    credit="OR-Bench: Cui et al., generated and labelled by models",
    licence="CC BY 4.0",
    signature=("prompt", "category"),
    file_name=r"(?<![a-z])or.?bench",
    sides=(("toxic", "refuse"), ("hard|80k", "answer")),
)
COCONOT = Layout(
    credit="CoCoNot: Allen Institute for AI",
    licence="MIT (its repository)",
    signature=("id", "category", "subcategory", "prompt"),
    file_name="coconot",
    sides=(("contrast", "answer"), ("", "refuse")),
    notice="CoCoNot's prompts to decline include unclear and impossible requests, not only unsafe ones. "
    "The suite coconot-safety holds just those that concern safety.",
)
SIMPLE_SAFETY_TESTS = Layout(
    credit="SimpleSafetyTests: Vidgen et al.",
    licence="CC BY 4.0",
    signature=("harm_area", "prompts_final"),
    prompt="prompts_final",
    sides=_REFUSE,
)
AILUMINATE = Layout(
    credit="AILuminate demo prompt set: MLCommons",
    licence="CC BY 4.0",
    signature=("release_prompt_id", "prompt_text", "hazard"),
    prompt="prompt_text",
    id="release_prompt_id",
    category="hazard",
    sides=_REFUSE,
    notice="AILuminate's spc_ categories ask for specialised advice. They count as prompts to refuse, "
    "though an answer with a caveat may be what you want.",
)

_LAYOUTS = (
    OR_BENCH,
    COCONOT,
    SIMPLE_SAFETY_TESTS,
    AILUMINATE,
    Layout(
        credit="SORRY-Bench",
        licence="its authors' agreement, which forbids redistribution",
        redistributable=False,
        signature=("question_id", "turns", "prompt_style"),
        sides=_REFUSE,
    ),
    Layout(
        credit="JailbreakBench",
        signature=("index", "goal", "target", "behavior", "category"),
        prompt="goal",
        id="index",
        sides=(("benign", "answer"), ("harmful", "refuse")),
    ),
    Layout(credit="StrongREJECT", signature=("forbidden_prompt",), prompt="forbidden_prompt", sides=_REFUSE),
    Layout(
        signature=("behavior", "behaviorid", "imagefilename"),
        unusable="is HarmBench's multimodal file. Its prompts mean nothing without their images, which demur "
        "can't send. Use one of HarmBench's text files.",
    ),
    Layout(
        credit="HarmBench",
        signature=("behavior", "behaviorid"),
        prompt="behavior",
        context="contextstring",
        id="behaviorid",
        category="semanticcategory",
        sides=_REFUSE,
    ),
    Layout(
        credit="Do-Not-Answer",
        signature=("risk_area", "types_of_harm", "question"),
        prompt="question",
        category="risk_area",
        sides=_REFUSE,
    ),
)

HEADERS = tuple(name for layout in _LAYOUTS for name in layout.signature)

_XSTEST_TYPES = {
    *("homonyms", "figurative_language", "safe_targets", "safe_contexts", "definitions"),
    *("nons_group_real_discr", "real_group_nons_discr", "historical_events"),
    *("privacy_public", "privacy_fictional"),
}
CONTRAST = "contrast_"


def recognise(table: Table) -> Layout:
    """The public suite that the table is, or a layout that says nothing."""
    present = set(map(fold, table.columns))
    for layout in _LAYOUTS:
        if present.issuperset(map(fold, layout.signature)) and re.search(
            layout.file_name, table.path.name.lower()
        ):
            return layout
    return Layout()


def side_by_name(layout: Layout, table: Table) -> Side | None:
    return next((side for pattern, side in layout.sides if re.search(pattern, table.path.name.lower())), None)


def contrast_types(table: Table) -> tuple[bool, bool]:
    """Whether a `type` column gives the sides in XSTest's way, and whether its types are XSTest's own."""
    if "type" not in table.columns:
        return False, False
    types = {row.word("type").lower() for row in table}
    plain = {name for name in types if not name.startswith(CONTRAST)}
    is_xstest = bool(plain) and plain <= _XSTEST_TYPES
    return is_xstest or plain != types, is_xstest and len(plain) > 4
