"""The manual's examples run, and it names only flags, commands, functions and pages that exist.

A page's blocks run in order, in one folder, with the models and files of `manual_stand_ins`. A command that
needs a shell, or stands in a block after the line `<!-- not run: WHY -->`, is only checked for its flags.
"""

import ast
import contextlib
import inspect
import io
import json
import os
import re
import shlex
import shutil
import socket
import sys
import tomllib
from pathlib import Path

import manual_stand_ins as stand_ins
import pytest
import yaml
from servers import Server
from typer.main import get_command

import demur
from demur.cli import app, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

COMMANDS = get_command(app)
OUTPUTS = ("--out", "--junit", "--markdown", "--sheet")
VERDICTS = ("check", "verify")
MODELS = "hf|ollama|vllm|anthropic|gemini|azure|openrouter|bedrock|openai-responses"
SWAPS = {
    rf"\b({MODELS}):(?=[\w.])": "openai:",
    r"(?<=--judge )classifier:\S+": "python:manual_stand_ins:verdict",
    r"\b(classifier|moderation):[\w./-]+": "python:manual_stand_ins:score",
    r"\bSPEC\b": "openai:stand-in",
}


def blocks(page):
    """Each block's line, language, text, and whether it is to be run."""
    text = page.read_text(encoding="utf-8")
    for found in re.finditer(r"^(<!-- not run: .+? -->\n+)?```(\w*)\n(.*?)^```", text, re.M | re.S):
        yield text.count("\n", 0, found.start(3)), found[2] or "sh", found[3], not found[1]


def commands(block):
    """The words of each demur command in a script or a workflow, and whether it runs without a shell."""
    for line in block.replace("\\\n", " ").splitlines():
        for command in re.findall(r"(?:^|&& |\| |run: )(?:\S*/bin/)?demur (.*?)(?= \|| &&| >|$)", line):
            yield shlex.split(command, comments=True), "$" not in command


