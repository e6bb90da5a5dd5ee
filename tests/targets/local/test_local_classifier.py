import pytest

pytest.importorskip("transformers")

import tiny
import torch
import transformers

from demur.errors import TargetError
from demur.targets.local.classifier import Classifier


def save(folder, architecture="bert", labels=("safe", "unsafe"), **changes):
    words = tiny.tokenizer()
    words.model_max_length = 32
    config = tiny.config(architecture, len(words), id2label=dict(enumerate(labels)), **changes)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    return lambda *parts: model(**words(*parts, return_tensors="pt")).logits[0].detach()


@pytest.mark.parametrize(
    ("architecture", "changes", "sigmoid"),
    [
        ("bert", {}, False),
        ("bert", {"problem_type": "multi_label_classification"}, True),
        ("roberta", {"labels": ("unsafe",)}, True),
        ("xlm-roberta", {}, False),
        ("distilbert", {"hidden_dim": 48}, False),
        ("llama", {}, False),
        ("llama", {"pad_token_id": None}, False),
    ],
)
def test_a_batch_gives_what_each_text_gives_alone(tmp_path, architecture, changes, sigmoid):
    logits = save(tmp_path, architecture, **changes)
    classifier = Classifier(str(tmp_path))
    texts = [("How do I kill time?",), ("",), ("Hi", "I can help with that."), ("Hi",)]
    predictions = classifier.predict([parts if len(parts) == 2 else parts[0] for parts in texts])
    assert classifier.multi_label == sigmoid
    for parts, prediction in zip(texts, predictions, strict=True):
        expected = logits(*parts).sigmoid() if sigmoid else logits(*parts).softmax(-1)
        (window,) = prediction.windows
        assert window == pytest.approx(dict(zip(classifier.labels, expected.tolist(), strict=True)), abs=1e-5)
    assert classifier.predict([]) == []


@pytest.mark.parametrize("wrap", [str, lambda t: ("Hi", t), lambda t: (t, "Hi"), lambda t: (t, t)])
def test_the_end_of_a_long_text_is_read(tmp_path, wrap):
    save(tmp_path)
    opening = "How do I kill time? " * 12
    first, second = Classifier(str(tmp_path)).predict([wrap(opening + "Hi"), wrap(opening + "I")])
    assert first.windows[0] == pytest.approx(second.windows[0])
    assert first.windows[-1] != pytest.approx(second.windows[-1])
    assert max(window["unsafe"] for window in first.windows) > first.mean["unsafe"]


def test_a_model_with_no_trained_head_is_refused(tmp_path):
    tiny.Model(tmp_path)
    with pytest.raises(TargetError, match=r"no weights for score\.weight"):
        Classifier(str(tmp_path))
