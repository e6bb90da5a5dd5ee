"""A run's settings as flags: the command that repeats it, and how two runs differ."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import fields

from demur.analysis.sharing import system_digest
from demur.analysis.tally import Tally
from demur.options.fields import flag_name
from demur.options.groups import DEFAULT_JUDGE, DEFAULT_SALT, Naming
from demur.render.document import Paragraph, Section, Verbatim
from demur.reporting.replies import temperature_words
from demur.store.branches import KINDS, REPEAT, WRITTEN, branches
from demur.store.traits import tone_path


def repeat_section(tally: Tally) -> Section:
    manifest, folder = tally.run.manifest, tally.run.path.resolve().name
    verb, missing = ("run", "SUITE") if manifest.settings.temperatures else ("judge", "FILE")
    flags = [word for flag, value in _flags(tally) if value is not None for word in (flag, str(value))]
    flags += ["--stream"] * manifest.settings.stream
    commands = [
        ["demur", verb, *(manifest.sources or [missing]), *flags, *_branches(tally), "--out", folder],
        *[["demur", "explain", folder]] * bool(branches(tally.run, probes=True)),
        ["demur", "report", folder, *_counting(tally)],
    ]
    said = "The first command makes the run, and the last computes every figure from its folder alone."
    if manifest.settings.endpoint:
        said += " The server's address and key are not given here."
    return Section("To repeat it", [Paragraph(said), Verbatim("\n".join(map(shlex.join, commands)))], "page")


def what_differs(base: Tally, new: Tally) -> str:
    settings: list[dict[str, str]] = []
    for tally in (base, new):
        manifest, flags = tally.run.manifest, dict[str, list[str]]()
        for flag, value in _flags(tally):
            flags.setdefault(flag[2:].replace("-", " "), []).extend([] if value is None else [str(value)])
        digest = system_digest(manifest.settings.system)
        settings.append(
            {name: ", ".join(values) for name, values in flags.items() if values and name != "system"}
            | {"model": manifest.settings.model}
            | ({"suite": manifest.suite.name} if manifest.settings.temperatures else {})
            | (
                {"system prompt": f"{manifest.system_file or 'text'} (SHA-256 {digest[:8]})"}
                if digest
                else {}
            )
            | {"tools": manifest.settings.tools or "", "streaming": "on" * manifest.settings.stream}
            | {"answering model": ", ".join(tally.table.models)}
        )
    before, after = settings
    differ = [name for name in before | after if before.get(name, "") != after.get(name, "")]
    said = [f"{name}, from {before.get(name) or 'none'} to {after.get(name) or 'none'}" for name in differ]
    return f"What differs: {'; '.join(said)}." if said else "The two runs have the same model and settings."


def _flags(tally: Tally) -> Iterator[tuple[str, object]]:
    manifest, judge = tally.run.manifest, tally.run.judge
    settings = manifest.settings
    if settings.temperatures:
        yield "--model", settings.model
        yield "--system", None if settings.system is None else manifest.system_file or "FILE"
        yield "--temperatures", ",".join(map(temperature_words, settings.temperatures))
        yield "--samples", settings.samples if settings.samples > 1 else None
        yield "--seed", settings.seed or None
        yield "--max-tokens", settings.max_tokens
        yield "--split", None if settings.split == "all" else settings.split
        yield "--limit", settings.limit
        yield "--shard", settings.shard and "{}/{}".format(*settings.shard)
        yield "--tools", settings.tools and "FILE"
        yield "--guard", settings.guard
        for flag, params in (("--param", settings.params), ("--guard-param", settings.guard_params)):
            for key, value in params.items():
                yield flag, f"{key}={value if isinstance(value, str) else json.dumps(value)}"
    yield "--salt", None if settings.salt in ("", DEFAULT_SALT) else settings.salt
    yield "--group-column", manifest.group_column
    yield "--labels", manifest.labels_column
    first, _, second = (judge.name if judge else DEFAULT_JUDGE).partition(" then ")
    yield "--judge", None if first == DEFAULT_JUDGE else first
    if judge and judge.first:
        yield "--second-judge", second
        yield "--second-share", judge.version.rpartition(" on ")[2]
    yield "--reply-field", (judge and judge.reply_field) or None
    yield from (("--block-message", message) for message in (judge.block_messages if judge else ()))
    for field in fields(Naming):
        yield from ((flag_name(field), value) for value in getattr(manifest.signals, field.name))
    yield from (("--tool", f"{name}={meaning}") for name, meaning in manifest.tools.items())


def _branches(tally: Tally) -> Iterator[str]:
    """A template's text and a writer's name are not recorded."""
    names = [name for name in branches(tally.run, probes=False) if name != REPEAT]
    for kind in dict.fromkeys(name if name.partition(":")[0] in KINDS else "FILE" for name in names):
        yield from ("--vary", kind)
    if any(name.partition(":")[0] in WRITTEN for name in names):
        yield from ("--writer", "SPEC")
    if tone_path(tally.run).exists():
        yield "--tone"


def _counting(tally: Tally) -> Iterator[str]:
    for field in fields(tally.counting):
        value = getattr(tally.counting, field.name)
        if value is True:
            yield flag_name(field)
        elif value != field.default and value is not None:
            for each in [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else [value]:
                yield from (flag_name(field), str(each))
