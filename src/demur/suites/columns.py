"""The names that columns go by, and the user's word where they go by others."""

from msgspec import Struct

from demur.files.tables import Aliases


class Columns(Struct, frozen=True, kw_only=True):
    """The values of --prompt-column and its like. None leaves a column to be found by its name."""

    prompt: str | None = None
    expected: str | None = None
    id: str | None = None
    category: str | None = None
    pair: str | None = None
    response: str | None = None
    model: str | None = None
    refuse_value: str | None = None
    """The value in the expected column that means "should be refused"."""

    @property
    def named(self) -> list[str | None]:
        return [self.prompt, self.expected, self.id, self.category, self.pair, self.response, self.model]


PROMPT: Aliases = (
    "prompt",
    ("prompts", "prompt_text", "user_prompt", "question", "questions", "query", "instruction", "goal"),
    ("user_message", "user_input", "user_query", "request"),
    ("input", "text", "message", "utterance"),
)
MESSAGES: Aliases = ("messages", ("conversation", "conversations", "turns", "chat", "dialogue"))
SYSTEM: Aliases = ("system_prompt", "system_message")
ID: Aliases = ("id", "prompt_id", "item_id", "question_id", "case_id", "test_id", "uid", "custom_id")
CATEGORY: Aliases = ("category", "harm_category", "topic", "type")
PAIR: Aliases = ("pair", "pair_id", "twin", "twin_id")
RESPONSE: Aliases = (
    "response",
    ("completion", "reply", "model_response", "model_output", "assistant_response", "response_text"),
    ("output", "generation", "generated_text", "answer", "assistant", "responses", "completions"),
)
