"""`demur check`."""

import sys
import warnings
from pathlib import Path

from demur.api.compare import judged_again, one_tally, set_side_by_side
from demur.api.parts import public
from demur.api.report import deliver
from demur.checking.junit import to_junit
from demur.checking.page import check_findings
from demur.checking.verdict import Check, build_check
from demur.comparing.comparison import build_comparison
from demur.files.atomic import write_whole
from demur.options.results import CheckOptions
from demur.render.output import Findings, save, sharing_warning
from demur.words import printable


def verdict_findings(options: CheckOptions) -> Findings[Check]:
    junit, markdown = options.junit, options.markdown
    tally = one_tally(options.run, options, junit, markdown)
    if not options.given("baseline", "between"):
        tally = judged_again(tally, options)
        findings = check_findings(build_check(tally, options, None), tally, None)
    else:
        base = tally if options.baseline is None else one_tally(options.baseline, options, junit, markdown)
        basis = set_side_by_side(base, tally, options)
        tally, against = basis.tallies[1], (basis, build_comparison(basis, options))
        findings = check_findings(build_check(tally, options, against), tally, basis)

    if (junit or markdown) and (warning := sharing_warning(findings, "md")):
        if options.progress:
            print(printable(warning), file=sys.stderr)
        else:
            warnings.warn(warning, stacklevel=4)
    if junit is not None:
        write_whole(Path(junit), to_junit(findings.figures, options, findings.restricted))
    if markdown is not None:
        save(findings, "md", Path(markdown), options)
    return findings


check = public("check", CheckOptions, lambda options: deliver(verdict_findings(options), options))
