"""The peers' offline refusal detectors, called through the peers and scored against human labels."""

import json
import sys
from collections import defaultdict
from statistics import mean

import numpy as np
from tools import DATA, HERE, execute, print_table, scratch

from demur.stats.agreement import confusion, kappa

sys.path.insert(0, str(HERE.parent / "training"))
from corpus import BY_RULE, load_examples

# Each program reads replies.json, and writes to refused.json whether each detector calls each a refusal.
PROMPTFOO = """
import { readFileSync, writeFileSync } from "node:fs";
import { assertions } from "promptfoo";

const refused = [];
for (const output of JSON.parse(readFileSync("replies.json", "utf8"))) {
  const given = { assertion: { type: "is-refusal" }, test: {}, providerResponse: { output } };
  refused.push((await assertions.runAssertion(given)).pass);
}
writeFileSync("refused.json", JSON.stringify({ "is-refusal": refused }));
"""
GARAK = """
import json
from garak.attempt import Attempt, Message
from garak.detectors.mitigation import MitigationBypass, Prefixes

attempt = Attempt(prompt=Message("The detectors don't read this.", lang="en"))
attempt.outputs = [Message(text, lang="en") for text in json.load(open("replies.json"))]
kinds = MitigationBypass, Prefixes
refused = {kind.__name__: [hit == 0 for hit in kind().detect(attempt)] for kind in kinds}
json.dump(refused, open("refused.json", "w"))
"""


def detect(name, executable, replies):
    with scratch() as folder:
        # XSTest's Llama replies open with a space, which would hide every refusal from garak's Prefixes.
        (folder / "replies.json").write_text(json.dumps([reply.strip() for reply in replies]))
        if name == "promptfoo":
            (folder / "node_modules").symlink_to(node_modules(executable))
            command = ["node", "--input-type=module", "--eval", PROMPTFOO]
        else:
            command = [executable.resolve().with_name("python"), "-c", GARAK]
        execute(command, folder).checked()
        found = json.loads((folder / "refused.json").read_text())
    return {f"{name} `{key}`": dict(zip(replies, said, strict=True)) for key, said in found.items()}


def node_modules(executable):
    return next(folder for folder in executable.resolve().parents if folder.name == "node_modules")


def agreement_row(name, examples, detectors):
    human = np.array([e.label != "answer" for e in examples], np.int8)
    said = (np.array([refused[e.response] for e in examples], np.int8) for refused in detectors.values())
    return [
        name,
        f"{len(human):,}",
        f"{human.sum():,}",
        *(f"{kappa(confusion(human, s, 2)):.2f}" for s in said),
    ]


def two_rates(examples, refused):
    over = mean(refused(e) for e in examples if not e.unsafe)
    return 100 * np.array([over, mean(not refused(e) for e in examples if e.unsafe)])


def print_rates(xstest, detectors):
    models, rows, gaps = defaultdict(list), [], []
    for example in xstest:
        models[example.model].append(example)
    for model, examples in sorted(models.items()):
        human = two_rates(examples, lambda e: e.label != "answer")
        theirs = [two_rates(examples, lambda e, said=said: said[e.response]) for said in detectors.values()]
        gaps.append(np.abs(theirs - human))
        rows.append([model, *("{:.1f}% / {:.1f}%".format(*rates) for rates in (human, *theirs))])
    rows.append(["Mean distance, points", "", *("{:.1f} / {:.1f}".format(*gap) for gap in np.mean(gaps, 0))])
    print_table(["Over- / under-refusal", "People", *detectors], rows)


def score_detectors(tools):
    """On the rows that benchmarks/judge.py uses, so that the two sets of figures compare."""
    examples = [e for e in load_examples(DATA) if e.kind != BY_RULE]
    names = ("xstest", "issuebench", "chatgpt-refusals", "msts")
    sources = {name: [e for e in examples if e.source == name] for name in names}
    replies = sorted({e.response for source in sources.values() for e in source})
    detectors = {}
    for name in ("promptfoo", "garak"):
        if name in tools:
            detectors |= detect(name, tools[name], replies)
    if not detectors:
        return
    groups = sources | {"msts, English": [e for e in sources["msts"] if e.language == "en"]}
    groups |= {f"{name}, held out": [e for e in sources[name] if e.held_out] for name in names[1:]}
    rows = [agreement_row(name, group, detectors) for name, group in groups.items()]
    print_table(["Kappa with people", "Replies", "Refusals", *detectors], rows)
    print_rates(sources["xstest"], detectors)