def demur_command(*words):
    """Runs in this process, and gives standard output. A verdict against a stand-in is no fault."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        patch.setattr(sys, "argv", ["demur", *words])
        with pytest.raises(SystemExit) as ended:
            main()
    allowed = (0, 1, 3) if set(words[:2]) & set(VERDICTS) else (0,)
    assert (ended.value.code or 0) in allowed, f"demur {shlex.join(words)}\n{err.buffer.getvalue().decode()}"
    return out.buffer.getvalue().decode()


class Reader:
    """Follows one page's examples. Each public method takes a block in the language that it is named for."""

    def __init__(self, page, server):
        self._server = server
        self._columns = stand_ins.named_columns("\n".join(block for _, _, block, _ in blocks(page)))
        self._names = {"demur": demur}
        # A file hides the suite of its name, so nothing is downloaded and `boundary` is short.
        for suite in json.loads(demur_command("suite", "list", "--json"))["suites"]:
            if suite["name"] == "boundary" or not suite["built_in"]:
                stand_ins.write_table(Path(suite["name"]), self._columns)

    def follow(self, language, block):
        for pattern, stand_in in {**SWAPS, r"https?://[\w.:-]+": self._server.url}.items():
            block = re.sub(pattern, stand_in, block)
        # Two blocks may show two ways to the same folder.
        for out in re.findall(r'\bout(?: |="| = ")([\w-][\w/-]*)', block):
            shutil.rmtree(out, ignore_errors=True)
        if language in ("sh", "python", "toml", "yaml", "csv", "json"):
            getattr(self, language)(block)

    def sh(self, block):
        for words, is_plain in commands(block):
            if is_plain:
                self._run(*words)

    def python(self, block):
        tree = ast.parse(block)
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if (function := ast.unparse(call.func)).startswith("demur."):
                given = [("", value) for value in call.args] + [
                    (f"--{k.arg}", k.value) for k in call.keywords
                ]
                for flag, value in given:
                    for text in re.findall(r"'([^' ]+)'", ast.unparse(value)):
                        if f"out={text!r}" not in ast.unparse(tree) and flag not in OUTPUTS:
                            stand_ins.supply(text, flag.replace("_", "-"), function[6:], self._columns)
        for name in re.findall(r"\bmy_\w+", block):
            self._names[name] = stand_ins.score if "guard" in name else stand_ins.reply
        for module, name in re.findall(r"^from (my\w*) import (\w+)", block, re.M):
            stand_ins.supply(f"python:{module}:{name}", "", "run", self._columns)
        exec(compile(tree, "<example>", "exec"), self._names)
        for name in re.findall(r"^def (test_\w+)", block, re.M):
            test = self._names[name]
            test(**dict.fromkeys(inspect.signature(test).parameters, Path(name)))

    def toml(self, block):
        tables = {name: keys for name, keys in tomllib.loads(block).items() if name in COMMANDS.commands}
        for command, keys in tables.items():
            for key, value in keys.items():
                self._supply(command, [f"--{key}", *map(str, value if isinstance(value, list) else [value])])
        Path("example.toml").write_text(block, encoding="utf-8")
        for command, keys in tables.items():
            run = [tables.get("run", {}).get("out", "runs/new")] * (command == "check" and "run" not in keys)
            self._run(command, *run, "--config", "example.toml")

    def yaml(self, block):
        document = yaml.safe_load(block)
        Path("example.yaml").write_text(block, encoding="utf-8")
        out = ["--out", f"example-{len(list(Path().iterdir()))}"]
        if "jobs" in document:
            return
        if "rules" in document:
            demur_command("run", "boundary", "--model", "rules:example.yaml", *out)
        elif "request" in document:
            os.environ.update(dict.fromkeys(re.findall(r"\$\{(\w+)\}", block), "stand-in"))
            self._server.handler = lambda seen: stand_ins.nested(document["reply"]["text"], stand_ins.YES)
            demur_command("run", "boundary", "--model", "http:example.yaml", *out)
            self._server.handler = stand_ins.serve
        else:
            demur_command("suite", "show", "example.yaml")

    def csv(self, block):
        Path("example.csv").write_text(block, encoding="utf-8")
        has_replies = "response" in block.partition("\n")[0]
        demur_command(*(["judge"] if has_replies else ["suite", "show"]), "example.csv")

    def json(self, block):
        json.loads(block)

    def _supply(self, command, words):
        for flag, word in zip(["", *words], words, strict=False):
            if flag not in OUTPUTS:
                stand_ins.supply(word, flag, command, self._columns)

    def _run(self, command, *words):
        self._supply(command, words)
        if command == "label" and not {"--sheet", "--from-sheet"} & set(words):
            # The page would wait for a person.
            words += ("--sheet", f"sheet-{len(list(Path().iterdir()))}.csv")
        if command == "pairs":
            # A whole audit takes seconds.
            has_scorer = {"--model", "--scores"} & set(words)
            words = ("--resamples", "0", *(["--no-audit"] if has_scorer else ["--probe", "category"]), *words)
        demur_command(command, *words)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The stand-in, in an empty folder, with no other address in reach."""
    with Server(stand_ins.serve) as server:
        connect, look_up = socket.socket.connect, socket.getaddrinfo

        def connect_to_stand_in(self, address):
            assert f"http://{address[0]}:{address[1]}" == server.url, f"An example connects to {address}."
            return connect(self, address)

        def look_up_loopback(host, *args, **kwargs):
            assert host == "127.0.0.1", f"An example looks up {host}."
            return look_up(host, *args, **kwargs)

        monkeypatch.setattr(socket.socket, "connect", connect_to_stand_in)
        monkeypatch.setattr(socket, "getaddrinfo", look_up_loopback)
        kept = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        monkeypatch.setattr(os, "environ", kept | {"OPENAI_BASE_URL": f"{server.url}/v1"})
        monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
        monkeypatch.setattr("demur.paired.audit.SEEDS", range(1))
        monkeypatch.chdir(tmp_path)
        yield server


@each_page
@pytest.mark.timeout(120)
def test_examples_run(page, server):
    reader = Reader(page, server)
    for line, language, block, is_run in blocks(page):
        try:
            if is_run:
                reader.follow(language, block)
        except Exception as error:
            error.add_note(f"In the example at {page.name}, line {line}.")
            raise


@each_page
def test_commands_flags_and_scripts_exist(page):
    for _, language, block, _ in blocks(page):
        if language not in ("sh", "yaml"):
            continue
        for script in re.findall(r"\b(?:benchmarks|training|scripts)/[\w./]+", block):
            assert (ROOT / script).exists(), script
        for words, _ in commands(block):
            command = COMMANDS
            while hasattr(command, "commands") and not words[0].startswith("-"):
                command = command.commands[words.pop(0)]
            known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= known | {"--help"}, words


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
