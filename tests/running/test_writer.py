import pytest

from demur.api.parts import writer_from
from demur.errors import TargetError
from demur.running.loop import complete
from demur.running.progress import Progress
from demur.targets import TargetOptions


def write(path, script, prompts, seed=0):
    """What a writer gives whose answers to a prompt are `script[prompt]` in turn, and its calls."""

    def model(messages):
        answer = script[messages[-1]["content"]].pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer

    writer = writer_from(model, TargetOptions(), seed)

    async def job():
        async with writer.keeping(path / "texts.jsonl", Progress()):
            return await writer.write("Writing", prompts, lambda _, text: text if text != "bad" else None, 0)

    return complete(job()), writer.calls


@pytest.fixture(autouse=True)
def _the_script_is_no_part_of_the_writer(monkeypatch):
    monkeypatch.setattr("demur.targets.fingerprint.fingerprint", lambda functions: {"values": "same"})
    monkeypatch.setattr("demur.targets.fingerprint.allow_for_state", lambda functions, before: None)


def test_only_what_failed_is_asked_again_by_the_next_command(tmp_path):
    script = {"a": [OSError(), "one"], "b": ["bad", "two"], "c": ["bad"] * 3, "d": [OSError()] * 3}
    assert write(tmp_path, script, list("abcd")) == (["one", "two", None, None], 10)
    assert write(tmp_path, {"d": ["four"]}, list("abcd")) == (["one", "two", None, "four"], 1)
    assert write(tmp_path, {"a": ["other"]}, ["a"], seed=1) == (["other"], 1)


def test_a_writer_that_always_fails_is_an_error(tmp_path):
    with pytest.raises(TargetError, match="no luck"):
        write(tmp_path, {"a": [OSError("no luck")] * 3}, ["a"])
