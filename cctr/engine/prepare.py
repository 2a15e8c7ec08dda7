"""Decide whether a case runs, and give it its settings and values if it does."""

from typing import NamedTuple

from cctr.check.context import Context
from cctr.check.references import fill, text_of
from cctr.drivers.script import Command, past_sources
from cctr.drivers.shell import run_in_fresh_shell
from cctr.engine.environment import lacking, read_text
from cctr.engine.state import FileState
from cctr.model.document import Kind, Template
from cctr.model.observation import Cause, Observation, Refused
from cctr.model.plan import Binding, Bindings, Case
from cctr.model.result import Status
from cctr.model.settings import Settings, Skip
from cctr.plan.names import filled_name
from cctr.plan.settings import names_in, settle
from cctr.process.machine import PLATFORMS


class Withheld(Exception):
    """The case does not run."""

    def __init__(self, status: Status, reason: str) -> None:
        self.status = status
        self.reason = reason


class Starved(Withheld):
    """It lacks a value that an earlier case should have captured."""


class Prepared(NamedTuple):
    case: Case
    context: Context
    file: FileState

    def command(self, template: Template, watched: tuple[str, ...] = ()) -> Command:
        settings, context = self.case.settings, self.context
        text, scratch = fill(template, context), self.file.suite.scratch
        return Command(
            text, settings.shell, context.environment, scratch, settings.sources, watched
        )

    def try_condition(self, condition: Template, seconds: float | None) -> Observation:
        """Run the command after an `if:`."""
        limits, leftovers = self.file.limits(seconds), self.file.run.leftovers
        seen = past_sources(
            self.command(condition), lambda command: run_in_fresh_shell(command, limits, leftovers)
        )
        if seen.cut_short is Cause.INTERRUPT:
            raise Withheld(Status.INTERRUPTED, "interrupted")
        return seen


def settle_scope(
    settings: Settings, file: FileState, bindings: Bindings
) -> tuple[Settings, Context]:
    environments = file.suite.environments
    if settings.deferred:
        before = Context(bindings, environments.of(settings, bindings), read_text)
        ready = (item for item in settings.deferred if bindings.keys() >= set(names_in(item)))
        settings = settle(
            settings._replace(deferred=tuple(ready)), lambda found: text_of(found, before)
        )
    return settings, Context(bindings, environments.of(settings, bindings), read_text)


def take_ports(settings: Settings, file: FileState) -> None:
    suite = file.suite
    for port in settings.ports:
        if port not in suite.ports:
            suite.ports[port] = Binding(str(file.run.ports.take()), Kind.UNTYPED, constant=True)
        file.bind(port.name, suite.ports[port])


def blocked_scope(settings: Settings, file: FileState, bindings: Bindings) -> str:
    """What the scope lacks. A variable that `%needs` names comes before the use of it in `%env`."""
    try:
        settled, context = settle_scope(settings, file, bindings)
    except Refused:
        without_env = settings._replace(env=(), deferred=())
        if reason := lacking(without_env, file.suite.environments.of(without_env, bindings)):
            return reason
        raise
    return lacking(settled, context.environment)


def prepare(case: Case, file: FileState) -> Prepared:
    """Raises Withheld if the case is skipped or blocked."""
    settings = case.settings
    if settings.platforms and PLATFORMS.isdisjoint(settings.platforms):
        raise Withheld(Status.SKIPPED, f"platform: {', '.join(settings.platforms)}")
    if settings.ports:
        take_ports(settings, file)
    bindings = {**file.bindings, **case.row} if case.row else file.bindings
    for skip in settings.skips:
        if skip.condition is None:
            raise Withheld(Status.SKIPPED, _reason(skip, bindings))
    if missing := case.uses and sorted(name for name in case.uses if name not in bindings):
        # A condition that skipped the case which captures the value is the truer reason.
        for skip in settings.skips:
            if _is_for_file(skip, case) and file.conditions.get(skip.span):
                raise Withheld(Status.SKIPPED, _reason(skip, bindings))
        cause = file.suite.lost.get(missing[0], "no case that ran captured it")
        raise Starved(Status.SKIPPED, f"<<{missing[0]}>> has no value: {cause}")
    can_block = settings.needs or settings.env_files or settings.deferred
    blocked = blocked_scope(settings, file, bindings) if can_block else ""
    # A skip comes before a block, so its condition runs even without what the case needs.
    usable = settings._replace(env=(), deferred=()) if blocked else settings
    settled, context = settle_scope(usable, file, bindings)
    if settled is not settings:
        case = case._replace(settings=settled)
    prepared = Prepared(case, context, file)
    for skip in settings.skips:
        if _applies(skip, prepared):
            raise Withheld(Status.SKIPPED, _reason(skip, bindings))
    if blocked:
        raise Withheld(Status.BLOCKED, blocked)
    return prepared


def _reason(skip: Skip, bindings: Bindings) -> str:
    return filled_name(
        "".join(p if isinstance(p, str) else p.source for p in skip.reason), bindings
    )


def _is_for_file(skip: Skip, case: Case) -> bool:
    """A condition above the first case that holds no reference is tried once for the file."""
    is_fixed = all(isinstance(part, str) for part in skip.condition or ())
    return is_fixed and skip.span.line < case.text.line


def _applies(skip: Skip, prepared: Prepared) -> bool:
    assert skip.condition
    case, known = prepared.case, prepared.file.conditions
    if skip.span not in known or not _is_for_file(skip, case):
        seen = prepared.try_condition(skip.condition, case.settings.timeout)
        if seen.cut_short:
            raise Refused(f"the command after 'if:' did not finish: {seen.problem}")
        known[skip.span] = seen.exit_status == 0
    return known[skip.span]
