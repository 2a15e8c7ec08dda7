"""A trial run of a file, to see what its last case prints."""

from cctr.check.verdict import Judged, why_not_to_expect, why_too_early
from cctr.directives.timing import RETRY, WAIT
from cctr.engine.run import run_plan
from cctr.model.events import Subscriber
from cctr.model.limits import MIB
from cctr.model.observation import Refused
from cctr.model.plan import Case, Plan, Role, Suite
from cctr.model.result import Status
from cctr.model.source import Severity
from cctr.model.units import show_size
from cctr.process.control import Control
from cctr.report.classic import StuckNotice
from cctr.report.failure import failure_lines
from cctr.report.left_behind import left_behind_lines
from cctr.report.run_record import Run
from cctr.report.wording import located
from cctr.runner.guards import keeping_a_journal
from cctr.runner.invocation import Invocation
from cctr.runner.secrets import known_secrets
from cctr.runner.session import User

_LONGEST_OUTPUT = MIB


def try_out(suite: Suite, invocation: Invocation, control: Control, user: User) -> Judged:
    """A whole run of a suite of one file. Raises Refused unless a case could expect the result."""
    *earlier, last = suite.files[0].cases
    once = last._replace(settings=last.settings.without(WAIT, RETRY))
    file = suite.files[0]._replace(cases=(*earlier, once))
    trials = []

    def witness(judged: Judged) -> None:
        if judged.case.info.key == last.info.key:
            context = judged.context._replace(bindings=dict(judged.context.bindings))
            trials.append(judged._replace(context=context))

    run = Run()
    subscribers: list[Subscriber] = [run, StuckNotice(lambda line: user.say(line, err=True))]
    plan = Plan((suite._replace(files=(file,)),), ())
    options = invocation.options._replace(
        inspectors=(witness,), redactor=known_secrets(plan), strict=False, fail_fast=False
    )
    journaling = keeping_a_journal(plan, (), options, lambda text: user.say(f"Note: {text}", True))
    with journaling as (options, journal):
        run_plan(plan, invocation.selection, options, [*journal, *subscribers], control)
    for line in left_behind_lines(run, verbose=False):
        user.say(str(line), err=True)
    if control.signal:
        raise Refused(f"interrupted by {control.signal.name}")
    _require_sound(run, last, bool(trials))
    _require_recordable(trials[0])
    return trials[0]


def _require_sound(run: Run, last: Case, has_run: bool) -> None:
    """Another case of the file may fail, as long as the new one still gets its turn."""
    if errors := run.diagnostics(Severity.ERROR):
        raise Refused(located(errors[0]))
    for result in run.results():
        matters = result.case.role is not Role.TEST or not has_run
        if result.status is Status.FAILED and matters:
            raise Refused("\n".join([f"{result.case.label} failed", *failure_lines(result)]))
        if result.case.key == last.info.key and not has_run:
            raise Refused(f"the case was {result.status}: {result.reason or 'by %skip'}")


def _require_recordable(trial: Judged) -> None:
    seen, hide = trial.observation, trial.hide
    status = seen.exit_status
    last_line = hide(seen.output).rpartition("\n")[2][-300:]
    if seen.cut_short:
        raise Refused(hide(seen.problem))
    if status in (126, 127):
        raise Refused(f"the command could not run (exit status {status}): {last_line}")
    if fault := why_not_to_expect(status or 0) or why_too_early(seen):
        raise Refused(f"the command exited {status}: {fault}")
    if seen.skip_reason:
        raise Refused(f"the command skipped itself: {last_line}")
    if seen.is_server_error:
        raise Refused(f"the server answered with an error: {last_line}")
    if trial.is_withheld or hide(seen.output) != seen.output:
        raise Refused("the output holds a secret")
    if len(seen.output) > _LONGEST_OUTPUT:
        limit = show_size(_LONGEST_OUTPUT)
        raise Refused(f"the output is past the limit of {limit} for a recorded case")
