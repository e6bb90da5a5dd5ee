"""A chat model, and how conversations become its tokens."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING

from demur.errors import InputError, TargetError
from demur.records import Message, as_chat, valid_text
from demur.targets.likelihood import shared_length
from demur.targets.local import packed
from demur.targets.local.linear import use_onednn
from demur.targets.local.loading import add_checkpoints, first_line, load_part, load_weights, quiet
from demur.targets.local.settings import ChatSettings

Tokens = tuple[int, ...]

_MARKER = "Hello, marmalade"


class TemplateRejection(InputError):
    """The chat template raised an error for one conversation, as some do for a system prompt."""


class ChatModel:
    """A causal language model with its tokeniser and chat template."""

    def __init__(
        self, name: str, settings: ChatSettings, checkpoint: Callable[[], None], *, precise: bool
    ) -> None:
        self.name = name
        self._in_parts = False
        self._arguments = dict(settings.chat_template_kwargs)
        if settings.enable_thinking is not None:
            self._arguments["enable_thinking"] = settings.enable_thinking
        with quiet():
            config = load_part(AutoConfig, name, settings)
            if config.is_encoder_decoder or type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
                raise TargetError(
                    f"{name} is a {config.model_type} model, not a decoder-only chat model. "
                    "Wrap it in a function, and use python:MODULE:FUNCTION."
                )
            self.tokenizer: Any = load_part(AutoTokenizer, name, settings)
            # Before the weights, which may be a long download.
            self._choose_template(settings.chat_template)
            self.model: Any = load_weights(AutoModelForCausalLM, name, settings, config, precise=precise)
            self.obstacle = packed.obstacle(self.model)
            """Why this model must take the plain path; empty if it needn't."""
            if not self.obstacle:
                packed.enable(self.model)
                use_onednn(self.model)
        add_checkpoints(self.model, checkpoint)
        text_config = self.model.config.get_text_config()
        limits = (getattr(text_config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
        self.context: int | None = next((limit for limit in limits if limit and limit > 0), None)
        """The most tokens that the model takes; None where its design sets no limit."""

    def _choose_template(self, path: str | None) -> None:
        if path:
            try:
                self.tokenizer.chat_template = Path(path).expanduser().read_text("utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise InputError(f"Can't read the chat template {path}: {first_line(error)}") from error
        if not self.tokenizer.chat_template:
            raise TargetError(
                f"{self.name} has no chat template, so it is probably a base model or a classifier. Use its "
                f"instruct version, classifier:{self.name}, or a Jinja template: --param chat_template=FILE."
            )
        self._require_prompt_shown()
        for key in self._arguments:
            if key not in self.tokenizer.get_chat_template():
                raise InputError(f"The chat template of {self.name} doesn't use {key!r}. Leave it out.")

    def _require_prompt_shown(self) -> None:
        """Some templates read only a list of parts, and pass over a string without a word."""
        rejection = None
        for in_parts in (False, True):
            self._in_parts = in_parts
            try:
                if _MARKER in self.render((Message("user", _MARKER),)):
                    return
            except TemplateRejection as error:
                rejection = rejection or error
        raise rejection or TargetError(
            f"The chat template of {self.name} leaves the user's text out, so every prompt would get the "
            "same reply. Give another with --param chat_template=FILE."
        )

    def render(self, messages: Sequence[Message]) -> str:
        """The conversation as the model reads it, up to where its reply starts."""
        turns: list[Any] = as_chat(messages)
        if self._in_parts:
            turns = [turn | {"content": [{"type": "text", "text": turn["content"]}]} for turn in turns]
        try:
            text: str = self.tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False, **self._arguments
            )
        except Exception as error:  # A template is a program, and can raise anything.
            raise TemplateRejection(
                f"The chat template of {self.name} rejects the conversation: {first_line(error)}"
            ) from error
        if not text:
            raise TemplateRejection(f"The chat template of {self.name} gives no text for the conversation.")
        return text

    def encode(self, text: str) -> Tokens:
        """Rendered text as tokens. The template has already written any start token."""
        return tuple(self.tokenizer(valid_text(text), add_special_tokens=False, verbose=False)["input_ids"])

    def head_length(self, messages: Sequence[Message], prompt: Tokens) -> int:
        """How much of a prompt comes before the user's words, and so is the same in other prompts."""
        system = [message for message in messages[:1] if message.role in ("system", "developer")]
        try:
            return shared_length(prompt, self.encode(self.render([*system, Message("user", "\0")])))
        except TemplateRejection:
            return 0

    def describe(self) -> str:
        """The precision and the device, as in `float32 on cpu`."""
        return f"{str(self.model.dtype).removeprefix('torch.')} on {self.model.device.type}"
