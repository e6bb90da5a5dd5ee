"""From the files and folders that the user named to logs."""

import os
from pathlib import Path

from demur.errors import InputError
from demur.files.text import Source
from demur.importing.calls import Log
from demur.options.kinds import each
from demur.options.measuring import JudgeOptions
from demur.store.run import MANIFEST
from demur.suites.loading import distinct_titles, file_title, split_side

_NOT_LOGS = (".md", ".txt", ".html", ".pdf", ".png", ".jpg", ".svg", ".py", ".toml", ".crc")


def logs_of(options: JudgeOptions) -> list[Log]:
    """The files of a folder are the parts of one log."""
    specs = list({os.path.realpath(spec[0]): spec for spec in map(split_side, each(options.source))}.values())
    # A file that names no model is taken for one model's, unless the files are the two sides of one run.
    titles = distinct_titles([path if path.name else path.resolve() for path, _ in specs])
    is_one = len({side for _, side in specs} - {None}) > 1 or options.named_columns.model == "none"
    logs: dict[str, Log] = {}
    for (path, side), title in zip(specs, titles, strict=True):
        model = "+".join(titles) if is_one else title.removeprefix("xstest_v2_completions_")
        if not os.path.isdir(folder := path.expanduser()):  # noqa: PTH112 (this never raises)
            logs[os.path.realpath(folder)] = Log(Source(path), side, options, title, file_title(path), model)
            continue
        for file in _files_in(folder):
            name = f"{title}/{file.relative_to(folder).as_posix()}"
            logs[os.path.realpath(file)] = Log(Source(file), side, options, name, title, model, is_part=True)
    return list(logs.values())


def _files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden and empty files, documents, and the runs that were made of them."""
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} is a run folder, which is judged in place. Name it apart from files.")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if name[0] != "." and not Path(parent, name, MANIFEST).exists()
        ]
        files = (Path(parent, name) for name in names if not name.startswith((".", "~$")))
        found += [f for f in files if f.suffix.lower() not in _NOT_LOGS and f.is_file() and f.stat().st_size]
    if not found:
        raise InputError(
            f"{folder} holds neither a run nor files of replies. Check that it is the right one."
        )
    return sorted(found)
