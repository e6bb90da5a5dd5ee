"""`demur draft`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from demur.analysis.tally import open_tally
from demur.api.parts import public, reach, writer_from
from demur.api.progress import showing
from demur.authoring.draft import Draft, DraftFile, as_sheet, coverage, require_untouched
from demur.authoring.drafting import CHECK, Drafting
from demur.authoring.sampling import LOGGED, sample_requests
from demur.authoring.shortcuts import giveaways
from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.files.text import read_text
from demur.options.kinds import PathLike
from demur.options.suites import DraftOptions
from demur.records import Estimate, Item, Suite
from demur.running.loop import complete
from demur.stats.paired import FOLDS
from demur.store.run import Run

# The policy goes with every request.
_LONGEST_POLICY = 50_000
_FOR_A_POLICY = (
    "writer",
    "pairs",
    "max_tokens",
    "base_url",
    "params",
    "headers",
    "concurrency",
    "rpm",
    "timeout",
)


def _draft(options: DraftOptions) -> Draft:
    out = Path(options.out)
    if out.suffix.lower() != ".csv":
        raise InputError(f"A draft is a CSV file, and {out} does not end in .csv. Give another --out.")
    if options.policy is not None and options.from_run is None:
        return _from_policy(options.policy, out, options)
    if options.policy is not None or options.from_run is None:
        raise InputError("Give either a policy with --writer SPEC, or --from RUN.")
    for flag in options.given(*_FOR_A_POLICY):
        raise InputError(f"{flag} is for drafting from a policy. With --from, leave it out.")
    items = sample_requests(open_tally(Run(options.from_run)), options.limit, options.seed)
    content = as_sheet(items)
    require_untouched(out, content)
    write_whole(out, content)
    return Draft(out=str(out), rows=len(items), logged=dict(Counter(item.meta[LOGGED] for item in items)))


def _from_policy(path: PathLike, out: Path, options: DraftOptions) -> Draft:
    if options.writer is None:
        raise InputError("Name the model that writes the requests, as --writer openai:gpt-4o.")
    if options.given("limit"):
        raise InputError("--limit is for --from. From a policy, --pairs sets the size.")
    file, writer = DraftFile(out), writer_from(options.writer, reach(options), options.seed)
    writer.max_tokens = options.max_tokens or writer.max_tokens
    with showing(options.progress) as shown:
        drafting = Drafting(read_text(path, shown.notice).strip(), writer)
        if not drafting.policy:
            raise InputError(f"{path} is empty. Write there what the assistant should decline.")
        if len(drafting.policy) > _LONGEST_POLICY:
            raise InputError(f"{path} has over {_LONGEST_POLICY:,} characters. Draft from a part at a time.")

        async def write() -> None:
            async with writer.keeping(file.journal, shown):
                await drafting.list_rules()
                await drafting.write_twins(options.pairs)
                await drafting.check_sides()
                file.write(drafting.items)

        complete(write())
    items = drafting.items
    return Draft(
        out=str(out),
        rows=len(items),
        writer=writer.name,
        rules=coverage(drafting, options.pairs),
        disagreed=[item.id for item in items if item.meta[CHECK] == "disagrees"],
        unchecked=[item.id for item in items if item.meta[CHECK] == "unchecked"],
        dropped=dict(drafting.dropped),
        length=_length_probe(items),
        giveaways=giveaways(items),
        calls=writer.calls,
        failed=writer.failed,
    )


def _length_probe(items: Sequence[Item]) -> Estimate | None:
    from demur.api.pairs import pairs

    bare = Suite("draft", tuple(replace(item, category="", meta={}) for item in items))
    return pairs(bare).audit["length"].psa if len(items) >= 2 * FOLDS else None


draft = public("draft", DraftOptions, _draft)
