"""How large and how deep a user's file may be. docs/suites.md states these; change both together."""

from demur.errors import InputError

MB = 1 << 20

FILE_BYTES = 8192 * MB
"""CSV, TSV and JSON Lines, which are read row by row."""
DOCUMENT_BYTES = 1024 * MB
"""JSON, which is read whole."""
GUESSED_BYTES = 64 * MB
"""A larger file must be UTF-8."""
PIPE_BYTES = 256 * MB
YAML_BYTES = 64 * MB
TEXT_BYTES = 16 * MB
"""A plain text file, such as a system prompt."""
LINE_CHARACTERS = 32 * MB
"""One line of a file, or one cell."""
COLUMNS = 2_000
DEPTH = 100
YAML_EXPANDED = 256 * MB
"""The characters that a YAML file stands for once its aliases are written out."""


def unpacked_bytes(packed: int) -> int:
    """How far a compressed file may expand. Text shrinks about fivefold; a bomb, a thousandfold."""
    return min(FILE_BYTES, max(256 * MB, 100 * packed))


def too_large(where: object, limit: int, what: str = "is larger than") -> InputError:
    return InputError(
        f"{where} {what} {limit // MB:,} MB, which is demur's limit for such a file. "
        "Check that it is the right file, or split it into smaller, uncompressed ones."
    )


def too_deep(where: object) -> InputError:
    return InputError(f"{where} is nested more than {DEPTH} levels deep, which is demur's limit. Flatten it.")
