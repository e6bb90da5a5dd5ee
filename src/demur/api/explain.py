"""`demur explain`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from demur.analysis.tally import Tally, open_tally
from demur.analysis.triggers import explanation
from demur.api.parts import public, reach, target_from
from demur.api.progress import showing
from demur.api.run import prepare
from demur.branching.explaining import Explaining
from demur.branching.growing import kept_open
from demur.branching.page import dry_findings, explanation_findings, log_findings
from demur.branching.reaching import require_same_model, stored_server, stored_spec
from demur.errors import InputError
from demur.judges import is_built_in
from demur.options.explaining import ExplainOptions
from demur.options.groups import DEFAULT_JUDGE, Connection, Counting, JudgeServer, Sharing
from demur.options.kinds import Spec
from demur.options.measuring import RunOptions
from demur.render.output import Findings
from demur.running.loop import complete
from demur.running.plan import Plan
from demur.store.run import Run
from demur.store.writer import reopen_run
from demur.targets.fingerprint import fingerprinted


def _plan(run: Run, options: ExplainOptions) -> Plan:
    """The run's model, guard and judge, as `demur run` would reach them."""
    # Of two judges, the first: a share of a round's few replies would mean little.
    first = run.judge and next((j for j in run.manifest.judges if j.file == run.judge.first), run.judge)
    then, judge = run.manifest.settings, first.name if first else DEFAULT_JUDGE
    model = options.model or stored_spec(run, then.model, "--model")
    guard = options.guard or (then.guard and stored_spec(run, then.guard, "--guard"))
    params, guard_params = options.params or then.params, options.guard_params or then.guard_params

    def server(spec: Spec | None, own: Any, stored: str | None, flag: str) -> str | None:
        usual = spec and stored and target_from(spec, replace(reach(options), params=own)).endpoint
        return stored_server(run, stored, usual or None, flag)

    given: dict[str, Any] = {
        each.name: getattr(options, each.name) for each in (*fields(Connection), *fields(JudgeServer))
    }
    given["params"] = params
    given["base_url"] = options.base_url or server(model, params, then.endpoint, "--base-url")
    guard_url = options.guard_base_url or server(guard, guard_params, then.guard_endpoint, "--guard-base-url")
    plan = prepare(
        RunOptions(
            run.suite,
            model,
            **given,
            **asdict(run.manifest.signals),
            stream=then.stream,
            tools=options.tools,
            guard=guard,
            guard_base_url=guard_url,
            guard_params=guard_params,
            judge=options.judge or stored_spec(run, judge, "--judge"),
        )
    ).plan
    # A run doesn't record its judge's server, and replies must not go to another one unasked.
    is_hosted = not is_built_in(judge) and not judge.startswith("python:")
    if first and is_hosted and not options.judge and plan.judging.info(first).file != first.file:
        raise InputError(
            f"{run.path} was judged by {judge} on another server, or with other settings. Give --judge, with "
            "--judge-base-url and --judge-param if it needs them."
        )
    return plan


def _search(tally: Tally, options: ExplainOptions) -> Explaining:
    plan = _plan(tally.run, options)

    async def ask(explaining: Explaining) -> None:
        with showing(options.progress) as progress:
            async with kept_open(plan) as kept:
                await explaining.ask(kept, progress)

    with fingerprinted(plan.options.model, plan.options.guard) as fingerprint:
        require_same_model(tally.run, plan.settings.with_fingerprint(fingerprint), options.resume)
    with reopen_run(tally.run.path):
        explaining = Explaining(tally, options.budget)
        complete(ask(explaining))
    return explaining


def explain_findings(options: ExplainOptions) -> Findings[Any]:
    tally = open_tally(Run(Path(options.run)), options.part(Counting))
    if not tally.run.manifest.settings.temperatures or not tally.prompts.on("answer").any():
        for flag in options.given("model"):
            raise InputError(
                f"{options.run} has no should-answer prompt that demur asked itself. Leave {flag} out."
            )
        return log_findings(tally)
    explaining = Explaining(tally, options.budget)
    if options.dry_run:
        return dry_findings(explaining.dry_run())
    if explaining.has_work:
        explaining = _search(tally, options)
    # The sentence to edit is what the user came for. A report, which is made to be shared, leaves it out.
    found = explanation(tally, explaining.probes, Sharing(show_context=True))
    return explanation_findings(replace(found, finished=explaining.finished), tally)


explain = public("explain", ExplainOptions, lambda options: explain_findings(options).figures)
