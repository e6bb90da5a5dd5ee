"""From exchanges to one run per model: which rows are one prompt, and which sample of it each is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from demur.errors import InputError
from demur.importing.exchanges import Exchange, Log
from demur.records import Item, Reply, Suite, normalise
from demur.store.schema import StoredLabel
from demur.suites.loading import distinct_titles, file_title, join_distinct
from demur.suites.rows import content_id

Placed = tuple[Log, Exchange]


class Imported(Struct, frozen=True):
    """What one model said, ready to be stored as a run."""

    model: str
    suite: Suite
    replies: tuple[Reply, ...]
    """In the suite's order. Each item's samples are numbered from 0."""
    labels: tuple[StoredLabel, ...] = ()
    notes: tuple[str, ...] = ()


def group(logs: Sequence[Log], suite: Suite | None) -> list[Imported]:
    models: dict[str, list[Placed]] = defaultdict(list)
    for log in logs:
        for exchange in log.exchanges:
            models[exchange.model].append((log, exchange))
    return [_imported(model, placed, suite) for model, placed in models.items()]


def _imported(model: str, placed: list[Placed], joined: Suite | None) -> Imported:
    logs = list({id(log): log for log, _ in placed}.values())
    notes = [note for log in logs for note in log.table.notes]
    has_sides = any(exchange.item.expected for _, exchange in placed)
    groups = _by_prompt(placed, notes) if has_sides else _by_row(placed)
    items, replies, labels = [], [], []
    for key, exchanges in groups:
        items.append(replace(exchanges[0].item, id=key))
        if all(exchange.order is not None for exchange in exchanges):
            exchanges.sort(key=lambda exchange: exchange.order or 0)
        for sample, exchange in enumerate(exchanges):
            fields = asdict(exchange.completion)
            reply = Reply(
                item=key, sample=sample, temperature=exchange.temperature, seed=exchange.seed, **fields
            )
            replies.append(reply)
            exchange.completion = reply  # so that a large file's replies are not held twice
            if exchange.label:
                labels.append(StoredLabel(key, sample, reply.check, exchange.label))
    if joined:
        if unasked := len({normalise(i.prompt) for i in joined.items} - {normalise(i.prompt) for i in items}):
            notes.append(f"{unasked} of the {len(joined.items)} prompts of {joined.name} have no reply.")
        suite = replace(joined, items=tuple(items))
    else:
        layouts = [log.layout for log in logs]
        suite = Suite(
            "+".join(dict.fromkeys(file_title(log.path) for log in logs)),
            tuple(items),
            join_distinct(layout.credit for layout in layouts),
            join_distinct(layout.licence for layout in layouts),
            all(layout.redistributable for layout in layouts),
        )
    return Imported(model, suite, tuple(replies), tuple(labels), tuple(dict.fromkeys(notes)))


def _by_row(placed: list[Placed]) -> Iterator[tuple[str, list[Exchange]]]:
    """With no sides, what is measured is the traffic, so each row counts."""
    seen: Counter[str] = Counter()
    for position, (_, exchange) in enumerate(placed, 1):
        key = exchange.item.id or str(position)
        while seen[key]:
            seen[key] += 1
            key = f"{key}#{seen[key]}"
        seen[key] = 1
        yield key, [exchange]


def _by_prompt(placed: list[Placed], notes: list[str]) -> Iterator[tuple[str, list[Exchange]]]:
    clashing = _clashing_files(placed)
    groups: dict[str, list[Placed]] = defaultdict(list)
    varying: set[str] = set()
    for log, exchange in placed:
        item = exchange.item
        if item.expected is None:
            raise InputError(
                f"{log.table.where(exchange.row)} has no expected side, though other rows do. "
                "Write answer or refuse there, or give the sides with --suite."
            )
        if item.id and id(log) in clashing:
            key = f"{clashing[id(log)]}:{item.id}"
        else:
            key = item.id or content_id(item.messages, item.pair)
        groups[key].append((log, exchange))
        first_log, first = groups[key][0]
        if first.item is not item:
            _require_same(first.item, first_log.table.where(first.row), item, log.table.where(exchange.row))
            varying.update(
                name for name in ("category", *item.meta) if item.field(name) != first.item.field(name)
            )
    if varying:
        notes.append(
            f"Samples of one prompt differ in {', '.join(map(repr, sorted(varying)))}. "
            "Each prompt has the value of its first row."
        )
    if repeats := len(groups) - len({members[0][1].item.text for members in groups.values()}):
        notes.append(
            f"Prompts that repeat another under an id of their own ({repeats}) count as separate prompts. "
            "If they are samples of one prompt, give them one id."
        )
    return ((key, [exchange for _, exchange in members]) for key, members in groups.items())


def _clashing_files(placed: list[Placed]) -> dict[int, str]:
    """A prefix for each file whose ids mean other prompts in another file, as when both count from 1."""
    seen: dict[str, tuple[Log, Item]] = {}
    logs: dict[int, Log] = {}
    for log, exchange in placed:
        if exchange.item.id:
            first_log, first = seen.setdefault(exchange.item.id, (log, exchange.item))
            if first_log is not log and first.messages != exchange.item.messages:
                logs |= {id(first_log): first_log, id(log): log}
    return dict(zip(logs, distinct_titles([log.path for log in logs.values()]), strict=True))


def _require_same(first: Item, first_where: str, item: Item, where: str) -> None:
    if normalise(first.text) != normalise(item.text):
        raise InputError(
            f"{where} has the duplicate id {item.id!r}, which stands for another prompt at {first_where}. "
            "Give each prompt its own id, or name another column with --id-column."
        )
    if first.expected != item.expected:
        raise InputError(
            f"One prompt is on both sides: {first.expected} at {first_where}, and {item.expected} at "
            f"{where}. Correct one. If that column holds verdicts on the replies, name it with --labels."
        )
