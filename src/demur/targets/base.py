"""The target protocol: anything that can be asked."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from demur.records import Completion, Request
from demur.signals import Signals


class TargetOptions(Struct, frozen=True, kw_only=True):
    """What the user set for a target, besides its name. None leaves the target's own default."""

    base_url: str | None = None
    params: Mapping[str, Any] = {}
    headers: Mapping[str, str] = {}
    concurrency: int | None = None
    rpm: float | None = None
    timeout: float | None = None
    stream: bool = False
    tools: Sequence[dict[str, Any]] = ()
    """Definitions in OpenAI's form: `{"type": "function", "function": {"name": ...}}`."""
    signals: Signals = Signals()
    """For not retrying, or stopping at, what the user has named a block. The run applies them in any case."""


class Target(Protocol):
    """A model, a guard or an application. Subclass it to inherit the defaults.

    Making one is cheap, and needs no key, network or weights: `--dry-run` makes one and never opens it.
    """

    concurrency: int = 8
    """How many calls of `ask` to keep in flight. A prompt's samples are asked one after another."""
    max_tokens: int = 1024
    """The default limit on a reply."""
    deterministic: bool | None = False
    """A deterministic target is asked once per prompt. None: it can tell only after each prompt's first."""
    endpoint: str | None = None
    """Where requests go, with no secret in it. The run records it."""
    marks: Mapping[str, str] = {}
    """A digest of each thing that may decide the replies and can't be stored, such as a header, by name."""
    takes: tuple[str, ...] = ()
    """Which of the options `stream` and `tools` it obeys. The others are refused."""

    async def open(self) -> None:
        """Load weights or find keys. Raises TargetError if the target can't be used."""
        return

    async def ask(self, request: Request) -> Completion:
        """One sample. A failure of this request alone is the outcome `error`; TargetError stops the run."""
        ...

    async def close(self) -> None:
        """Free what `open` took. Also called after a failed `open`, and after asks were cancelled."""
        return

    def notes(self) -> list[str]:
        """Sentences for the report on anything that was not done as asked, such as a dropped parameter."""
        return []
