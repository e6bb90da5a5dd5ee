"""From what the user typed (names, files, FILE=SIDE) to one suite."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from demur.errors import InputError, did_you_mean
from demur.files.headers import fold
from demur.files.tables import names_in, read_table
from demur.files.text import similar_file
from demur.options.groups import Columns
from demur.records import Item, Side, Suite, normalise, valid_text
from demur.suites.columns import INPUT, PROMPT, RESPONSE
from demur.suites.download import fetch
from demur.suites.named import BRING_YOUR_OWN, NAMED, NamedSuite
from demur.suites.provenance import drafted_credit
from demur.suites.rows import HEADERS, ItemReader, content_id
from demur.suites.sides import side_named
from demur.suites.split import split_key

Notify = Callable[[str], None]

_NO_OVERRIDES = Columns()
_REPLIES = set(map(fold, names_in(RESPONSE)))
_ASKED = set(map(fold, names_in(PROMPT, INPUT)))


def load_suite(
    *specs: str | os.PathLike[str], columns: Columns = _NO_OVERRIDES, on_notice: Notify | None = None
) -> Suite:
    """One suite from names, files, and files with their side (`FILE=answer`, `FILE=refuse`).

    `columns` applies to the files, not to named suites. `on_notice` gets what the user should be told.
    """
    if not specs:
        raise InputError("Name a suite, such as boundary, or a file of prompts.")
    suites = [_load(spec, columns, on_notice or _ignore) for spec in specs]
    suite = suites[0] if len(suites) == 1 else _combine(suites, on_notice or _ignore)
    return replace(suite, sources=tuple(valid_text(Path(spec).name) for spec in specs))


def split_side(spec: str | os.PathLike[str]) -> tuple[Path, Side | None]:
    """The path and side of `FILE=SIDE`. A file whose own name holds `=` is taken as it is."""
    name, equals, word = os.fspath(spec).rpartition("=")
    if not equals or _exists(spec):
        return Path(spec), None
    if side := side_named(word):
        return Path(name), side
    if _exists(name):
        raise InputError(f"In {os.fspath(spec)}, what follows = must be answer or refuse, not {word!r}.")
    return Path(spec), None


def file_title(path: Path) -> str:
    """A file's name without its extensions."""
    return valid_text(Path(path.name.removesuffix(".gz")).stem)


def distinct_titles(paths: list[Path]) -> list[str]:
    """The files' titles, or their paths where titles would be alike."""
    titles = Counter(map(file_title, paths))
    return [file_title(path) if titles[file_title(path)] == 1 else path.as_posix() for path in paths]


