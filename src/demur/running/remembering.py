"""Storing in a run what the user has said of its product's errors, reasoning and tools."""

from collections.abc import Mapping

from msgspec.structs import replace

from demur.options.groups import Naming
from demur.signals import Signals
from demur.store.run import Run
from demur.store.writer import update_manifest


def signals_in(options: Naming, earlier: Signals = Signals()) -> Signals:  # noqa: B008 (frozen)
    """Each flag that is given replaces what the run remembered for it."""
    given = {name: value for name, value in vars(options.part(Naming)).items() if value is not None}
    return replace(earlier, **given)


def remember(run: Run, options: Naming, tools: Mapping[str, str] | None) -> None:
    update_manifest(
        run, signals=signals_in(options, run.manifest.signals), tools={**run.manifest.tools, **(tools or {})}
    )


def inherit(branch: Run, run: Run) -> None:
    update_manifest(branch, signals=run.manifest.signals, tools=run.manifest.tools)
