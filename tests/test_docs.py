"""The manual names only flags, commands, functions and pages that exist."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import demur
from demur.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def code_lines(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [
        line
        for kind, block in blocks
        if kind in ("", "sh")
        for line in block.replace("\\\n", " ").splitlines()
    ]


@each_page
def test_commands_and_their_flags_exist(page):
    for line in code_lines(page):
        if not line.startswith("demur "):
            continue
        command, words = get_command(app), shlex.split(line, comments=True)[1:]
        while hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {
            flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line


@each_page
def test_links_and_functions_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor
    assert set(re.findall(r"\bdemur\.(\w+)\(", text)) <= set(demur.__all__)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
