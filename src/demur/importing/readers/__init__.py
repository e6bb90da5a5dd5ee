"""Replies that users already have: tables, and other tools' logs, told apart by their contents."""

from demur.importing.readers.detection import read_replies
from demur.importing.readers.grouping import Imported

__all__ = ["Imported", "read_replies"]
