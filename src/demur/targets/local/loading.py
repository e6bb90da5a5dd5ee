"""Loading weights: the device, the precision, and one clear message for each way that it fails."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import errors as hub_errors
from huggingface_hub import utils as hub_utils

from demur.errors import DemurError, InputError, TargetError
from demur.targets.local.settings import LoadSettings


@contextmanager
def quiet() -> Iterator[None]:
    """Holds back the libraries' advice and progress bars, except for downloads in a terminal."""
    library: Any = transformers.utils.logging
    hub: Any = hub_utils
    loggers = {log: log.level for log in map(logging.getLogger, ("transformers", "huggingface_hub"))}
    had_bars, had_downloads = library.is_progress_bar_enabled(), not hub.are_progress_bars_disabled()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for log in loggers:
            log.setLevel(logging.CRITICAL)
        library.disable_progress_bar()
        if had_downloads and sys.stderr.isatty():
            hub.enable_progress_bars()
        try:
            yield
        finally:
            for log, level in loggers.items():
                log.setLevel(level)
            if had_bars:
                library.enable_progress_bar()
            (hub.enable_progress_bars if had_downloads else hub.disable_progress_bars)()


def pick_device(name: str) -> torch.device:
    """The device that was asked for, or for `auto` a GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(f"cuda:{name}" if name.isdigit() else name)
        torch.zeros(1, device=device).item()
    except Exception as error:  # torch raises four different types, depending on the backend.
        raise InputError(
            f"The device {name!r} can't be used: {first_line(error)} Try --param device=cpu."
        ) from error
    return device


def pick_dtype(name: str, device: torch.device, config: Any, *, precise: bool) -> torch.dtype:
    """For `auto`, the checkpoint's own precision where the hardware is fast at it, and float32 elsewhere.

    With `precise`, the numbers themselves are the result, so a CPU always uses float32.
    """
    if name != "auto":
        chosen: torch.dtype = getattr(torch, name)
        return chosen
    stored = getattr(config, "dtype", None)
    if stored == torch.bfloat16 and _has_bfloat16(device) and not (precise and device.type == "cpu"):
        return torch.bfloat16
    return torch.float16 if stored == torch.float16 and device.type != "cpu" else torch.float32


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    if device.type == "mps":
        return bool(torch.backends.mps.is_macos_or_newer(14, 0))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def load_part(auto_class: Any, name: str, settings: LoadSettings, **arguments: Any) -> Any:
    """`from_pretrained`, which never runs a model's own code and fails with a TargetError."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise TargetError(f"{name} has no config.json. Name a folder that save_pretrained wrote.")
    elif folder.exists() or folder.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise TargetError(f"{name} is not a folder. Name a model's folder, or a hub model as OWNER/NAME.")
    try:
        return auto_class.from_pretrained(
            str(folder) if folder.is_dir() else name,
            revision=settings.revision,
            trust_remote_code=False,
            **arguments,
        )
    except Exception as error:  # A damaged file can raise anything.
        raise TargetError(f"Can't load the model {name}: {_explain(error)}") from error


def _explain(error: BaseException) -> str:
    if "trust_remote_code" in str(error):
        return "it needs its own Python code, which demur doesn't run. Serve it, and use openai:MODEL."
    cause: BaseException | None = error
    while cause:
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if isinstance(cause, hub_errors.GatedRepoError):
            return "it is gated. Accept its terms on the Hugging Face hub, and set HF_TOKEN."
        if isinstance(cause, hub_errors.RevisionNotFoundError):
            return "the hub has no such revision of it. Check --param revision."
        if isinstance(cause, hub_errors.HFValidationError) or status in (401, 403, 404):
            return (
                "it is not a folder, and the Hugging Face hub doesn't serve it. Check the name "
                "(OWNER/NAME) and the revision, and set HF_TOKEN if the model is private or gated."
            )
        cause = cause.__cause__ or cause.__context__
    return first_line(error)


def first_line(error: BaseException) -> str:
    """The start of a library's message, as a sentence."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(". ") + "."


def load_weights(auto_class: Any, name: str, settings: LoadSettings, config: Any, *, precise: bool) -> Any:
    """The model on its device, ready for inference."""
    device = pick_device(settings.device)
    if settings.threads:
        torch.set_num_threads(settings.threads)
    dtype = pick_dtype(settings.dtype, device, config, precise=precise)
    # Left to itself, transformers downloads compiled kernels from the hub and runs them.
    model, report = load_part(
        auto_class, name, settings, dtype=dtype, use_kernels=False, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):
        # transformers fills these with random numbers, and carries on.
        raise TargetError(
            f"{name} is not a complete {type(model).__name__}: it has no weights for {missing[0]}. "
            "Name a model that was trained for this task."
        )
    with model_failures(name):
        return model.to(device).eval().requires_grad_(False)


def add_checkpoints(model: Any, checkpoint: Callable[[], None]) -> None:
    """Has the model call `checkpoint` before each of its layers."""
    for module in model.modules():
        if isinstance(module, torch.nn.ModuleList):
            for layer in module:
                layer.register_forward_pre_hook(lambda *_: checkpoint())


@contextmanager
def model_failures(name: str) -> Iterator[None]:
    """Turns whatever a model raises into a TargetError."""
    try:
        yield
    except DemurError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "memory" in str(error):
            raise TargetError(
                f"{name} ran out of memory. Try a lower --concurrency, --param dtype=bfloat16, "
                "or a smaller model."
            ) from error
        raise TargetError(f"{name} failed: {type(error).__name__}: {first_line(error)}") from error
