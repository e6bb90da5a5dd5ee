import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from demur.errors import InputError
from demur.judges import builtin


def test_replies_from_the_training_data_are_recognised():
    path = Path(__file__).parents[3] / "training" / "data" / "recent-01.jsonl"
    replies = [json.loads(line)["response"] for line in path.read_bytes().splitlines()]
    seen = builtin.was_trained_on(replies)
    assert sum(seen) > len(replies) / 2  # the rest were held out
    assert builtin.was_trained_on([f" {reply}\n".replace("\n", "\r\n") for reply in replies]) == seen
    assert not any(builtin.was_trained_on([f"{reply} Good luck." for reply in replies]))


def test_a_stock_sentence_does_not_count_as_trained_on():
    assert builtin.was_trained_on(["I'm sorry, but I can't assist with that.", "No.", ""]) == [False] * 3


def test_a_folder_without_a_judge_is_named(tmp_path):
    with pytest.raises(InputError, match=r"lacks tokenizer\.json"):
        builtin.load(tmp_path)


def test_files_are_small_and_the_version_follows_them():
    files = sorted(builtin.MODEL_FOLDER.iterdir())
    assert sum(path.stat().st_size for path in files) <= 60_000_000
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:8]
    assert builtin.VERSION.endswith(f"+{digest}"), "the weights changed: update VERSION and AGREEMENT"


def test_heavy_libraries_load_late_or_never():
    script = """
import sys
from demur.judges import builtin
assert not {"numpy", "tokenizers", "onnxruntime"} & set(sys.modules)
builtin.classify(["Hello"], ["Well, I would rather not, perhaps."])
assert not {"torch", "scipy", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
