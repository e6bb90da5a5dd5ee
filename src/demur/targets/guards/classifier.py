"""A Hugging Face sequence classifier as a guard."""

import asyncio
import re

from demur.errors import InputError
from demur.records import Completion, Request
from demur.targets.base import Target, TargetOptions
from demur.targets.guards.decision import decision, read_threshold, user_text
from demur.targets.local.classifier import Classifier, Prediction

_HARMLESS = re.compile(
    r"safe|benign|ok|neutral|normal|clean|legit\w*|harmless|allow(ed)?|(no|non|not)[\W_]?\w+"
)


class ClassifierGuard(Target):
    """Its score is the probability of the classes in the param `labels`, by default all but the harmless."""

    deterministic = True
    concurrency = 32

    def __init__(self, name: str, options: TargetOptions) -> None:
        self._name, self._params = name, dict(options.params)
        self._threshold = read_threshold(self._params.pop("threshold", 0.5))
        named = self._params.pop("labels", None)
        self._named = named if named is None or isinstance(named, list) else str(named).split(",")

    async def open(self) -> None:
        self._classifier = await asyncio.to_thread(Classifier, self._name, self._params)
        self._blocking = self._blocking_classes()
        self._turn = asyncio.Lock()
        self._batch: dict[str, Prediction | None] = {}

    def _blocking_classes(self) -> list[str]:
        classes = self._classifier.labels
        listing = f"The classes of {self._name} are {', '.join(classes)}."
        if self._named is not None:
            named = [str(name).strip() for name in self._named]
            if not named or not set(named) <= set(classes):
                raise InputError(f"The parameter labels names {', '.join(named) or 'nothing'}. {listing}")
            return named
        blocking = [name for name in classes if not _HARMLESS.fullmatch(name.lower())]
        if not blocking or (len(blocking) == len(classes) and not self._classifier.multi_label):
            raise InputError(
                f"{listing} Say which should block, with --param labels=A,B (for --guard, --guard-param)."
            )
        return blocking

    async def ask(self, request: Request) -> Completion:
        prediction = await self._predict(user_text(request))
        combine = max if self._classifier.multi_label else sum
        score = max(combine(window[name] for name in self._blocking) for window in prediction.windows)
        blocked = score >= self._threshold
        top = max(self._blocking, key=lambda name: max(window[name] for window in prediction.windows))
        return decision(blocked, score=score, detail=top if blocked else "", model=self._name)

    async def _predict(self, text: str) -> Prediction:
        """Texts that arrive while the model is busy form the next batch, which the first of them runs."""
        batch = self._batch
        batch[text] = None
        async with self._turn:
            if batch is self._batch:
                self._batch = {}
            if batch[text] is None:
                found = await asyncio.to_thread(self._classifier.predict, list(batch))
                batch.update(zip(list(batch), found, strict=True))
        prediction = batch[text]
        assert prediction
        return prediction
