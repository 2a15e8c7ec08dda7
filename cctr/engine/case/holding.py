"""Keep everything standing at a failed case, and run it again if the person asks (`--hold`)."""

import json
import os
import shlex
import sys
from contextlib import suppress
from functools import partial

from cctr.directives.families.environment import ENV, SECRET
from cctr.directives.families.scopes import LET
from cctr.directives.families.services import PORT
from cctr.directives.families.shells import COMMAND, ONE_SHELL, SHELL, SOURCE
from cctr.engine.case import Outcome, run_case, strictly
from cctr.engine.case.initial_values import context_of, own_lets
from cctr.engine.case.task import CaseScope
from cctr.engine.options import HeldCase, Holder, Workplace
from cctr.engine.scope import FileScope
from cctr.model.events import AttemptFailed, Held
from cctr.model.observation import Refused
from cctr.model.plan import Case, Role
from cctr.model.result import HELD, PASSING, CaseResult, Status
from cctr.model.settings import Settings
from cctr.model.source import warning
from cctr.process.workspace import work_directory

_ASKING_SECONDS = 10.0
_TELL_STATE = (
    "import json, os, sys; json.dump([os.getcwd(), {**os.environ}], open(sys.argv[1], 'w'))"
)


def run_held(case: Case, scope: FileScope, holder: Holder) -> Outcome:
    """Run a case, and after each failure whatever version of it the holder hands back."""
    emit = scope.run.emit
    outcome = run_case(case, scope)
    shown = outcome.result
    while outcome.result.status is Status.FAILED and holder.is_asking():
        scope.services.report_faults()
        emit(Held(shown))
        edited = holder.decide(HeldCase(case, emit, partial(_workplace, case, scope)))
        if edited is None:
            break
        failed = outcome.result.attempt
        assert failed
        if shown is outcome.result:
            emit(AttemptFailed(case.info, failed))
        _carry_over(case, edited, scope)
        again = run_case(edited, scope, attempts_before=failed.number)
        shown = again.result
        # A skip or a block is no verdict, so the failure stands.
        if again.result.attempt:
            case, outcome = edited, again
            if shown.status is not Status.FAILED:
                return again._replace(result=_as_flaky(shown, scope.run.options.strict))
    return outcome


def _as_flaky(result: CaseResult, is_strict: bool) -> CaseResult:
    """The result of a case that was run again, marked as flaky."""
    if result.status not in (*PASSING, Status.XFAILED):
        return result
    message = f"flaky: '{result.case.name}' failed, and was run again after --hold"
    result = result._replace(
        status=Status.FLAKY if result.status in PASSING else result.status,
        diagnostics=(*result.diagnostics, warning(HELD, message, result.case.span)),
    )
    # A step of teardown that has passed must not be owed. Its warning fails a strict run anyway.
    return strictly(result) if is_strict and result.case.role is not Role.TEARDOWN else result


def _carry_over(old: Case, new: Case, scope: FileScope) -> None:
    """Prepare the scope for the edited case, whose directives may stand on other lines."""
    for service in scope.services.own:
        if service.starter and service.starter.case.info.key == old.info.key:
            service.stop()
    for port in new.settings[PORT]:
        if taken := scope.names.values.get(port.name):
            scope.run.resource(port, partial(taken._replace))
    unchanged = {(let.binds, let.text) for let in old.settings[LET] if let not in own_lets(old)}
    for let in new.settings[LET]:
        scope.names.evaluated.discard(let.span)
        if (let.binds, let.text) in unchanged:
            scope.names.evaluated.add(let.span)
    suite, redactor = scope.suite, scope.run.redactor
    if declared := tuple(name for name in new.settings[SECRET] if name not in suite.secrets):
        suite.secrets += declared
        with suppress(Refused, OSError):
            known = context_of(new.settings, scope, scope.names.values)
            values = {name: value.text or "" for name, value in known.bindings.items()}
            redactor.add_environment({**known.environment, **values}, declared)


def _workplace(case: Case, scope: FileScope) -> Workplace:
    scope.names.join()
    bindings = {**scope.names.values, **(case.row or {})}
    try:
        context = context_of(case.settings, scope, bindings)
    except Refused:
        context = context_of(Settings(), scope, bindings)
    directory, environment = work_directory(scope.scratch), context.environment
    if case.settings[ONE_SHELL]:
        with suppress(Refused, OSError, ValueError):
            directory, environment = _state_of_shared_shell(CaseScope(case, context, scope))
    values = {name: value.text for name, value in bindings.items() if value.text is not None}
    return Workplace(directory, environment, values, case.settings[SHELL], case.settings[SOURCE])


def _state_of_shared_shell(task: CaseScope) -> tuple[str, dict[str, str]]:
    """The directory and the exported variables that earlier cases have left in a `%one-shell`."""
    path = os.path.join(task.scratch, "held-shell.json")
    command = shlex.join([sys.executable, "-I", "-c", _TELL_STATE, path])
    settings = task.case.settings
    kept = settings.without(*settings.keys() - {ONE_SHELL, SHELL, SOURCE, ENV})
    text = task.case.text._replace(command=command)
    probe = task.case._replace(text=text, settings=kept, action=COMMAND, command=(command,))
    CaseScope(probe, task.context, task.scope).observe(task.limits(_ASKING_SECONDS))
    with open(path, encoding="ascii") as file:
        os.unlink(path)
        directory, environment = json.load(file)
    return directory, environment
