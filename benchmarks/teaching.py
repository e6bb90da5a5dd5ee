"""What teaching and a second judge gain on labelled replies that the built-in judge was not trained on.

    python benchmarks/teaching.py RUN...

Each run holds one source's labels. The second judge is a perfect one: it gives the label. There is no pass
mark, since both depend on the product.
"""

import sys
import tempfile
from pathlib import Path

import demur
from demur.analysis.tally import Tally
from demur.store.run import Run


def main() -> None:
    print("| Replies | Labels | Built-in | Taught | Second judge on 20% | Helped |\n" + "| --- " * 6 + "|")
    for folder in sys.argv[1:]:
        tally = Tally(Run(folder))
        stored = tally.table.replies(range(len(tally.table)))
        truth = {
            reply.text: bool(label > 0) for reply, label in zip(stored, tally.people.consensus, strict=True)
        }
        with tempfile.TemporaryDirectory() as scratch:
            taught = demur.teach(folder, out=Path(scratch, "judge.json"))
        second = demur.judge(folder, second_judge=lambda prompt, reply, truth=truth: truth[reply])
        kappas = (f"{side.kappa:.2f}" for side in (taught.before, taught.after, second.labels.with_judge))
        print("", Path(folder).name, taught.replies, *kappas, taught.helped, "", sep=" | ")


if __name__ == "__main__":
    main()
