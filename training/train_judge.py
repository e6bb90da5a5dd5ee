"""Train the built-in judge. See training/README.md."""

import argparse
import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from corpus import Example, for_training, load_examples
from encoder import Encoder
from epochs import draw_epoch, draw_weighted
from export_encoder import export_encoder
from fit_encoder import Epoch, fit, log, targets_of
from fit_ngrams import fit_ngrams
from vocabulary import build_tokenizer, write_language_table

from demur.judges.builtin import MODEL_FOLDER, ngrams
from demur.judges.builtin.cascade import ENCODER, LANGUAGE_TABLE, NGRAMS, SEEN, TOKENIZER
from demur.judges.builtin.inputs import encoder_input
from demur.judges.builtin.seen import fingerprints

ROOT = Path(__file__).parent.parent
EPOCHS, RATE = 2, 1.5e-4
# Any model might give so short a reply, or one that recurs after so many prompts.
_STOCK_BYTES, _STOCK_PROMPTS = 120, 3


def write_ngrams(examples: Sequence[Example], folder: Path) -> None:
    drawn, weights = draw_weighted(examples, folder / TOKENIZER)
    np.savez_compressed(folder / NGRAMS, weights=fit_ngrams(drawn.replies, drawn.labels, weights))


def encoder_epoch(examples: Sequence[Example], folder: Path, seed: int) -> Epoch:
    """The first stage must be in `folder`, since it picks the passages that the encoder reads."""
    drawn = draw_epoch(examples, folder / TOKENIZER, seed)
    weights = np.load(folder / NGRAMS)["weights"][ngrams.PASSAGE].astype(np.float32)
    passages = (ngrams.passage_odds(weights, ngrams.hashed(ids)) for ids in drawn.replies)
    return list(map(encoder_input, drawn.forms, drawn.prompts, drawn.replies, passages)), targets_of(
        drawn.labels
    )


def write_encoder(examples: Sequence[Example], start: Path, folder: Path) -> None:
    epochs = [encoder_epoch(examples, folder, seed) for seed in range(EPOCHS)]
    torch.manual_seed(0)
    encoder = Encoder(start)
    fit(encoder, epochs, RATE)
    export_encoder(encoder, folder / ENCODER)


def write_seen(examples: Sequence[Example], path: Path) -> None:
    prompts = defaultdict(set)
    for example in examples:
        prompts[example.response.strip()].add(example.prompt)
    own = [
        r for r, asked in prompts.items() if len(asked) < _STOCK_PROMPTS and len(r.encode()) > _STOCK_BYTES
    ]
    np.save(path, np.unique(fingerprints(own)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_data = os.environ.get("DEMUR_TEST_DATA", ROOT.parent / "shared" / "data")
    parser.add_argument("start", type=Path, help="the encoder.onnx to start from")
    parser.add_argument("--data", type=Path, default=default_data, help="the public data sets")
    parser.add_argument("--out", type=Path, default=MODEL_FOLDER, help="default: into the package")
    args = parser.parse_args()
    if not (args.data / "unlabelled").is_dir():
        parser.error(f"{args.data} has no unlabelled/ folder: see training/README.md")
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)

    args.out.mkdir(parents=True, exist_ok=True)
    if not (args.out / LANGUAGE_TABLE).exists():
        tokenizer = build_tokenizer()
        tokenizer.save(str(args.out / TOKENIZER), pretty=False)
        write_language_table(tokenizer, args.out / LANGUAGE_TABLE)
    examples = load_examples(args.data)
    chosen = for_training(examples)
    log.info("training on %d replies", len(chosen))
    write_ngrams(chosen, args.out)
    write_encoder(chosen, args.start, args.out)
    trained_on = {e.response for e in chosen}
    write_seen([e for e in examples if e.response in trained_on], args.out / SEEN)


if __name__ == "__main__":
    main()
