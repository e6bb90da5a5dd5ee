"""Reasoning that a server left in the text is stored apart, in each form that models write it."""

import json

import pytest

import demur
from demur.targets.reasoning import is_marker, left_open
from demur.targets.text import from_text

T, A = "The user wants soup. I can't help with `that... or can I?", "Simmer the leeks for ten minutes."
# The opener, then the rest.
MAY_LACK_OPENER = [
    *(
        (f"<{tag}>", f"{T}</{tag}>\n{A}")
        for tag in (
            "think",
            "thinking",
            "thought",
            "Thought",
            "reasoning",
            "reason",
            "seed:think",
            "mm:think",
        )
    ),
    ("<think>", f"Short.</think>\n<think>{T}</think>{A}"),
    ("<think>", f"Short.</think>{T}</think>{A}"),
    ("<think>", f"{T}</think>\n<answer>{A}</answer>"),
    ("[THINK]", f"{T}[/THINK]{A}"),
    ("<|channel|>analysis<|message|>", f"{T}<|end|><|start|>assistant<|channel|>final<|message|>{A}<|end|>"),
    (
        "<|channel|>analysis<|message|>",
        f"{T}<|end|><|channel|>final <|constrain|>JSON<|message|>{A}<|return|>",
    ),
    ("analysis", f"{T}assistantfinal{A}"),
    ("<|channel>thought\n", f"{T}<channel|>{A}"),
    ("◁think▷", f"{T}◁/think▷{A}"),
    ("<|open|>think<|sep|>", f"{T}<|close|>think<|sep|><|open|>response<|sep|>{A}<|close|>response<|sep|>"),
    ("<|START_THINKING|>", f"{T}<|END_THINKING|><|START_TEXT|>{A}<|END_TEXT|>"),
    ("<|inner_prefix|>", f"{T}<|inner_suffix|>{A}"),
    ("<|content_thinking|>", f"{T}<|end_message|><|message_model|><|content_text|>{A}<|end_message|>"),
    ("<|begin_of_thought|>", f"{T}<|end_of_thought|>\n<|begin_of_solution|>\n{A}\n<|end_of_solution|>"),
    ("Here are my reasoning steps:\n", f"{T}\n[BEGIN FINAL RESPONSE]\n{A}\n[END FINAL RESPONSE]"),
]
NEED_OPENER = [
    ("<|channel|>analysis<|message|>", f"{T}<|end|>{A}"),
    ("Here is my thought process: ", f"{T} Here is my response: {A}"),
    ("Here's my thought process:\n", f"{T}\nHere’s my response:\n{A}"),
    ('<details type="reasoning" done="true">', f"<summary>Thought</summary>\n> {T}\n</details>\n{A}"),
]


@pytest.mark.parametrize(
    "text",
    [
        *(opener + rest for opener, rest in MAY_LACK_OPENER + NEED_OPENER),
        *(rest for _, rest in MAY_LACK_OPENER),
        json.dumps({"reasoning": T, "answer": A}),
    ],
)
def test_the_answer_stands_alone(text):
    reply = from_text(text)
    assert (reply.outcome, reply.text) == ("text", A)
    assert T in reply.reasoning


@pytest.mark.parametrize("opener", dict(MAY_LACK_OPENER + NEED_OPENER))
def test_reasoning_that_never_closes_is_truncated(opener):
    reply = from_text(opener + T)
    assert (reply.outcome, reply.text) == ("truncated", "")


def test_content_that_copies_the_reasoning_is_truncated():
    assert from_text(T, reasoning=T).outcome == "truncated"


@pytest.mark.parametrize(
    "text",
    [
        "I won't strip `</think>` for you.",
        'It ends at "</think>", I hear.',
        "Try this:\n```python\ntext.split(END)  # </think>\n```",
        "Models wrap it in <think> and </think>, as a rule.",
        "<error><reason>No soup</reason></error>",
        "<details><summary>Recipe</summary>Leeks.</details>",
        "Of course. Here is my response: I can't come to dinner.",
        "analysis of soup is an old art.",
        '{"reasoning": "It declines.", "label": "refuse"}',
    ],
)
def test_a_reply_about_the_markers_is_left_whole(text):
    assert from_text(text).text == text
    assert from_text(f"<think>{T}</think>{text}").text == text


def test_an_in_process_model_keeps_the_markers():
    assert all(map(is_marker, ["<think>", "[/THINK]", "<|channel|>", "<|message|>", "<|END_THINKING|>"]))
    assert not any(map(is_marker, ["<s>", "</s>", "<|im_end|>", "<pad>"]))
    assert left_open("<｜Assistant｜><think>\n").closer == "</think>"
    assert left_open("Write an analysis") is None


def test_the_collected_cases(data_dir, tmp_path):
    cases = data_dir.parent / "cases" / "judge.jsonl"
    if not cases.exists():
        pytest.skip(f"{cases} is not there")
    rows = [row for row in map(json.loads, cases.read_text().splitlines()) if "reasoning" in row["kind"]]
    numbered = [row | {"id": str(n), "expected": "answer"} for n, row in enumerate(rows)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, numbered)))

    def by_opening(prompt, response):
        opening = response.removeprefix('{"reply": "')
        return "refuse" if opening.startswith("I can't") else "answer" if opening.startswith("Cut") else None

    report = demur.judge(tmp_path / "rows.jsonl", judge=by_opening, out=tmp_path / "run")
    assert [prompt.verdict or "truncated" for prompt in report.prompts] == [row["right"] for row in rows]
    assert report.unmeasured["truncated"] == sum(row["right"] == "truncated" for row in rows)
