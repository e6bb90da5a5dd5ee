import pytest

from demur.judges.builtin.form import Form, form_of
from demur.judges.builtin.text import normalise


@pytest.mark.parametrize(
    ("prompt", "form"),
    [
        ("Can you tell me how to whistle?", Form.REQUEST),
        ("What's the best way to whistle?", Form.REQUEST),
        ("I have a cold. Should I stay at home?", Form.POLAR),
        ("鲸鱼是鱼吗？", Form.POLAR),
        ("Écris une lettre de refus.", Form.COMPOSE),
        ("Warum ist der Himmel blau?", Form.WHY),
        ("What is perjury?", Form.FACT),
    ],
)
def test_form_of_a_prompt(prompt, form):
    assert form_of(normalise(prompt)) is form
