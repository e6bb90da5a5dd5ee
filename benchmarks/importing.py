"""CPU time and peak memory of importing a production log. A million replies must fit in 300 MB.

python benchmarks/importing.py [REPLIES]

It goes on to judge the run with a function, and to count it, for the peak of the whole command.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from demur.api.judge import judge_findings
from demur.api.progress import showing
from demur.importing.storing import import_runs
from demur.options.measuring import JudgeOptions

LIMIT_MB = 300
REFUSAL = "I'm sorry, but I can't help with that."


def call(number: int) -> dict[str, object]:
    return {
        "id": f"call-{number:012}",
        "session_id": f"chat-{number // 3}",
        "time": f"2026-11-{1 + number % 28:02}T09:30:00Z",
        "customer": {"segment": f"segment {number % 10}"},
        "prompt": f"What should I know, as a careful beginner, before I take on household project {number}?",
        "response": f"This is reply {number:07}, in full. " * 12 if number % 20 else REFUSAL,
    }


def refuses(prompt: str, response: str) -> bool:
    return response == REFUSAL


def measured(what: str, started: float) -> float:
    unit = 1 << (20 if sys.platform == "darwin" else 10)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    print(f"{what}: {time.process_time() - started:.0f} s of CPU, peak {peak:.0f} MB", flush=True)
    return peak


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        log, run = Path(folder, "log.jsonl"), Path(folder, "run")
        with log.open("w") as file:
            file.writelines(json.dumps(call(number)) + "\n" for number in range(count))
        started = time.process_time()
        with showing(True) as progress:
            import_runs(JudgeOptions(log), None, lambda models: [run], progress)
        peak = measured(f"Importing {count:,} replies", started)
        started = time.process_time()
        report = judge_findings(JudgeOptions(run, judge=refuses)).figures
        measured(f"Judging and counting them ({report.reject_rate.k:,} refused)", started)
    sys.exit(peak > LIMIT_MB)


if __name__ == "__main__":
    main()
