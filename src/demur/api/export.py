"""`demur export`."""

from pathlib import Path

from demur.analysis.tally import open_tally
from demur.api.parts import public
from demur.exporting.examples import Export, export_run
from demur.options.results import ExportOptions
from demur.store.run import Run


def _export(options: ExportOptions) -> Export:
    run, out = Run(options.run), Path(options.out)
    run.require_outside(out)
    return export_run(open_tally(run), out, options.format, options.include_harmful)


export = public("export", ExportOptions, _export)
