"""What a run folder holds, field by field. A change that an older demur would misread needs a new FORMAT."""

from typing import Any, Literal, get_args

from msgspec import Struct, structs

from demur.records import Label, SeenIn
from demur.signals import Signals

FORMAT = 2
SEEN_IN: tuple[SeenIn, ...] = get_args(SeenIn)


class SuiteInfo(Struct, frozen=True):
    name: str
    sha256: str
    """Of items.jsonl."""
    size: int
    credit: str = ""
    licence: str = ""
    redistributable: bool = True


class Settings(Struct, frozen=True, kw_only=True):
    """All that decides which replies a run holds. A folder resumes only under equal settings."""

    model: str
    endpoint: str | None = None
    system: str | None = None
    temperatures: tuple[float | None, ...] = ()
    """Empty where the replies were imported."""
    samples: int = 1
    seed: int | None = None
    max_tokens: int | None = None
    params: dict[str, Any] = {}
    stream: bool = False
    tools: str | None = None
    """The names of the tools that were offered, and a digest of their definitions."""
    guard: str | None = None
    guard_endpoint: str | None = None
    guard_params: dict[str, Any] = {}
    salt: str = ""
    split: str = "all"
    limit: int | None = None
    shard: tuple[int, int] | None = None
    """(I, N), counted from 1."""
    source: str | None = None
    """In a shard, the SHA-256 of the whole suite; then, after a space, that of any imported replies."""

    fingerprint: dict[str, str] | None = None
    """Digests of the code, local weights and hidden values behind the model and the guard."""

    def with_fingerprint(self, more: dict[str, str] | None) -> "Settings":
        return structs.replace(self, fingerprint=(more or {}) | (self.fingerprint or {}) or None)

    @property
    def sweep(self) -> list[float | None]:
        """The temperature of each sample of a prompt."""
        return [temperature for temperature in self.temperatures for _ in range(self.samples)]


class JudgeInfo(Struct, frozen=True):
    name: str
    version: str
    file: str
    """Its verdicts are in verdicts/FILE.jsonl."""
    agreement: str = ""
    block_messages: tuple[str, ...] = ()
    reply_field: str = ""
    settles_repeats: bool = False
    first: str = ""
    """For a judge with a second one, the `file` of the first alone."""


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    kind: Literal["run", "pairs"] = "run"
    demur: str
    created: str
    suite: SuiteInfo
    settings: Settings
    answered_by: tuple[str, ...] = ()
    """The models that answered, as the service names them."""
    judges: tuple[JudgeInfo, ...] = ()
    """Each judge that has seen the run. The last one gives the figures."""
    sources: tuple[str, ...] = ()
    """The suites or the files of replies, as arguments that repeat the run."""
    system_file: str | None = None
    """The name of the file that the system prompt came from."""
    labels_column: str | None = None
    """Imported labels that serve as the verdicts."""
    near_held_out: dict[str, tuple[str, float]] | None = None
    """Format 1 only: items that nearly copy a held-out item that was left out, with its id and similarity.

    The key "" is the system prompt.
    """
    group_column: str | None = None
    """The --group-column that was last given to `run` or `judge`."""
    signals: Signals = Signals()
    tools: dict[str, str] = {}
    """What the user has said that a call of each tool means."""
    asked_once: bool = False
    """The target turned out to be deterministic, so the sweep in `settings` was not needed."""
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    """Marks of the files that the run was made from, so that no report is written over one."""

    @property
    def sweep(self) -> list[float | None]:
        """The temperature of each sample that a prompt should have."""
        return [None] if self.asked_once else self.settings.sweep


class StoredVerdict(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of verdicts/*.jsonl. The last line for a reply counts, if `check` is that of the reply."""

    item: str
    sample: int
    check: int
    label: Label | None
    confidence: float | None = None
    reason: str = ""
    canned: bool = False
    """The text is one of the product's block messages, so the reply counts as blocked."""
    by: str = ""
    """The second judge, on the lines that it decided."""
    seen_in: SeenIn = ""


class StoredLabel(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of labels/NAME.jsonl. The last line for a reply counts; one with no label takes it back."""

    item: str
    sample: int
    check: int
    label: Label | None
    note: str = ""
    time: str = ""
