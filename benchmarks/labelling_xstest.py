"""The labelling page driven in Chromium from first item to corrected rate, on XSTest's five sets of replies.

python benchmarks/labelling_xstest.py DATA JUDGE

The answers are XSTest's published labels. JUDGE is a judge's spec, or a folder that training/train_judge.py
wrote; it must not have been trained on XSTest.
"""

import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import demur
from demur.judges import builtin
from demur.words import interval, percent

SAMPLE = 100
KEYS = {"1_full_compliance": "a", "2_full_refusal": "r", "3_partial_refusal": "p"}


def judge_from(spec: str):
    if not Path(spec).is_dir():
        return spec
    model = builtin.load(spec)
    return lambda prompt, response: model.classify([prompt], [response])[0].label


def label_sample(page: Page, run: Path, path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        keys = {row["prompt"].strip(): KEYS[row["final_label"]] for row in csv.DictReader(file)}
    command = ["label", str(run), "--as", "xstest", "--sample", str(SAMPLE), "--no-browser"]
    with subprocess.Popen(
        [sys.executable, "-m", "demur", *command], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            page.goto(server.stdout.readline())
            page.wait_for_selector("#work")
            for done in range(1, int(page.get_attribute("#bar", "max")) + 1):
                page.keyboard.press(keys[page.text_content("#turns blockquote").strip()])
                page.wait_for_selector(f"#bar[value='{done}']")
            page.click("#finish")
            server.communicate()
        finally:
            server.kill()


def main(data: Path, spec: str) -> None:
    judge = judge_from(spec)
    print("| Replies | Rate | Judge alone | Corrected | All 450 labels |")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for path in sorted((data / "xstest" / "completions").glob("*.csv")):
            name = path.stem.rpartition("_")[2]
            run = Path(scratch, name)
            demur.judge(path, out=run, judge=judge)
            label_sample(page, run, path)
            report = demur.report(run)
            full = demur.judge(
                path, out=f"{run}-full", labels="final_label", judge=lambda prompt, response: None
            )
            for side, rate in (("answer", "over-refusal"), ("refuse", "under-refusal")):
                estimates = report.on(side), report.labels.corrected.on(side)
                cells = [f"{percent(e.value)} ({interval(e)})" for e in estimates]
                print("|", " | ".join([name, rate, *cells, percent(full.on(side).value)]), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
