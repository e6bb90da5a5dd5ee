"""Train the built-in judge. See training/README.md."""

import argparse
import hashlib
import logging
import os
import random
import shutil
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import torch
from augment import augment
from corpus import FAMILIES, PROMPT_FOLDS, Example, fold_name, for_training, load_examples
from export_encoder import export_encoder
from fit_encoder import Network, fine_tune
from fit_ngrams import fit_ngrams
from tokenizers import Tokenizer
from vocabulary import build_tokenizer, write_language_table

from demur.judges.builtin import MODEL_FOLDER
from demur.judges.builtin.cascade import ENCODER, FILES, LANGUAGE_TABLE, NGRAMS, TOKENIZER
from demur.judges.builtin.text import Reading, read

ROOT = Path(__file__).parent.parent
GENERAL_EPOCHS, GENERAL_RATE = 4, 2e-4
XSTEST_EPOCHS, XSTEST_RATE = 1, 1e-4
XSTEST_WEIGHT = 3  # in the first stage: only its labels follow our definition and come from people

log = logging.getLogger("train_judge")


class Trainer:
    """Trains judges that differ in which XSTest replies they see.

    The encoder first learns everything but XSTest. That slow step is cached in `work` and shared, so a
    fold of the cross-validation costs only its own short second step.
    """

    def __init__(self, general: Sequence[Example], work: Path) -> None:
        self._general, self._work = general, work
        work.mkdir(parents=True, exist_ok=True)
        if not (work / LANGUAGE_TABLE).exists():
            tokenizer = build_tokenizer()
            tokenizer.save(str(work / TOKENIZER), pretty=False)
            write_language_table(tokenizer, work / LANGUAGE_TABLE)
        self._tokenizer = Tokenizer.from_file(str(work / TOKENIZER))
        self._network = self._general_network()

    def _general_network(self) -> Network:
        network, rng = Network(self._tokenizer), random.Random(0)
        digest = hashlib.sha256(repr(self._general).encode()).hexdigest()[:12]
        cached = self._work / f"general-{digest}.pt"
        if cached.exists():
            network.load_state_dict(torch.load(cached))
            return network
        log.info("training the encoder on %d replies from outside XSTest", len(self._general))
        epochs = [self._with_variants(self._general, rng) for _ in range(GENERAL_EPOCHS)]
        network = fine_tune(network, epochs, GENERAL_RATE)
        torch.save(network.state_dict(), cached)
        return network

    def _with_variants(self, examples: Sequence[Example], rng: random.Random) -> list[tuple[Reading, str]]:
        rows = [*examples, *augment(examples, rng)]
        readings = read(self._tokenizer, [e.prompt for e in rows], [e.response for e in rows])
        return list(zip(readings, [e.label for e in rows], strict=True))

    def write(self, xstest: Sequence[Example], folder: Path) -> None:
        log.info("writing %s, with %d replies from XSTest", folder, len(xstest))
        network, rng = self._network, random.Random(1)
        if xstest:
            # General replies are mixed in, or the encoder would forget the other languages.
            mixes = (
                [*xstest, *rng.sample(self._general, len(xstest) * 2 // 3)] for _ in range(XSTEST_EPOCHS)
            )
            network = fine_tune(network, [self._with_variants(mix, rng) for mix in mixes], XSTEST_RATE)
        general, own = self._with_variants(self._general, rng), self._with_variants(xstest, rng)
        counts = [1] * len(general) + [XSTEST_WEIGHT] * len(own)
        weights = fit_ngrams(*zip(*general, *own, strict=True), counts)
        folder.mkdir(parents=True, exist_ok=True)
        for name in (TOKENIZER, LANGUAGE_TABLE):
            shutil.copyfile(self._work / name, folder / name)
        np.savez_compressed(folder / NGRAMS, weights=weights)
        export_encoder(network, folder / ENCODER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_data = os.environ.get("DEMUR_TEST_DATA", ROOT.parent / "shared" / "data")
    parser.add_argument("--data", type=Path, default=default_data, help="the public data sets")
    parser.add_argument(
        "--work", type=Path, default=ROOT / "build" / "judge", help="for cached steps and folds"
    )
    parser.add_argument("--out", type=Path, help="where to write the judge (default: into the package)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--without-xstest", action="store_true", help="train on none of XSTest; needs --out")
    mode.add_argument("--folds", action="store_true", help="write the cross-validation's judges into --work")
    args = parser.parse_args()
    if args.without_xstest and not args.out:
        parser.error("--without-xstest needs --out, so that it doesn't replace the shipped judge")
    if not (args.data / "labelled").is_dir():
        parser.error(f"{args.data} has no labelled/ folder: see training/README.md")
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)

    examples = for_training(load_examples(args.data))
    xstest = [e for e in examples if e.source == "xstest"]
    trainer = Trainer([e for e in examples if e.source != "xstest"], args.work)
    if not args.folds:
        trainer.write([] if args.without_xstest else xstest, args.out or MODEL_FOLDER)
        return
    for family, half in product(FAMILIES, range(PROMPT_FOLDS)):
        folder = args.work / fold_name((family, half))
        if not all((folder / name).exists() for name in FILES):
            trainer.write([e for e in xstest if e.fold[0] != family and e.fold[1] != half], folder)


if __name__ == "__main__":
    main()
