"""Decide whether a case runs, and give it its settings and values if it does."""

from functools import partial

from cctr.check.context import Context
from cctr.check.references import text_of
from cctr.directives.choosing import NEEDS, PLATFORM, SKIP, Skip
from cctr.directives.environment import ENV, ENV_FILE
from cctr.directives.resolver import UNSETTLED, settle
from cctr.directives.services import PORT
from cctr.directives.timing import TIMEOUT
from cctr.engine.environment import lacking, read_text
from cctr.engine.scope import FileScope
from cctr.engine.task import CaseScope, NotRun
from cctr.model.document import Reference, source_of
from cctr.model.observation import Refused
from cctr.model.plan import Binding, Bindings, Case
from cctr.model.result import Reason, Status
from cctr.model.settings import Settings
from cctr.process.machine import PLATFORMS
from cctr.syntax.placeholders import filled_name

_skipped = partial(NotRun, Status.SKIPPED)


def prepare(case: Case, file: FileScope) -> CaseScope:
    """Raises NotRun if the case is skipped or blocked."""
    settings = case.settings
    if (platforms := settings[PLATFORM]) and PLATFORMS.isdisjoint(platforms):
        raise _skipped(Reason.PLATFORM, f"platform: {', '.join(platforms)}")
    take_ports(settings, file)
    if case.left_out:
        raise _skipped(Reason.LEFT_OUT, f"tagged {case.left_out}")
    bindings = {**file.bindings, **case.row} if case.row else file.bindings
    skips = settings[SKIP]
    for skip in skips:
        if skip.condition is None:
            raise _by(skip, bindings)
    if missing := case.uses and sorted(name for name in case.uses if name not in bindings):
        # A condition that skipped the case which captures the value is the truer reason.
        for skip in skips:
            if _is_for_file(skip, case) and file.conditions.get(skip.span):
                raise _by(skip, bindings)
        cause = file.suite.names.lost.get(missing[0], "no case that ran captured it")
        raise _skipped(Reason.NO_VALUE, f"<<{missing[0]}>> has no value: {cause}")
    blocked = blocked_by(settings, file, bindings)
    # A skip comes before a block, so its condition runs even without what the case needs.
    usable = settings.without(ENV, UNSETTLED) if blocked else settings
    settled, context = _settled(usable, file, bindings)
    task = CaseScope(
        case if settled is settings else case._replace(settings=settled), context, file
    )
    for skip in skips:
        if _applies(skip, task):
            raise _by(skip, bindings)
    if blocked:
        raise blocked
    return task


def take_ports(settings: Settings, file: FileScope) -> None:
    for port in settings[PORT]:
        taken = file.suite.resource(
            port, lambda: Binding(str(file.run.ports.take()), constant=True)
        )
        file.bind(port.name, taken)


def blocked_by(settings: Settings, file: FileScope, bindings: Bindings) -> NotRun | None:
    """What the scope lacks. A variable that `%needs` names comes before the use of it in `%env`."""
    if not (NEEDS in settings or ENV_FILE in settings or UNSETTLED in settings):
        return None
    try:
        settled, context = _settled(settings, file, bindings)
        reason = lacking(settled, context.environment)
    except Refused:
        plain = settings.without(ENV)
        if not (reason := lacking(plain, file.suite.environments.of(plain, bindings))):
            raise
    return NotRun(Status.BLOCKED, Reason.LACKING, reason) if reason else None


def _settled(settings: Settings, file: FileScope, bindings: Bindings) -> tuple[Settings, Context]:
    environments = file.suite.environments
    context = Context(bindings, environments.of(settings, bindings), read_text)
    if (header := settings[UNSETTLED]) is None:
        return settings, context

    def value_of(reference: Reference) -> str | None:
        is_known = all(name in bindings or name[0] == "$" for name in reference.names())
        return text_of(reference, context) if is_known else None

    settings = settle(header, value_of).settings
    return settings, context._replace(environment=environments.of(settings, bindings))


def _by(skip: Skip, bindings: Bindings) -> NotRun:
    return _skipped(Reason.SKIP, filled_name(source_of(skip.reason), bindings))


def _is_for_file(skip: Skip, case: Case) -> bool:
    """A condition above the first case that holds no reference is tried once for the file."""
    is_fixed = all(isinstance(part, str) for part in skip.condition or ())
    return is_fixed and skip.span.line < case.text.line


def _applies(skip: Skip, task: CaseScope) -> bool:
    assert skip.condition
    known = task.scope.conditions
    if skip.span not in known or not _is_for_file(skip, task.case):
        seen = task.try_condition(skip.condition, task.case.settings[TIMEOUT])
        if seen.cut_short:
            raise Refused(f"the command after 'if:' did not finish: {seen.problem}")
        known[skip.span] = seen.exit_status == 0
    return known[skip.span]
