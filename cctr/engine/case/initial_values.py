"""Give a case the values that it has before it runs: ports, `%let`s and its row's cells."""

from cctr.check.context import Context
from cctr.check.expressions.bindings import fill
from cctr.directives.families.environment import ENV
from cctr.directives.families.scopes import LET
from cctr.directives.families.services import PORT
from cctr.engine.scope import FileScope
from cctr.engine.scope.visible_names import ServiceValue, mentions
from cctr.model.document import Constraint, Kind, names_of
from cctr.model.observation import Filled, Refused, plain
from cctr.model.plan import Binding, Bindings, Case
from cctr.model.settings import Settings
from cctr.model.source import Span
from cctr.syntax.expression import TYPE_NAMES


def define_constants(settings: Settings, scope: FileScope, case: Case | None = None) -> None:
    """Give values to the ports and to the inherited `%let`s of a file's top or a case."""
    for port in settings[PORT]:
        # Rows that run at once cannot share one.
        owner = scope if case and case.info.independent and _is_own(port.span, case) else scope.run
        taken = owner.resource(port, lambda: Binding(str(scope.run.ports.take()), constant=True))
        scope.bind(port.name, taken, case)
    for let in settings[LET]:
        if let.span not in scope.names.evaluated and not (case and _is_own(let.span, case)):
            scope.names.evaluated.add(let.span)
            _evaluate(let, settings, scope, scope.names.values, case)


def own_lets(case: Case) -> list[Constraint]:
    return [let for let in case.settings[LET] if _is_own(let.span, case)]


def values_of(case: Case, scope: FileScope) -> tuple[Bindings, dict[str, Filled]]:
    """All names that the case sees, and the parts of each cell that holds references."""
    scope.names.values |= of_services(case, scope)
    for let in own_lets(case) if LET in case.settings else ():
        _evaluate(let, case.settings, scope, _with_row(case, scope)[0], case)
    return _with_row(case, scope)


def of_services(case: Case, scope: FileScope) -> dict[str, Binding]:
    """The current values of the services that a case reads. A mock's grows with each request."""
    fresh: dict[str, Binding] = {}
    for name in case.uses:
        if isinstance(scope.names.values.get(name), ServiceValue) and name not in (case.row or ()):
            in_where = any(name == read for line in case.text.constraints for read, _ in line.names)
            is_read = in_where or mentions(case, rf"\b{name}\b(?!\.url>>)")
            if is_read and (found := scope.services.named(name)):
                fresh[name] = ServiceValue(found[-1].value(), Kind.JSON_OBJECT)
    return fresh


def _with_row(case: Case, scope: FileScope) -> tuple[Bindings, dict[str, Filled]]:
    if case.row is None:
        return scope.names.values, {}
    # A debt has all its values in its row, as they were when it was owed.
    is_debt = bool(case.info.debt)
    given = {name: value for name, value in case.row.items() if is_debt or name not in case.cells}
    bindings = given if is_debt else {**scope.names.values, **given}
    if not case.cells:
        return bindings, {}
    context = context_of(case.settings, scope, bindings)
    parts = {
        name: fill(cell, context)
        for name, cell in case.cells.items()
        if bindings.keys() >= set(names_of(cell)) and not (is_debt and name in names_of(cell))
    }
    filled = {name: Binding(plain(cell), constant=True) for name, cell in parts.items()}
    return bindings | filled, parts


def context_of(settings: Settings, scope: FileScope, bindings: Bindings) -> Context:
    try:
        environment = scope.environments.of(settings, bindings)
    except Refused:
        # The case meets this obstacle itself, once it is known to be neither skipped nor blocked.
        environment = scope.environments.of(settings.without(ENV), bindings)
    return Context(bindings, environment, scope.suite.read)


def worked_out(expression: Constraint, context: Context) -> Binding:
    """The value of a `%let` or the array of a `%for`. Raises Refused if there is none."""
    from cctr.check.expressions.constraints import evaluate

    return evaluate(expression, context)


def _evaluate(
    let: Constraint, settings: Settings, scope: FileScope, bindings: Bindings, case: Case | None
) -> None:
    """Give a `%let` its value. A failure is kept, and fails only the cases that need the name."""
    names = scope.names
    lacking = [name for name, _ in let.names if name not in bindings and name not in TYPE_NAMES]
    try:
        if not lacking:
            value = worked_out(let, context_of(settings, scope, bindings))
            if let.binds in scope.suite.secrets:
                scope.run.redactor.add(let.binds, value.text or "", in_part=True)
            return scope.bind(let.binds, value, case, is_used=True)
        if lacking[0] in names.refusals:
            raise names.refusals[lacking[0]]
        names.lost[let.binds] = f"its %let lacks '{lacking[0]}'"
    except Refused as refused:
        names.refusals[let.binds] = Refused(str(refused), refused.span or let.span)
    names.values.pop(let.binds, None)
    return None


def _is_own(span: Span, case: Case) -> bool:
    return span.path == case.info.file and span.line > case.text.line
