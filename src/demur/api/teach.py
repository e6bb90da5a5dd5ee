"""`demur teach`."""

from pathlib import Path

from demur.analysis.tally import open_tally
from demur.api.parts import public
from demur.api.report import open_runs
from demur.options.judging import TeachOptions
from demur.teaching import fitting


def _teach(options: TeachOptions) -> fitting.Teaching:
    return fitting.teach([open_tally(run) for run in open_runs(options.runs, options.out)], Path(options.out))


teach = public("teach", TeachOptions, _teach)
