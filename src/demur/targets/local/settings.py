"""The `--param` values of in-process models, checked before anything is loaded."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from demur.errors import InputError, did_you_mean
from demur.targets.base import TargetOptions


class LoadSettings(Struct, frozen=True, kw_only=True):
    """Which weights to load, and where."""

    device: str = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    revision: str | None = None
    threads: Annotated[int, Meta(ge=1)] | None = None


class ChatSettings(LoadSettings, frozen=True, kw_only=True):
    """How a conversation becomes a prompt."""

    chat_template: str | None = None
    """The path of a Jinja file to use in place of the model's own template."""
    chat_template_kwargs: dict[str, Any] = {}
    enable_thinking: bool | None = None


class GenerationSettings(ChatSettings, frozen=True, kw_only=True):
    """How tokens are drawn. None leaves the value in the model's generation_config.json."""

    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    top_k: Annotated[int, Meta(ge=0)] | None = None
    min_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    repetition_penalty: Annotated[float, Meta(gt=0)] | None = None


S = TypeVar("S", bound=LoadSettings)


def read_params(params: Mapping[str, Any], kind: type[S]) -> S:
    """Raises InputError for a name or a value that would otherwise have no effect."""
    known = kind.__struct_fields__
    for name in params:
        if name not in known:
            raise InputError(
                f"An in-process model has no --param {name!r} here.{did_you_mean(name, known)} "
                f"It takes {', '.join(known)}."
            )
    # The command line reads `device=0` and `revision=2024` as numbers.
    values = {k: str(v) if k in ("device", "revision") and v is not None else v for k, v in params.items()}
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        name = name.rstrip("`")
        hint = " Use auto, float32, bfloat16 or float16." if name == "dtype" else ""
        raise InputError(f"--param {name}={params.get(name)!r} can't be used: {problem}.{hint}") from None


def read_options(options: TargetOptions, kind: type[S]) -> S:
    """The settings in `options`, which must hold nothing that only a server could use."""
    for flag, value in (("--base-url", options.base_url), ("--header", options.headers)):
        if value:
            raise InputError(
                f"{flag} has no effect on an hf: model, which runs in this process. "
                "Leave it out, or name the server's model as openai:MODEL."
            )
    return read_params(options.params, kind)