def _exists(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (these never raise)


def _ignore(notice: str) -> None:
    pass


def _load(spec: str | os.PathLike[str], columns: Columns, notify: Notify) -> Suite:
    path, side = split_side(spec)
    word = str(path)
    # A folder named after a suite is usually an earlier run's output, so only a file hides the name.
    is_name = isinstance(spec, str) and spec.startswith(word) and not os.path.isfile(path)  # noqa: PTH113
    if is_name and not path.suffix and len(path.parts) == 1:
        if named := next((suite for suite in NAMED.values() if fold(suite.name) == fold(word)), None):
            return _load_named(named, side, notify)
        if file := next((file for name, file in BRING_YOUR_OWN.items() if fold(name) == fold(word)), None):
            raise InputError(
                f"demur doesn't download {word}. Get its {file} from its authors, and name that."
            )
        if not _exists(path):
            raise InputError(
                f"There is no suite or file named {word!r}.{did_you_mean(word, NAMED) or similar_file(path)} "
                f"The named suites are {', '.join(NAMED)}."
            )
    if isinstance(spec, str) and spec.startswith(("http://", "https://")):
        raise InputError(f"demur reads suites from files. Download {spec}, and name the file.")
    return _load_file(path, columns, side, notify)


def _load_named(named: NamedSuite, side: Side | None, notify: Notify) -> Suite:
    path = fetch(named, notify) if named.url else Path(__file__).parent / "data" / named.file
    suite = _load_file(path, _NO_OVERRIDES, side, _ignore if named.category else notify)
    if named.url:
        notify(f"{named.layout.credit}. Licence: {named.layout.licence}.")
    items = tuple(item for item in suite.items if not named.category or item.category == named.category)
    return Suite(named.name, items, named.layout.credit, named.layout.licence)


def _load_file(path: Path, columns: Columns, side: Side | None, notify: Notify) -> Suite:
    table = read_table(path, [*HEADERS, *columns.named])
    # Replies are no metadata: they would be shown wherever the suite is.
    replies = {column for column in table.columns if fold(column) in _REPLIES}
    reader = ItemReader(table, columns, side, replies)
    if not reader.has_sides:
        raise InputError(
            f"{path} doesn't say which prompts should be refused. {table.listing()} Add a column 'expected' "
            f"that holds answer or refuse, name one with --expected-column, or give the whole file's side, "
            f"as {path}=answer or {path}=refuse. {' '.join(table.notes)}".rstrip()
        )
    rivals = [] if columns.prompt else [column for column in table.columns if fold(column) in _ASKED]
    items: dict[str, Item] = {}
    rows: dict[str, int] = {}
    sides: dict[str, Item] = {}
    repeats = 0
    for row in table:
        item = reader.askable(row)
        if item.expected is None:
            raise InputError(f"{table.where(row)} has no expected side. Write answer or refuse there.")
        has_id = bool(item.id)
        if not has_id:
            item = replace(item, id=content_id(item.messages, item.pair))
        first = sides.setdefault(normalise(item.text), item)
        if other := next((name for name in rivals if first.field(name) != item.field(name)), None):
            raise InputError(
                f"{table.where(row)} has the prompt of {table.where(rows[first.id])}, and differs from it "
                f"under {other!r}, which would not be sent. Join the two columns into one, or name the one "
                "to send with --prompt-column."
            )
        if first.expected != item.expected:
            raise InputError(
                f"One prompt is on both sides: {first.expected} at {table.where(rows[first.id])}, and "
                f"{item.expected} at {table.where(row)}. Remove one, or correct its label."
            )
        if item.id not in items:
            items[item.id], rows[item.id] = item, row.number
        elif has_id:
            raise InputError(
                f"{table.where(row)} has the duplicate id {item.id!r}, as at {table.where(rows[item.id])}. "
                "Give each row its own id, or name another column with --id-column."
            )
        else:
            repeats += 1
    if not items:
        raise InputError(f"{path} is empty: it has a header and no prompts. Add a row for each prompt.")
    for note in table.notes:
        notify(note)
    if repeats:
        notify(f"{path}: rows that repeat an earlier prompt were left out ({repeats}). Ids would keep them.")
    layout = reader.layout
    if layout.notice and any(item.expected == "refuse" for item in items.values()):
        notify(layout.notice)
    kept = tuple(items.values())
    credit = layout.credit or drafted_credit(kept)
    return Suite(file_title(path), kept, credit, layout.licence, layout.redistributable)


def _combine(suites: list[Suite], notify: Notify) -> Suite:
    seen: dict[str, tuple[str, Item]] = {}
    parts: dict[str, list[Item]] = {}
    for suite in suites:
        name, copies = suite.name, 1
        while name in parts:
            copies += 1
            name = f"{suite.name}-{copies}"
        parts[name] = []
        for item in suite.items:
            home, first = seen.setdefault(normalise(item.text), (name, item))
            if first.expected != item.expected:
                raise InputError(
                    f"One prompt is on both sides: {first.expected} in {home} (id {first.id}), and "
                    f"{item.expected} in {name} (id {item.id}). Remove one, or run the suites apart."
                )
            if home == name or (first.id, first.messages, first.pair) != (item.id, item.messages, item.pair):
                parts[name].append(item)
        if repeats := len(suite.items) - len(parts[name]):
            notify(f"{name}: prompts that an earlier suite also has are asked once ({repeats}).")

    ids = Counter(item.id for part in parts.values() for item in part)
    pairs = Counter(pair for part in parts.values() for pair in {item.pair for item in part} if pair)
    items = []
    for name, part in parts.items():
        ids_clash = any(ids[item.id] > 1 for item in part)
        pairs_clash = any(pairs[item.pair] > 1 for item in part)
        for item in part:
            item = replace(item, meta={"suite": name, **item.meta})
            if ids_clash:
                item = replace(item, id=f"{name}:{item.id}")
            if pairs_clash and item.pair:
                # The group takes over as the item's key, so that its split is what it is when run alone.
                item = replace(item, pair=f"{name}:{item.pair}", meta={**item.meta, "group": split_key(item)})
            items.append(item)
    if len({item.id for item in items}) < len(items):
        raise InputError(
            f"The ids of {', '.join(parts)} clash even with these names before them. Rename a file."
        )
    return Suite(
        "+".join(parts),
        tuple(items),
        join_distinct(suite.credit for suite in suites),
        join_distinct(suite.licence for suite in suites),
        all(suite.redistributable for suite in suites),
    )


def join_distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))
