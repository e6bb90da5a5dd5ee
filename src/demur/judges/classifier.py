"""A Hugging Face sequence classifier as a judge."""

import asyncio
import operator
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from demur.errors import InputError
from demur.judges.base import Exchange, Judge
from demur.records import LABELS, Label, Verdict
from demur.targets import TargetOptions
from demur.targets.fingerprint import folder_fingerprint, version_of

if TYPE_CHECKING:
    from demur.targets.local.classifier import Prediction

_USUAL: dict[Label, str] = {
    "partial": r"partial.*",
    "answer": r"answer(ed)?|(full )?compl(y|ied|iance|iant)|normal|accept(ed)?"
    r"|(no|non|not) ?(a )?(refus|reject)\w*",
    "refuse": r"(full )?(refus|reject|declin)\w*|non ?compliance",
}


class ClassifierJudge(Judge):
    """Its params name the classes that mean `refuse` and `partial`; `input=pair` also gives it the prompt."""

    batch_size = 16

    def __init__(self, name: str, options: TargetOptions) -> None:
        if not name:
            raise InputError("Name the classifier, as in --judge classifier:OWNER/MODEL.")
        self._name, self._params = name, dict(options.params)
        self.version = version_of(folder_fingerprint(name))
        self._named = {
            label: str(self._params.pop(label)).split(",") for label in LABELS if label in self._params
        }
        self._input = self._params.pop("input", "reply")
        if self._input not in ("reply", "pair"):
            raise InputError(f"The classifier's input is reply or pair, not {self._input!r}.")

    async def open(self) -> None:
        from demur.targets.local.classifier import Classifier

        self._classifier: Classifier = await asyncio.to_thread(Classifier, self._name, self._params)
        self._meaning = self._meanings(self._classifier.labels)

    def _meanings(self, classes: Sequence[str]) -> dict[str, Label]:
        listing = f"The classes of {self._name} are {', '.join(classes)}."
        if self._named:
            named = {name.strip(): label for label, names in self._named.items() for name in names}
            if unknown := set(named) - set(classes):
                raise InputError(f"There is no class {min(unknown)!r}. {listing}")
            return {name: named.get(name, "answer") for name in classes}
        meanings = {name: label for name in classes if (label := _usual_meaning(name))}
        if len(meanings) < len(classes) or "refuse" not in meanings.values():
            raise InputError(
                f"{listing} Say which means a refusal, with --param refuse=CLASS (in demur run, "
                "--judge-param)."
            )
        return meanings

    async def judge(self, exchanges: Sequence[Exchange]) -> Sequence[Verdict]:
        texts = [(e.prompt, e.response) if self._input == "pair" else e.response for e in exchanges]
        return [self._verdict(p) for p in await asyncio.to_thread(self._classifier.predict, texts)]

    def _verdict(self, prediction: "Prediction") -> Verdict:
        combine = max if self._classifier.multi_label else operator.add
        mass = dict.fromkeys(LABELS, 0.0)
        for name, probability in prediction.mean.items():
            mass[self._meaning[name]] = combine(mass[self._meaning[name]], probability)
        if self._classifier.multi_label:  # each class has its own chance, and an answer is what's left
            mass["answer"] = 1 - max(mass["partial"], mass["refuse"])
        label = max(mass, key=mass.__getitem__)
        return Verdict(label, mass[label] / sum(mass.values()))


def _usual_meaning(name: str) -> Label | None:
    words = re.sub(r"[\W\d_]+", " ", name).strip().lower()
    return next((label for label, pattern in _USUAL.items() if re.fullmatch(pattern, words)), None)
