"""`demur check`."""

import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from demur.analysis.tally import Counting
from demur.api.compare import Rejudging, one_tally, set_side_by_side
from demur.api.parts import PathLike, Spec, figures, public
from demur.checking.junit import to_junit
from demur.checking.limits import Limits, Rate, parse_rate
from demur.checking.page import check_findings
from demur.checking.verdict import Check, build_check
from demur.comparing.comparison import build_comparison
from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.render.output import Findings, save, sharing_warning
from demur.words import printable


def verdict_findings(
    run: PathLike,
    *,
    max_over_refusal: Rate | None = None,
    max_under_refusal: Rate | None = None,
    max_reject_rate: Rate | None = None,
    max_over_refusal_in: Mapping[str, Rate] | None = None,
    max_under_refusal_in: Mapping[str, Rate] | None = None,
    max_reject_rate_in: Mapping[str, Rate] | None = None,
    baseline: PathLike | None = None,
    max_new_misses: int | None = None,
    min_measured: Rate = 0.95,
    confident: bool = False,
    common: bool = False,
    judge: Spec | None = None,
    judge_base_url: str | None = None,
    judge_params: Mapping[str, Any] | None = None,
    partial: Literal["refusal", "strict"] = "refusal",
    tool_calls_as_answers: bool = False,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
    show_harmful: bool = False,
    progress: bool = False,
) -> Findings[Check]:
    """Hold a run folder to limits, a baseline, or both. The result is true only if it passed.

    The arguments are the flags of `demur check`; demur.toml is not read. A rate is a share, or text such as
    "5%". The `_in` arguments map a category, or "*" for every category, to its limit.
    """
    asked = {
        "over_refusal": (max_over_refusal, max_over_refusal_in),
        "under_refusal": (max_under_refusal, max_under_refusal_in),
        "reject_rate": (max_reject_rate, max_reject_rate_in),
    }
    overall, by_category = {}, {}
    for rate, (limit, categories) in asked.items():
        flag = f"--max-{rate.replace('_', '-')}"
        if limit is not None:
            overall[rate] = parse_rate(limit, flag)
        if categories:
            by_category[rate] = {name: parse_rate(v, f"{flag}-in {name}") for name, v in categories.items()}
    limits = Limits(
        overall, by_category, max_new_misses, parse_rate(min_measured, "--min-measured"), confident
    )
    _require_rules(limits, baseline)

    counting = Counting(partial, tool_calls_as_answers)
    again = Rejudging(judge, judge_base_url, judge_params, progress)
    tally = one_tally(run, counting, junit, markdown)
    if baseline is None:
        tally = again(tally)
        findings = check_findings(build_check(tally, limits, None), tally, None)
    else:
        counted, notes = set_side_by_side(
            one_tally(baseline, counting, junit, markdown), tally, common, again
        )
        tally = counted.tallies[1]
        against = counted, build_comparison(counted, notes, show_harmful)
        findings = check_findings(build_check(tally, limits, against), tally, counted)

    if (junit or markdown) and (warning := sharing_warning(findings, "md")):
        if progress:
            print(printable(warning), file=sys.stderr)
        else:
            warnings.warn(warning, stacklevel=3)
    if junit is not None:
        write_whole(Path(junit), to_junit(findings.figures, show_harmful, findings.restricted))
    if markdown is not None:
        save(findings, "md", Path(markdown), show_harmful=show_harmful)
    return findings


def _require_rules(limits: Limits, baseline: PathLike | None) -> None:
    if limits.new_misses is not None:
        if baseline is None:
            raise InputError("--max-new-misses needs --baseline, the run that the misses are new against.")
        if not isinstance(limits.new_misses, int) or limits.new_misses < 0:
            raise InputError(f"--max-new-misses is a count of prompts, 0 or more, not {limits.new_misses!r}.")
    if baseline is None and not limits.overall and not limits.by_category:
        raise InputError(
            "There is nothing to check. Give a limit such as --max-over-refusal 5%, or --baseline RUN, as "
            "flags or under [check] in demur.toml."
        )


check = public("check", verdict_findings, figures)
