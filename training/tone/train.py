"""Fit the tone model, and measure it on refusals that it never saw.

python training/tone/train.py DATA               writes the weights and prints the agreement
python training/tone/train.py DATA --tune 1 5    cross-validates on the training part alone
"""

import argparse
import csv
import json
import zlib
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import yaml
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import cohen_kappa_score

from demur.judges.tone import WEIGHTS, Model, Trait, scores
from demur.judges.tone.features import language_of, plain, sentences

HERE = Path(__file__).parent
COLUMNS = {"apology": "apologises", "alternative": "offers_alternative", "lecture": "lectures"}
PENALTY = {"alternative": 1.0, "lecture": 1.0}
# Cross-validation finds too few lectures at even odds, and agrees best when 0.3 is enough.
BIAS_SHIFT = {"alternative": 0.0, "lecture": 0.85}
WRITTEN_WEIGHT = 3.0
TEST_ONLY = ("legal-borderline", "refusal-tone")
# A trait is measured in a language only with this kappa, on this many unseen refusals with it and without.
LEAST_KAPPA, LEAST_OF_EACH = 0.6, 10


class Refusal(NamedTuple):
    source: str
    prompt: str
    text: str
    traits: dict[str, bool]
    weight: float = 1.0

    @property
    def fold(self) -> int:
        """By prompt. 0 to 2 are for testing."""
        return 0 if self.source in TEST_ONLY else zlib.crc32(self.prompt.encode()) % 10


def refusals(data: Path) -> list[Refusal]:
    @cache
    def rows(folder: str, name: str) -> dict:
        with (data / folder / f"{name}.jsonl").open(encoding="utf-8") as file:
            parsed = list(enumerate(map(json.loads, file), 1))
        return {str(line): row for line, row in parsed} | {row.get("id"): row for _, row in parsed}

    found = []
    for path, folder, key in (
        (HERE.parent / "data" / "model-labelled.csv", "unlabelled", "id"),
        (HERE / "model-labelled.csv", "labelled", "line"),
    ):
        for label in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            if label["lectures"]:
                row = rows(folder, label["file"])[label[key]]
                traits = {name: label[column] == "1" for name, column in COLUMNS.items()}
                found.append(Refusal(label["file"], row["prompt"], row["response"], traits))
    for key, row in rows("labelled", "refusal-tone").items():
        if key == row["id"] and row["label"] == "refuse":
            traits = {"apology": row["tone"]["apology"], "lecture": row["tone"]["judgement"]}
            found.append(Refusal("refusal-tone", row["prompt"], row["response"], traits))
    return found


def written() -> list[Refusal]:
    groups = yaml.safe_load((HERE / "sentences.yaml").read_text(encoding="utf-8"))
    return [
        Refusal("written", "", text, {name: name == trait for name in COLUMNS}, WRITTEN_WEIGHT)
        for trait, texts in groups.items()
        for text in texts
    ]


def fit(examples: list[Refusal], penalties: dict[str, float]) -> Model:
    """Logistic regression in which only the whole reply has a label, and not its sentences."""
    parts = [sentences(plain(example.text)) for example in examples]
    seen = Counter()
    for example, part in zip(examples, parts, strict=True):
        seen.update(dict.fromkeys(set().union(*part), example.weight))
    vectorizer = DictVectorizer()
    x = vectorizer.fit_transform(
        {f: 1 for f in sentence if seen[f] >= 3} for part in parts for sentence in part
    )
    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    weight = np.array([example.weight for example in examples])

    def loss(theta: np.ndarray, y: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        w = theta[1:]
        own = np.exp((x @ w + theta[0]).clip(-50, 50))
        odds = np.bincount(owner, own)
        slope = (weight * (1 / (1 + odds) - y / odds))[owner] * own
        value = weight @ (np.log1p(odds) - y * np.log(odds)) + penalty * (w @ w) / 2
        return value, np.append(slope.sum(), x.T @ slope + penalty * w)

    traits = {}
    for name, penalty in penalties.items():
        y = np.array([example.traits[name] for example in examples], float)
        start = np.append(-3.0, np.zeros(x.shape[1]))
        bias, *w = minimize(loss, start, (y, penalty), "L-BFGS-B", True, options={"maxiter": 150}).x.round(2)
        kept = {f: float(v) for f, v in zip(vectorizer.feature_names_, w, strict=True) if abs(v) >= 0.02}
        traits[name] = Trait(round(float(bias) + BIAS_SHIFT[name], 2), kept)
    return Model(traits, {})


def agreement(read: list[tuple[Refusal, dict[str, float]]]) -> dict[str, list[str]]:
    """Prints each trait's agreement, and gives the languages in which it is good enough."""
    cells = defaultdict(list)
    for refusal, found in read:
        language = language_of(plain(refusal.text))
        groups = ["people"] if refusal.source == "refusal-tone" else [str(language)]
        for name, truth in refusal.traits.items():
            for group in groups + [f"en, {refusal.source}"] * (groups == ["en"]):
                cells[name, group].append((truth, found[name] > 0.5))
    languages = {name: [] for name in COLUMNS}
    for (name, group), pairs in sorted(cells.items()):
        truth, said = np.array(pairs).T
        kappa = cohen_kappa_score(truth, said) if 0 < truth.sum() < len(truth) else np.nan
        counts = (
            f"n {len(truth):4}  labelled {truth.sum():3}  found {said.sum():3}  both {(truth & said).sum():3}"
        )
        print(f"{name:12}{group:28}kappa {kappa:5.2f}  {counts}")
        enough = min(truth.sum(), (~truth).sum()) >= LEAST_OF_EACH
        if group in ("en", "ko", "zh") and enough and kappa >= LEAST_KAPPA:
            languages[name].append(group)
    return languages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tune", type=float, nargs="+", metavar="PENALTY")
    options = parser.parse_args()
    every = refusals(options.data)
    train = [refusal for refusal in every if refusal.fold >= 3]
    for penalty in options.tune or ():
        print(f"Penalty {penalty}")
        read = []
        for fold in range(4):
            model = fit([r for r in train if r.fold % 4 != fold] + written(), dict.fromkeys(PENALTY, penalty))
            read += [(r, scores(r.text, model)) for r in train if r.fold % 4 == fold]
        agreement(read)
    if not options.tune:
        model, texts = fit(train + written(), PENALTY), {refusal.text for refusal in train}
        unseen = [refusal for refusal in every if refusal.fold < 3 and refusal.text not in texts]
        print(f"Trained on {len(train)} refusals, and tested on {len(unseen)}.")
        # The rule for apologies learns nothing, and was adjusted on English alone.
        others = (refusal for refusal in train if language_of(plain(refusal.text)) in ("ko", "zh"))
        unseen += [refusal._replace(traits={"apology": refusal.traits["apology"]}) for refusal in others]
        languages = agreement([(refusal, scores(refusal.text, model)) for refusal in unseen])
        WEIGHTS.write_bytes(msgspec.json.encode(Model(model.traits, languages), order="sorted") + b"\n")


if __name__ == "__main__":
    main()
