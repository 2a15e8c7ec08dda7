"""Decide whether a case runs, and give it its settings and values if it does."""

from functools import partial

from cctr.check.context import Context
from cctr.check.expressions.bindings import text_of
from cctr.directives.families.choosing import NEEDS, PLATFORM, SKIP, Skip
from cctr.directives.families.environment import ENV, ENV_FILE
from cctr.directives.families.shells import SOURCE
from cctr.directives.families.timing import TIMEOUT
from cctr.directives.resolver import UNSETTLED, settle
from cctr.engine.case.initial_values import define_constants, own_lets, values_of
from cctr.engine.case.task import CaseScope, NotRun
from cctr.engine.scope import FileScope
from cctr.engine.scope.environments import lacking
from cctr.model.document import Reference, names_of, source_of
from cctr.model.observation import Filled, Refused
from cctr.model.plan import Bindings, Case
from cctr.model.result import Reason, Status
from cctr.model.settings import Settings
from cctr.process.machine import PLATFORMS
from cctr.syntax.placeholders import filled_name

_skipped = partial(NotRun, Status.SKIPPED)


def prepare(case: Case, file: FileScope) -> CaseScope:
    """The case with its values and final settings. Raises NotRun if it is skipped or blocked."""
    settings, names = case.settings, file.names
    if (platforms := settings[PLATFORM]) and PLATFORMS.isdisjoint(platforms):
        raise _skipped(Reason.PLATFORM, f"platform: {', '.join(platforms)}")
    define_constants(settings, file, case)
    if case.left_out:
        raise _skipped(Reason.LEFT_OUT, f"tagged {case.left_out}")
    skips = settings[SKIP]
    for skip in skips:
        if skip.condition is None:
            raise _skipped_by(skip, {**names.values, **(case.row or {})})
    names.join(case)
    bindings, parts = values_of(case, file)
    needed = [*sorted(case.uses), *(let.binds for let in own_lets(case))]
    unbound = [name for name in needed if name not in bindings]
    if missing := [name for name in unbound if name not in names.refusals]:
        # A condition that skipped the case which captures the value is the truer reason.
        for skip in skips:
            if _is_for_file(skip, case) and file.file.conditions.get(skip.span):
                raise _skipped_by(skip, bindings)
        cause = names.lost.get(missing[0], "no case that ran captured it")
        raise _skipped(Reason.NO_VALUE, f"<<{missing[0]}>> has no value: {cause}")
    blocked = blocked_by(settings, file, bindings)
    # A skip comes before a block, so its condition runs even without what the case needs.
    usable = settings.without(ENV, UNSETTLED) if blocked else settings
    settled, context = _settled(usable, file, bindings, parts)
    if SOURCE in settled and (promise := file.suite.suite.promise):
        paths = tuple(promise.to_source(path, file.run) for path in settled[SOURCE])
        settled = settled.changed(SOURCE, paths)
    task = CaseScope(
        case if settled is settings else case._replace(settings=settled), context, file
    )
    for skip in skips:
        if set(unbound).isdisjoint(names_of(skip.condition or ())) and _applies(skip, task):
            raise _skipped_by(skip, bindings)
    if blocked or unbound:
        raise blocked or names.refusals[unbound[0]]
    if unset := [name for name in case.variables if name not in context.environment]:
        way_out = f'set or mend it, or allow that by ${{{unset[0]}-}} or env("{unset[0]}", null)'
        reason = f"needs ${', $'.join(unset)}, which nothing sets; {way_out}"
        raise NotRun(Status.BLOCKED, Reason.LACKING, reason)
    return task


def blocked_by(settings: Settings, file: FileScope, bindings: Bindings) -> NotRun | None:
    """The reason to block a case, if it lacks what `%needs` or `%env-file` names."""
    if not (NEEDS in settings or ENV_FILE in settings or UNSETTLED in settings):
        return None
    try:
        settled, context = _settled(settings, file, bindings, {})
        reason = lacking(settled, context.environment)
    except Refused:
        plain = settings.without(ENV)
        if not (reason := lacking(plain, file.environments.of(plain, bindings))):
            raise
    return NotRun(Status.BLOCKED, Reason.LACKING, reason) if reason else None


def _settled(
    settings: Settings, file: FileScope, bindings: Bindings, parts: dict[str, Filled]
) -> tuple[Settings, Context]:
    """The settings with their references filled in, and the context that they give."""
    environments = file.environments
    context = Context(bindings, environments.of(settings, bindings), file.suite.read, parts)
    if (header := settings[UNSETTLED]) is None:
        return settings, context

    def value_of(reference: Reference) -> str | None:
        is_known = all(name in bindings or name[0] == "$" for name in reference.names())
        return text_of(reference, context) if is_known else None

    settings, _, reads, _ = settle(header, value_of)
    for path, _ in reads:
        file.suite.note_input(path)
    return settings, context._replace(environment=environments.of(settings, bindings))


def _skipped_by(skip: Skip, bindings: Bindings) -> NotRun:
    return _skipped(Reason.SKIP, filled_name(source_of(skip.reason), bindings))


def _is_for_file(skip: Skip, case: Case) -> bool:
    """Whether a condition is tried once for the file: it is at the top, without references."""
    is_fixed = all(isinstance(part, str) for part in skip.condition or ())
    return is_fixed and skip.span.line < case.text.line


def _applies(skip: Skip, task: CaseScope) -> bool:
    file = task.scope.file

    def holds() -> bool:
        seen = task.try_condition(skip.condition or (), task.case.settings[TIMEOUT])
        if seen.cut_short:
            raise Refused(f"the command after 'if:' did not finish: {seen.problem}")
        file.conditions[skip.span] = seen.exit_status == 0
        return seen.exit_status == 0

    return file.resource(skip.span, holds) if _is_for_file(skip, task.case) else holds()
