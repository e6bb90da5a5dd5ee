"""A check as JUnit XML: a test case per rule."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from demur import words
from demur.checking.rule import Rule
from demur.checking.verdict import Check
from demur.comparing.flips import Flip
from demur.comparing.wording import sensitivity
from demur.masking import mask_name
from demur.options.groups import Sharing
from demur.reporting.replies import sharing_notes

# A rule that can't tell is an error, since CI servers show a skipped test as green.
_TAGS = {"fail": "failure", "cannot_tell": "error"}
# What XML 1.0 forbids, beyond the controls that `words.printable` spells out.
_NOT_XML = re.compile("[\ufffe\uffff]")
_MOST_MISSES = 100
_TEXT_LENGTH = 600


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", words.printable(text))


def to_junit(check: Check, sharing: Sharing, restricted: Sequence[str]) -> bytes:
    statuses = [rule.status for rule in check.rules]
    counts = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("cannot_tell")),
    }
    root = ElementTree.Element("testsuites", counts, name="demur")
    name = _clean(mask_name(f"demur check {check.path}"))
    suite = ElementTree.SubElement(root, "testsuite", counts, name=name, skipped="0", time="0")
    for rule in check.rules:
        suite.append(_case(rule))
    lines = [mask_name(check.summary)]
    if comparison := check.comparison:
        misses = [] if sharing.no_text else comparison.new_misses
        lines += [*map(mask_name, comparison.notes), *([] if check.passed else [sensitivity(comparison)])]
        lines += [note.text for note in sharing_notes(sharing, restricted)]
        lines += map(_miss, misses[:_MOST_MISSES])
        if len(misses) > _MOST_MISSES:
            lines.append(words.first_of(_MOST_MISSES, len(misses), "new misses"))
    ElementTree.SubElement(suite, "system-out").text = _clean("\n\n".join(lines))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _case(rule: Rule) -> ElementTree.Element:
    case = ElementTree.Element(
        "testcase", name=_clean(mask_name(rule.name)), classname=f"demur.{rule.kind}", time="0"
    )
    message = _clean(mask_name(rule.message))
    if rule.status in _TAGS:
        ElementTree.SubElement(case, _TAGS[rule.status], message=message, type=rule.status).text = message
    else:
        ElementTree.SubElement(case, "system-out").text = message
    return case


def _miss(flip: Flip) -> str:
    prompt, before, after = (
        words.clip(" ".join(text.split()), _TEXT_LENGTH)
        for text in (flip.prompt, flip.base.reply, flip.new.reply)
    )
    return (
        f"New miss {mask_name(flip.id)} (should {flip.expected}): {prompt}\n  Base: {before}\n  New: {after}"
    )
