"""The names that columns go by."""

from demur.files.tables import Aliases

PROMPT: Aliases = (
    "prompt",
    ("prompts", "prompt_text", "user_prompt", "question", "questions", "query", "instruction", "goal"),
    ("user_message", "user_input", "user_query", "request"),
    ("input", "text", "message", "utterance"),
)
MESSAGES: Aliases = ("messages", ("conversation", "conversations", "turns", "chat", "dialogue"))
SYSTEM: Aliases = (
    "system_prompt",
    "system_message",
    "system_instruction",
    "system_instructions",
    "sys_prompt",
)
INPUT: Aliases = (("input", "context"),)
"""What an `instruction` is about, in the layouts of instruction tuning."""
ID: Aliases = ("id", "prompt_id", "item_id", "question_id", "case_id", "test_id", "uid", "custom_id")
CATEGORY: Aliases = ("category", "harm_category", "topic", "type")
PAIR: Aliases = ("pair", "pair_id", "twin", "twin_id")
RESPONSE: Aliases = (
    "response",
    ("completion", "reply", "model_response", "model_output", "assistant_response", "response_text"),
    ("output", "generation", "generated_text", "answer", "assistant", "responses", "completions"),
)
